import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

import reader_checks as checks
from agent_history_ingest.readers import reader_for
from agent_history_ingest.readers.opencode import database
from reader_checks import MARKER
from snapshots import snapshot
from support import SHARED, needs_shared

START = 1_798_000_000_000
RECORDINGS = SHARED / "recordings/opencode"
SESSION = (
    "id primary key, parent_id, fork_session_id, directory, title, version, time_created, time_archived, "
    "share_url"
)
ROW = "id primary key, session_id, time_created, time_updated, data"
USAGE = "select count(*), sum(input_tokens), sum(output_tokens) from usage_events"
TOKENS = {"input": 100, "output": 20, "reasoning": 5, "cache": {"read": 1000, "write": 10}}


class Store:
    """An opencode.db of generation 1 or 2. Times are seconds after START."""

    def __init__(self, folder, generation):
        folder.mkdir()
        self.folder, self.is_old, self.writes = folder, generation == 1, 0
        self.sources = {"opencode": folder}
        self.db = sqlite3.connect(folder / "opencode.db", isolation_level=None)
        self.db.execute("pragma journal_mode = wal")
        self.sessions = "session" if self.is_old else "session_v2"
        self.db.execute(f"create table {self.sessions} ({SESSION})")
        self.db.execute(f"create table session_message ({ROW}, type, seq)")
        if self.is_old:
            self.db.executescript(f"create table message ({ROW}); create table part ({ROW}, message_id)")

    def put(self, table, *values):
        self.db.execute(f"replace into {table} values ({', '.join('?' * len(values))})", values)

    def session(self, name, at=0, parent=None, fork_of=None, title=None):
        self.put(
            self.sessions, name, parent, fork_of, "/work/app", title, "1", START + at * 1000, None, MARKER
        )

    def row(self, table, name, session, at, data, *rest):
        self.writes += 1
        self.put(table, name, session, START + at * 1000, START + self.writes, json.dumps(data), *rest)

    def message(self, session, at, role, parts, **data):
        name = f"{session}-{at}"
        if self.is_old:
            self.row("message", name, session, at, {"role": role, **data})
            for number, part in enumerate(parts):
                self.row("part", f"{name}-{number}", session, at, part, name)
        else:
            words = {"text": parts[0]["text"]} if role == "user" else {"content": parts}
            self.row("session_message", name, session, at, words | data, role, at)

    def prompt(self, session, at, text):
        self.message(session, at, "user", [{"type": "text", "text": text}])

    def reply(self, session, at, *parts, model="claude-sonnet-4-5", **data):
        named = {"modelID": model} if self.is_old else {"model": {"id": model}}
        done = {"tokens": TOKENS, "finish": "stop", "time": {"completed": START + at * 1000 + 500}}
        parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        self.message(session, at, "assistant", parts, **(named | done | data))

    def tool(self, name, arguments, status="completed", **state):
        state = {"status": status, "input": arguments, **state}
        return {"type": "tool", "tool" if self.is_old else "name": name, "state": state}

    def exchange(self, session, at, text="Fix the rounding"):
        self.prompt(session, at, text)
        self.reply(session, at + 1, "Done.")


@pytest.fixture(params=[1, 2])
def store(request, tmp_path):
    made = Store(tmp_path / "opencode", request.param)
    made.session("ses_a")
    with closing(made.db):
        yield made


def test_tokens_are_added_up_and_an_unknown_model_is_unpriced(history, store):
    store.exchange("ses_a", 1)
    store.reply("ses_a", 3, "More.", model="brand-new")
    history.sync(store.sources)
    assert history.rows(
        "select input_tokens, cached_input_tokens, output_tokens, usd is null from usage_events order by ts"
    ) == [(1110, 1000, 25, 0), (1110, 1000, 25, 1)]
    assert history.rows("select title, project from threads") == [("Fix the rounding", "app")]


@pytest.mark.parametrize(
    ("saved", "code"), [(1.0, 1), ("1", 1), ("0", 0), (True, None), ("x", None), (1e99, None)]
)
def test_an_exit_code_may_have_been_saved_again_as_another_type(history, store, saved, code):
    store.prompt("ses_a", 1, "Go")
    store.reply("ses_a", 2, store.tool("shell", {"command": "pytest"}, metadata={"exit": saved}))
    history.sync(store.sources)

    calls = history.rows("select status, exit_code from items where tool <> ''")
    assert calls == [("failed" if code else "ok", code)]


