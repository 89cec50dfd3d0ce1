import shutil

import reader_checks as checks
from reader_checks import MARKER, said_in, write_lines

START = 1_772_000_000_000


def entry(name, turn="t1", **more):
    return {"id": name, "turnId": turn, "createdAt": START + len(name)} | more


def message(name, text, role="user", source="turn_start", **more):
    return entry(name, type="message", role=role, source=source, content=[{"text": text}], **more)


def snapshot(tokens):
    return {"session": {"tokenUsage": {"inputTokens": tokens, "outputTokens": 5}}}


def session(history, entries, *changes, name="one", parent=None):
    folder = history.folder / "vibe/logs/session/unified" / name
    manifest = {
        "projection_state": {"chunks": ["a"]},
        "recovery_journal_segment": {"path": "journal/2.jsonl"},
    }
    files = {
        "CURRENT": {"generation": "1"},
        "meta.json": {"config": {"model_name": "devstral-2512", "api_key": MARKER}},
        "chunks/a.json": entries,
        "chunks/stale.json": [message("old", "Left behind")],
        "generations/1/manifest.json": manifest,
        "generations/1/projection-state.json": {"snapshot": snapshot(100)},
        "generations/1/runtime-state.json": {
            "session_metadata": {"cwd": "/work/shop"},
            "identity": {"parent_session_id": parent},
            "core_settings": MARKER,
        },
    }
    for path, value in files.items():
        if not (folder / path).exists():
            write_lines(folder / path, value)
    write_lines(folder / "journal/2.jsonl", *({"payload": {"delta": [each]}} for each in changes))
    history.sync(sources := {"vibe": history.folder / "vibe"})
    return sources


def test_a_journal_that_grows_finishes_a_call_and_raises_the_one_total(history):
    call = entry("call", type="effect", detail={"toolName": "file_system.bash", "input": {"command": "make"}})
    entries = [message("ask", "Build it"), call | {"state": {"status": "running"}}]
    session(history, entries)
    ended = {"status": "completed", "output": {"structured_content": {"returncode": 2, "stderr": "no rule"}}}
    sources = session(
        history,
        entries,
        {"op": "replace_entry", "id": "call", "entry": call | {"state": ended}},
        {"op": "append_entry", "entry": message("steer", "Use ninja", source="turn_steer")},
        {"op": "set_envelope", "state": snapshot(250)},
    )

    assert said_in(history) == [("prompt", None, "Build it"), ("prompt", "queued", "Use ninja")]
    assert history.rows("select status, exit_code, output from items join item_blobs using (item_id)") == [
        ("failed", 2, "no rule")
    ]
    assert history.rows("select input_tokens, cached_input_tokens, usd > 0 from usage_events") == [
        (250, None, 1)
    ]
    checks.assert_same_as_one_sync(history, sources)
    checks.assert_marker_is_nowhere(history)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(sources["vibe"]))


def test_what_a_fork_copied_is_no_prompt(history):
    copies = [message("imported-1", "Build it", source="harness", turn=None)]
    copies.append(message("imported-2", "Built", "assistant", "harness", turn=None))
    session(history, [*copies, message("ask", "Again")])

    assert [kind for kind, *_ in said_in(history)] == ["context", "context", "prompt"]


def test_a_fork_loses_what_it_copied_from_a_forgotten_session(history):
    session(history, [message("ask", MARKER), message("reply", "Built", "assistant")])
    copies = [message("imported-1", MARKER, source="harness", turn=None)]
    copies.append(message("imported-2", "Built", "assistant", "harness", turn=None))
    own = [message("ask", "Again"), message("reply", "Built", "assistant")]
    sources = session(history, [*copies, *own], name="two", parent="one")
    history.run("forget", "one", "--yes")
    history.sync(sources)

    assert said_in(history) == [("prompt", None, "Again"), ("message", None, "Built")]
    checks.assert_marker_is_nowhere(history)
