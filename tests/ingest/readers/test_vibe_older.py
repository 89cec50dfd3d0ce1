"""Vibe's sessions from before 3.0."""

import json
import shutil

import pytest

import reader_checks as checks
from ingest.readers import test_vibe as current
from reader_checks import MARKER, said_in, write_lines

BILLS = "select thread_id, input_tokens, output_tokens from usage_events order by 1"
LINEAGE = "select thread_id, parent_thread_id, relation, prompts from threads order by 1"
SETTINGS = {
    "active_model": "usual",
    "models": [{"alias": "other", "name": "codestral"}, {"alias": "usual", "name": "devstral-2512"}],
    "mcp_servers": [{"headers": {"Authorization": MARKER}}],
}
ENVELOPE = "You are continuing a trajectory after a context compaction.\nThe till is mended."


def said(role, text, name=None, **more):
    return {"role": role, "content": text, "message_id": name} | more


def exchange(asked, answered, name=None):
    return [said("user", asked, name and f"{name}-q"), said("assistant", answered, name and f"{name}-a")]


def used(tool, arguments, result, name="call"):
    call = {"id": name, "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [said("assistant", None, name, tool_calls=[call]), said("tool", result, tool_call_id=name)]


def metadata(name, hour, steps, tokens, **more):
    return {
        "session_id": name,
        "start_time": f"2026-03-01T{hour:02}:00:00+00:00",
        "end_time": f"2026-03-01T{hour:02}:30:00+00:00",
        "environment": {"working_directory": "/work/shop"},
        "stats": {"steps": steps, "session_prompt_tokens": tokens, "session_completion_tokens": tokens // 10},
    } | more


def write_folder(sessions, name, hour, messages, steps, tokens, **more):
    folder = sessions / f"session_20260301_{hour:02}0000_{name[:8]}"
    write_lines(folder / "messages.jsonl", *messages)
    write_lines(folder / "meta.json", metadata(name, hour, steps, tokens, config=SETTINGS, **more))
    return folder


def write_file(sessions, name, hour, messages, steps, tokens):
    whole = {
        "metadata": metadata(name, hour, steps, tokens, agent_config=SETTINGS),
        "messages": [said("system", "You are Vibe"), *messages],
    }
    write_lines(path := sessions / f"session_20260301_{hour:02}0000_{name[:8]}.json", whole)
    return path


def write_store(root):
    """A session with a sub-agent, its resumed copy, and a file of 1.x."""
    sessions = root / "logs/session"
    ask, answer = exchange("Mend the till", "It is mended", "mend")
    messages = [ask, *used("bash", {"command": "make"}, "stdout: all built\nreturncode: 0"), answer]
    folder = write_folder(sessions, "aaaaaaaa-1", 9, messages, 3, 1000)
    write_folder(folder / "agents", "bbbbbbbb-2", 9, exchange("Find the till", "By the door", "find"), 2, 200)
    write_folder(sessions, "cccccccc-3", 10, [*messages, *exchange("Oil the door", "Oiled", "oil")], 2, 400)
    write_file(sessions, "00000000-4", 8, exchange("Sweep the floor", "Swept"), 2, 300)


@pytest.fixture
def sessions(history):
    return history.folder / "vibe/logs/session"


def sync(history):
    assert history.sync({"vibe": history.folder / "vibe"}).problems == []
    checks.assert_checks_pass(history)


@pytest.mark.parametrize("below", ["", "logs/session"])
def test_each_session_has_its_own_total_and_what_was_resumed_counts_once(history, below):
    write_store(history.folder / "vibe")
    history.sync({"vibe": history.folder / "vibe" / below})

    assert history.rows(LINEAGE) == [
        ("00000000-4", None, None, 1),
        ("aaaaaaaa-1", None, None, 1),
        ("bbbbbbbb-2", "aaaaaaaa-1", "subagent", 0),
        ("cccccccc-3", "aaaaaaaa-1", "fork", 1),
    ]
    assert [tokens for _, tokens, _ in history.rows(BILLS)] == [300, 1000, 200, 400]
    assert history.rows("select distinct model, cached_input_tokens from usage_events") == [
        ("devstral-2512", None)
    ]
    assert history.column("select distinct duration_ms from turns") == [None]
    checks.assert_marker_is_nowhere(history)


def test_calls_have_outcomes_and_diffs(history, sessions):
    block = "<<<<<<< SEARCH\nold\n=======\nnew\nnewer\n>>>>>>> REPLACE"
    failed = "<tool_error>bash failed: Command failed: 'make'\nReturn code: 3\nStdout: x\nreturncode: 0</tool_error>"
    stopped = "<user_cancellation>Tool execution interrupted by user.</user_cancellation>"
    messages = [
        said("user", "Go"),
        *used("search_replace", {"file_path": "a.py", "content": block}, "blocks_applied: 1", "1"),
        *used("bash", {"command": "make"}, failed, "2"),
        *used("bash", {"command": "cat log"}, "stdout: \nReturn code: 9\nreturncode: 0", "3"),
        *used("bash", {"command": "sleep 9"}, stopped, "4"),
        *used("read_file", {"path": "b"}, "<user_cancellation>User cancelled.</user_cancellation>", "5"),
    ]
    write_folder(sessions, "one", 9, messages, 6, 100)
    sync(history)

    assert history.rows("select action, status, exit_code from items where tool <> '' order by seq") == [
        ("edit", "ok", None),
        ("run", "failed", 3),
        ("run", "ok", 0),
        ("run", "aborted", None),
        ("read", "denied", None),
    ]
    touches = history.rows("select path, lines_added, lines_deleted from file_touches")
    assert touches == [("/work/shop/a.py", 2, 1)]


def test_only_what_was_typed_is_a_prompt(history, sessions):
    by_hand = "Manual `!` command result from the user.\n\nCommand: `ls`\n\nExit code: 0"
    added = [said("user", "A hook's advice", injected=True), said("user", by_hand, injected=True)]
    write_folder(sessions, "one", 9, [*exchange("Go", "Gone"), *added], 2, 100)
    sync(history)

    assert said_in(history)[2:] == [
        ("context", None, "A hook's advice"),
        ("prompt", "shell", "! ls"),
        ("notice", None, "Exit code: 0"),
    ]


@pytest.mark.parametrize(("steps", "tokens", "own"), [(4, 1500, 500), (2, 1500, 1500)])
def test_a_total_that_went_on_over_a_compaction_is_billed_once(history, sessions, steps, tokens, own):
    """In the second case Vibe was started again before compacting, and counted from nothing."""
    write_folder(sessions, "one", 9, exchange("Mend it", "Mended", "a"), 2, 1000)
    later = [said("user", ENVELOPE, "sum", injected=True), *exchange("Oil it", "Oiled", "b")]
    write_folder(sessions, "two", 10, later, steps, tokens, parent_session_id="one")
    sync(history)

    assert history.rows(BILLS) == [("one", 1000, 100), ("two", own, own // 10)]
    assert history.rows(LINEAGE)[1] == ("two", "one", "continued", 1)


def test_a_rewind_goes_on_counting_and_a_fork_does_not(history, sessions):
    kept = exchange("Mend it", "Mended", "a")
    write_folder(sessions, "one", 9, [*kept, *exchange("Paint it", "Painted", "b")], 4, 1000)
    write_folder(
        sessions, "rewound", 10, [*kept, *exchange("Oil", "Oiled", "c")], 6, 1200, parent_session_id="one"
    )
    write_folder(
        sessions, "split", 11, [*kept, *exchange("Wax", "Waxed", "d")], 2, 1100, parent_session_id="one"
    )
    sync(history)

    assert history.rows(BILLS) == [("one", 1000, 100), ("rewound", 200, 20), ("split", 1100, 110)]
    assert history.column("select prompts from threads order by thread_id") == [2, 1, 1]


def test_1x_names_neither_parents_nor_messages(history, sessions):
    first = exchange("Mend it", "Mended")
    write_file(sessions, "one", 8, first, 2, 1000)
    write_file(sessions, "resumed", 9, [*first, *exchange("Oil it", "Oiled")], 2, 700)
    write_file(sessions, "summed", 10, [said("user", "## 1. Goals"), *exchange("Wax it", "Waxed")], 5, 900)
    write_file(sessions, "unrelated", 11, exchange("Mend it", "Nothing is broken"), 2, 2000)
    sync(history)

    assert history.rows(LINEAGE) == [
        ("one", None, None, 1),
        ("resumed", "one", "fork", 1),
        ("summed", "resumed", "continued", 1),
        ("unrelated", None, None, 1),
    ]
    assert [tokens for _, tokens, _ in history.rows(BILLS)] == [1000, 700, 200, 2000]


def test_a_file_that_2x_turns_into_a_folder_stays_one_session(history, sessions):
    path = write_file(sessions, "one", 9, exchange("Mend it", "Mended"), 2, 1000)
    sync(history)
    path.unlink()
    write_folder(sessions, "one", 9, exchange("Mend it", "Mended", "a"), 2, 1000)
    sync(history)

    assert said_in(history) == [("prompt", None, "Mend it"), ("message", None, "Mended")]
    assert history.rows(BILLS) == [("one", 1000, 100)]


def test_what_was_rewound_in_place_stays_if_it_had_been_synced(history, sessions):
    kept = exchange("Mend it", "Mended", "a")
    write_folder(sessions, "one", 9, [*kept, *exchange("Paint it", "Painted", "b")], 4, 1000)
    sync(history)
    write_folder(sessions, "one", 9, [*kept, *exchange("Oil", "Oiled", "c")], 6, 1200)
    sync(history)

    assert {text for kind, _, text in said_in(history) if kind == "prompt"} == {"Mend it", "Paint it", "Oil"}
    assert history.rows(BILLS) == [("one", 1200, 120)]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_what_3x_imported_is_shown_and_billed_once(history, sessions, is_deleted):
    folder = write_folder(sessions, "old", 9, exchange("Mend it", "Mended", "a"), 2, 1000)
    if is_deleted:
        shutil.rmtree(folder)
    source = {"backend": "legacy", "session_id": "old"}
    write_lines(
        sessions / "unified/one/generations/1/runtime-state.json", {"import_provenance": {"source": source}}
    )
    copied = current.message("imported-1", "Mend it", source="harness", turn=None)
    current.session(history, [copied, current.message("ask", "Oil it")])

    assert [text for *_, text in said_in(history)].count("Mend it") == 1
    assert history.rows(LINEAGE)[-1] == ("one", "old", "continued", 1)
    assert history.value("select sum(input_tokens) from usage_events") == (100 if is_deleted else 1100)


def test_what_2x_imported_from_the_new_layout_is_shown_once(history, sessions):
    current.session(history, [current.message("ask", "Mend it"), current.message("a", "Mended", "assistant")])
    messages = [*exchange("Mend it", "Mended", "a"), *exchange("Oil it", "Oiled", "b")]
    write_folder(sessions, "two", 9, messages, 2, 500, import_provenance={"source": {"session_id": "one"}})
    sync(history)

    assert sorted(text for *_, text in said_in(history)) == ["Mend it", "Mended", "Oil it", "Oiled"]
    assert history.rows(LINEAGE)[1] == ("two", "one", "continued", 1)


def test_a_forgotten_session_leaves_the_archive(history, sessions):
    write_folder(sessions, "other", 8, exchange("Go", "Gone", "b"), 2, 100)
    write_folder(sessions, "one", 9, exchange(f"Use {MARKER}", "Used", "a"), 2, 100)
    sync(history)
    history.json("forget", "one", "--yes")
    write_folder(sessions, "one", 9, [*exchange(f"Use {MARKER}", "Used", "a"), said("user", MARKER)], 3, 100)
    sync(history)

    checks.assert_marker_is_nowhere(history)


def test_damaged_metadata_is_reported(history, sessions):
    folder = write_folder(sessions, "one", 9, exchange("Go", "Gone"), 2, 100)
    (folder / "meta.json").write_text("{")

    (problem,) = history.sync({"vibe": history.folder / "vibe"}).problems
    assert "metadata is missing or damaged" in str(problem)


@pytest.mark.parametrize("named", [{}, {"parent_session_id": None}, {"parent_session_id": "one"}])
def test_requests_that_were_cut_off_are_no_sign_of_an_earlier_total(history, sessions, named):
    """Each is a step without a reply. Releases such as 2.9 name a session that was cleared as a parent."""
    write_folder(sessions, "one", 9, exchange("Mend it", "Mended", "a"), 2, 1000)
    cut_off = [said("user", "# Doors\nOil them", "b"), said("user", "Wax", "c"), *used("grep", {}, "None")]
    write_folder(sessions, "two", 10, [*cut_off, *exchange("Go on", "Waxed", "d")], 7, 1500, **named)
    sync(history)

    assert history.rows(BILLS) == [("one", 1000, 100), ("two", 1500, 150)]
    assert history.rows(LINEAGE)[1] == ("two", None, None, 3)


@pytest.mark.parametrize(
    ("summary", "earlier_steps", "steps"),
    [(said("user", ENVELOPE, injected=True), 2, 8), (said("user", "## 1. Goals"), 6, 13)],
)
def test_a_total_goes_on_though_requests_were_cut_off(history, sessions, summary, earlier_steps, steps):
    write_file(sessions, "one", 9, exchange("Mend it", "Mended") * (earlier_steps // 2), earlier_steps, 1000)
    later = [summary, said("user", "Oil"), said("user", "Wax"), *exchange("Go on", "Waxed")]
    write_file(sessions, "two", 10, later, steps, 1500)
    sync(history)

    assert history.rows(BILLS) == [("one", 1000, 100), ("two", 500, 50)]
    assert history.rows(LINEAGE)[1] == ("two", "one", "continued", 3)


def test_a_subagent_is_named_by_its_task(history, sessions):
    brief = "Scratchpad directory: /tmp/pad\nYou can read and write files here freely.\n\nFind the till"
    folder = write_folder(sessions, "one", 9, exchange("Go", "Gone", "a"), 2, 100)
    write_folder(folder / "agents", "two", 9, exchange(brief, "Found", "b"), 2, 100, title=f"{brief[:50]}…")
    sync(history)

    assert history.column("select title from threads order by thread_id") == ["Go", "Find the till"]


def test_a_number_too_large_to_hold_costs_only_itself(history, sessions):
    messages = [said("user", "Go", "a"), said("assistant", "Gone", "b")]
    write_folder(sessions, "one", 9, messages, 10**400, 100)
    sync(history)

    assert history.rows(BILLS) == [("one", 100, 10)]


@pytest.mark.parametrize("rest", ["", "{torn\n{torn\n"])
def test_lost_lines_are_no_sign_of_an_earlier_total(history, sessions, rest):
    write_folder(sessions, "one", 9, exchange("Mend it", "Mended", "a"), 2, 1000)
    folder = write_folder(sessions, "two", 10, exchange("Oil it", "Oiled", "b"), 4, 1500, total_messages=4)
    with (folder / "messages.jsonl").open("a") as file:
        file.write(rest)
    history.sync({"vibe": history.folder / "vibe"})

    assert history.rows(BILLS) == [("one", 1000, 100), ("two", 1500, 150)]
    assert history.rows(LINEAGE)[1] == ("two", None, None, 1)


def test_an_unmarked_summary_is_no_prompt_though_the_count_began_anew(history, sessions):
    write_folder(sessions, "one", 9, exchange("Mend it", "Mended", "a"), 0, 0)
    later = [said("user", "## 1. Goals", "sum"), *exchange("Oil it", "Oiled", "b")]
    write_folder(sessions, "two", 10, later, 3, 500, parent_session_id="one")
    sync(history)

    assert history.rows(BILLS) == [("two", 500, 50)]
    assert history.rows(LINEAGE)[1] == ("two", "one", "continued", 1)