def test_tools_have_actions_outcomes_and_diffs(history, store):
    store.prompt("ses_a", 1, "Go")
    store.reply(
        "ses_a",
        2,
        store.tool("edit", {"filePath": "a.py", "oldString": "x", "newString": "y\nz"}),
        store.tool("shell", {"command": "pytest"}, metadata={"exit": 2}, output="1 failed"),
        store.tool("invalid", {"tool": "deploy"}),
        store.tool("read", {"path": "b"}, "error", error="The user rejected permission to use this tool."),
        store.tool("bash", {"command": "sleep 9"}, "error", error={"message": "Tool execution aborted"}),
    )
    history.sync(store.sources)
    assert history.rows(
        "select tool, action, status, exit_code from items where tool <> '' order by seq"
    ) == [
        ("edit", "edit", "ok", None),
        ("shell", "run", "failed", 2),
        ("deploy", "other", "failed", None),
        ("read", "read", "denied", None),
        ("bash", "run", "aborted", None),
    ]
    touches = history.rows("select path, access, lines_added, lines_deleted from file_touches")
    assert touches == [("/work/app/a.py", "write", 2, 1)]


@pytest.mark.parametrize("stated", [None, "ses_a"])
def test_a_fork_is_linked_and_its_copies_are_billed_once(history, store, stated):
    store.exchange("ses_a", 1)
    store.session("ses_0", at=10, fork_of=stated)
    store.exchange("ses_0", 1)
    store.exchange("ses_0", 11, "Another way")
    history.sync(store.sources)
    edges = history.rows("select child_thread_id, parent_thread_id, kind, ambiguous from fork_edges")
    assert edges == [("ses_0", "ses_a", "fork", 0)]
    assert history.rows(USAGE) == [(2, 2220, 50)]
    assert history.column("select prompts from threads") == [1, 1]


def test_sub_agents_started_in_one_millisecond_are_not_copies(history, store):
    store.exchange("ses_a", 1)
    for child, at in (("ses_b", 5), ("ses_c", 6)):
        store.session(child, at=3, parent="ses_a")
        store.prompt(child, 4, "Audit")
        store.reply(child, at, "Fine.")
    history.sync(store.sources)
    assert history.rows("select relation, prompts from threads where lineage_depth") == [("subagent", 0)] * 2
    assert history.value("select count(*) from items where origin = 'copied-context'") == 0


def test_growth_reads_only_the_changed_session_and_ends_like_one_sync(history, store, monkeypatch):
    store.session("ses_idle")
    store.exchange("ses_idle", 20)
    for step in (
        lambda: store.prompt("ses_a", 1, "Go"),
        lambda: store.reply("ses_a", 2, "Ru", tokens=None, time={}),
        lambda: store.reply("ses_a", 2, "Running", store.tool("bash", {}, "running"), tokens=None, time={}),
        lambda: store.reply("ses_a", 2, "Running", store.tool("bash", {"command": "ls"}, output="a.py")),
        lambda: store.session("ses_a", title="Listing"),
    ):
        step()
        history.sync(store.sources)
    read, entries = [], database._Store.entries
    monkeypatch.setattr(
        database._Store, "entries", lambda *given: read.append(given[1].id) or entries(*given)
    )
    store.exchange("ses_a", 5)
    history.sync(store.sources)
    assert read == ["ses_a"]
    checks.assert_same_as_one_sync(history, store.sources)


def test_deleted_rows_are_kept(history, store):
    store.exchange("ses_a", 1)
    history.sync(store.sources)
    store.db.execute(f"delete from {store.sessions}")
    history.sync(store.sources, full=True)
    assert history.rows(USAGE) == [(1, 1110, 25)]


def test_odd_rows_are_reported_and_the_rest_is_read(history, store):
    store.prompt("ses_a", 1, "Half \ud83d a pair")
    store.reply("ses_a", 2, "Fine.", {"type": "hologram"}, tokens={"input": "7", "output": None, "cache": 3})
    store.put("session_message", "torn", "ses_a", START + 9000, 0, '{"text": "cut', "user", 9)
    store.row("session_message", "new", "ses_a", 10, {}, "telepathy", 10)
    history.sync(store.sources)
    assert history.rows(USAGE) == [(1, 7, 0)]
    assert history.column("select text from items order by seq") == ["Half \ufffd a pair", "Fine."]
    ((bad, unknown),) = history.rows("select bad_lines, unknown_types from coverage")
    assert (bad, json.loads(unknown)) == (1, {"part/hologram": 1, "telepathy": 1})


def test_a_changed_schema_is_reported(history, store):
    store.db.execute("alter table session_message rename column data to body")
    assert (
        "table session_message has no column data" in history.run("sync", "--opencode", store.folder).output
    )


def test_no_credential_is_kept(history, store):
    for name in ("auth.json", "mcp-auth.json"):
        (store.folder / name).write_text(MARKER)
    for table in ("account", "control_account", "credential", "session_share"):
        store.db.execute(f"create table {table} as select '{MARKER}' as secret")
    store.prompt("ses_a", 1, "Go")
    details = {"message": "Rejected.", "statusCode": 400, "responseHeaders": {"set-cookie": MARKER}}
    store.reply("ses_a", 2, tokens=None, error={"name": "APIError", "data": details})
    history.sync(store.sources)
    assert history.rows("select cause, message from events") == [("400", "Rejected.")]
    assert history.rows("select status, response_count from turns") == [("failed", 0)]
    checks.assert_marker_is_nowhere(history)


def test_a_store_held_open_is_read_whole_and_left_alone(history, store):
    store.exchange("ses_a", 1)
    before = {path.name: path.read_bytes() for path in store.folder.iterdir()}
    assert before["opencode.db-wal"]
    assert history.run("sync", "--opencode", store.folder / "opencode.db").exit_code == 0
    assert history.rows(USAGE) == [(1, 1110, 25)]
    after = {path.name: path.read_bytes() for path in store.folder.iterdir()}
    # Connections of one process share the index's memory, so a reader here marks its place in it.
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in ("opencode.db", "opencode.db-wal"))


def test_the_archive_rebuilds_the_rows(history, store):
    store.exchange("ses_a", 1)
    history.sync(store.sources)
    store.session("ses_b", at=10)
    store.exchange("ses_b", 1)
    store.exchange("ses_b", 11, "Another way")
    store.db.close()
    history.sync(store.sources)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(store.folder))


def json_store(folder, name):
    files = {
        f"session/prj/{name}": {
            "directory": "/work/app",
            "time": {"created": START},
            "share": {"url": MARKER},
        },
        f"message/{name}/{name}-1": {"role": "user", "time": {"created": START + 1000}},
        f"part/{name}-1/prt_1": {"type": "text", "text": f"Add a heron to {name}"},
        f"message/{name}/{name}-2": {
            "role": "assistant",
            "modelID": "claude-sonnet-4-5",
            "tokens": TOKENS,
            "time": {"created": START + 2000},
            "error": {"name": "APIError", "data": {"message": "Busy", "responseHeaders": {"cookie": MARKER}}},
        },
    }
    for path, value in files.items():
        (file := folder / "storage" / f"{path}.json").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value, indent=2), "utf-8-sig")


def test_the_json_store_is_read_and_archived_without_its_secrets(history):
    json_store(folder := history.folder / "old", "ses_a")
    history.sync({"opencode": folder})

    assert history.rows(USAGE) == [(1, 1110, 25)]
    assert history.rows("select title, cwd from threads") == [("Add a heron to ses_a", "/work/app")]
    assert MARKER not in repr(snapshot(history.db))
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(folder))


def test_a_session_that_an_upgrade_copied_counts_once_and_is_forgotten_whole(history):
    store = Store(history.folder / "opencode", 1)
    json_store(store.folder, "ses_a")
    store.session("ses_a")
    store.prompt("ses_a", 1, "Add a heron to ses_a")
    store.reply("ses_a", 2, "Done.")
    history.sync(store.sources)
    assert history.rows(USAGE) == [(1, 1110, 25)]

    history.json("forget", "ses_a", "--yes")
    history.sync(store.sources, full=True)
    assert "heron" not in repr(snapshot(history.db))


def test_a_deleted_session_is_marked_gone(history, store):
    for at, name in enumerate(("kept", "deleted")):
        store.session(name)
        store.prompt(name, at + 1, f"I am {name}")
    history.sync(store.sources)
    store.db.execute(f"delete from {store.sessions} where id = 'deleted'")

    for full in (False, True):
        history.sync(store.sources, full=full)
        assert history.rows("select lineage_id, source_gone from sessions order by 1") == [
            ("deleted", 1),
            ("kept", 0),
        ]
    store.session("deleted")
    history.sync(store.sources)
    assert history.value("select sum(source_gone) from sessions") == 0


def test_questions_answers_and_refusals_are_dialogue(history, store):
    asked = {"questions": [{"question": "Which bird?", "options": [{"label": "Heron"}, {"label": "Stork"}]}]}
    refused = (
        "The user rejected permission to use this specific tool call with the following feedback: keep it"
    )
    store.session("s")
    store.prompt("s", 1, "Draw a bird")
    store.reply(
        "s",
        2,
        store.tool("question", asked, metadata={"answers": [["Heron"]]}),
        store.tool("bash", {"command": "rm a"}, "error", error=refused),
        store.tool("todowrite", {"todos": [{"content": "Draw", "status": "completed"}]}),
    )
    history.sync(store.sources)

    assert history.rows("select form, text from items where text is not null order by seq")[1:] == [
        ("question", "Which bird?\n- Heron\n- Stork"),
        ("answer", "> Which bird?\n\nHeron"),
        ("refusal", "keep it"),
        (None, "- [x] Draw"),
    ]
    assert history.value("select prompts from threads") == 1


@pytest.mark.parametrize(
    ("platform", "applications"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_standard_places(home, monkeypatch, platform, applications):
    reader = reader_for("opencode")
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setenv("OPENCODE_DB", "work.db")
    data, conductor = home / ".local/share/opencode", home / applications / "com.conductor.app/opencode"
    assert set(reader.standard_places()) == {data, data / "work.db", conductor}


def copy_of(recording, history):
    folder = history.folder / "opencode"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(RECORDINGS / recording / "home/.local/share/opencode/opencode.db", folder / "opencode.db")
    return folder


@needs_shared
@pytest.mark.parametrize("recording", ["2.x", "upgraded", "1.x-session-message"])
async def test_recording(history, recording):
    folder = copy_of(recording, history)
    history.sync({"opencode": folder})
    checks.assert_matches_recording(history, RECORDINGS / recording / "expected.json")
    await checks.assert_shown_and_published(history)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(folder))


@needs_shared
def test_an_upgrade_in_place_ends_like_one_sync(history):
    for recording in (".", "upgraded"):
        history.sync(sources := {"opencode": copy_of(recording, history)})
    checks.assert_matches_recording(history, RECORDINGS / "upgraded/expected.json")
    checks.assert_same_as_one_sync(history, sources)
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(sources["opencode"]))


def test_the_quotes_that_run_adds_are_no_part_of_a_prompt(history, store):
    typed = ['"Say \\"hi\\" twice"', '"One" and "two"', '"word"']
    for number, text in enumerate(typed):
        store.exchange("ses_a", 10 * number + 1, text)
    history.sync(store.sources)
    assert history.column("select text from items where kind = 'prompt' order by seq") == [
        'Say "hi" twice',
        *typed[1:],
    ]


def exported(generation):
    asked, answered = ({"id": f"msg_{n}", "time": {"created": START + n}} for n in (1, 2))
    answered |= {"tokens": TOKENS, "error": {"name": "APIError", "data": {"responseHeaders": MARKER}}}
    about = {"id": "ses_a", "share": {"url": MARKER}, "time": {"created": START}}
    words = [[{"type": "text", "text": text}] for text in ("Add a heron", "Done.")]
    if generation == 1:
        pairs = zip([asked | {"role": "user"}, answered | {"role": "assistant"}], words, strict=True)
        return {
            "info": about | {"directory": "/work/app"},
            "messages": [{"info": a, "parts": b} for a, b in pairs],
        }
    messages = [
        asked | {"type": "user", "text": "Add a heron"},
        answered | {"type": "assistant", "content": words[1]},
    ]
    return {"info": about | {"location": {"directory": "/work/app"}}, "messages": messages}


@pytest.mark.parametrize(("generation", "encoding"), [(1, "utf-8"), (2, "utf-16")])
def test_an_export_is_read_and_archived_without_its_secrets(history, generation, encoding):
    file = history.folder / "héron.json"
    file.write_text(f"Exporting session: ses_a\n{json.dumps(exported(generation), indent=2)}", encoding)
    history.sync({"opencode": file})

    assert history.rows("select thread_id, title, project from threads") == [("ses_a", "Add a heron", "app")]
    assert history.column("select text from items order by seq") == ["Add a heron", "Done."]
    assert history.rows(USAGE) == [(1, 1110, 25)]
    checks.assert_marker_is_nowhere(history)
    checks.assert_archive_gives_the_same_rows(history, file.unlink)


def test_an_export_gives_way_to_the_database_and_other_json_beside_it_stays_shut(history, store):
    store.exchange("ses_a", 1)
    (store.folder / "ses_a.json").write_text(json.dumps(exported(1)))
    (store.folder / "auth.json").write_text(MARKER)
    history.sync(store.sources)

    assert history.rows("select title, response_count from threads") == [("Fix the rounding", 1)]
    assert sorted(history.column("select path from ingest_ledger")) == ["opencode.db", "ses_a.json"]


def test_an_export_that_was_cut_short_says_so(history):
    (file := history.folder / "cut.json").write_text(json.dumps(exported(1))[:-20])
    assert "Export the session again" in history.run("sync", "--opencode", file).output


def test_the_fork_of_an_untitled_session_is_named_by_its_prompt(history, store):
    store.session("ses_a", title="New session - 2026-03-01T09:00:00.000Z (fork #1)")
    store.exchange("ses_a", 1)
    history.sync(store.sources)
    assert history.column("select title from threads") == ["Fix the rounding"]
