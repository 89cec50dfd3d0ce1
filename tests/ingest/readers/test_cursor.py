import hashlib
import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

import reader_checks as checks
from agent_history_ingest.readers import reader_for
from reader_checks import MARKER, MARKUP, write_store
from snapshots import differences, snapshot
from support import SHARED, History, needs_shared

IDE_SCHEMA = """
    create table if not exists ItemTable (key text unique on conflict replace, value blob);
    create table if not exists cursorDiskKV (key text unique on conflict replace, value blob);
    create table if not exists composerHeaders (composerId primary key, workspaceId, isArchived, value);
"""


def bubble(name, second, kind=2, **fields):
    return {"bubbleId": name, "type": kind, "createdAt": f"2026-09-01T10:00:{second:02}Z", **fields}


FAILED_RUN = {
    "name": "run_terminal_command_v2",
    "params": '{"command": "pytest"}',
    "result": '{"output": "1 failed", "exitCode": 1}',
    "status": "completed",
    "additionalData": {"status": "error"},
}
BUBBLES = [
    bubble("ask", 0, 1, text=f"Fix the cart \ud83d {MARKUP}", modelInfo={"modelName": "gpt-5"}),
    bubble("think", 1, thinking={"text": "Run it first"}, tokenCount={"inputTokens": 0}),
    bubble("a/b:c\nd", 2, toolFormerData=FAILED_RUN),
    bubble("answer", 5, text="It ignores quantities"),
]


def ide(folder, bubbles=BUBBLES, chat="chat", headers=(), **fields):
    value = {
        "name": "Cart",
        "createdAt": 1788256800000,
        "blobEncryptionKey": MARKER,
        "speculativeSummarizationEncryptionKey": MARKER,
        "fullConversationHeadersOnly": [{"bubbleId": each["bubbleId"]} for each in bubbles],
    }
    rows = [{"key": f"bubbleId:{chat}:{each['bubbleId']}", "value": each} for each in bubbles]
    return write_store(
        folder / "User/globalStorage/state.vscdb",
        IDE_SCHEMA,
        ItemTable=[{"key": "cursorAuth/accessToken", "value": MARKER}],
        cursorDiskKV=[{"key": f"composerData:{chat}", "value": value | fields}, *rows],
        composerHeaders=headers,
    )


def query(text):
    return {"role": "user", "content": f"<user_query>\n{text}\n</user_query>"}


READ = {"type": "tool-call", "toolCallId": "c", "toolName": "Read", "args": {"path": "cart.py"}}
MESSAGES = [
    {"role": "system", "content": "You are an agent"},
    {"role": "user", "content": "<user_info>linux</user_info>"},
    query("Read the cart"),
    {"role": "assistant", "content": [READ]},
    {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "result": "total = 0"}]},
    {"role": "assistant", "content": "It is empty"},
]


def cli(folder, messages=MESSAGES, chat="chat"):
    blobs = [json.dumps(message).encode() for message in messages]
    root = b"".join(b"\n " + hashlib.sha256(blob).digest() for blob in blobs) + b"\x50\x96\x01\x4a\x02ab"
    meta = {
        "agentId": chat,
        "latestRootBlobId": hashlib.sha256(root).hexdigest(),
        "blobEncryptionKey": MARKER,
    }
    path = write_store(
        folder / f".cursor/chats/0a1b/{chat}/store.db",
        "create table if not exists meta (key text primary key, value text);"
        "create table if not exists blobs (id text primary key, data blob)",
        meta=[{"key": "0", "value": json.dumps(meta | {"createdAt": 1788256800000}).encode().hex()}],
        blobs=[{"id": hashlib.sha256(blob).hexdigest(), "data": blob} for blob in [*blobs, root]],
    )
    path.with_name("meta.json").write_text('{"cwd": "/work/shop"}')
    return path


ASKED = (
    "<timestamp>Tuesday, Sep 1, 2026, 3:30 PM (UTC+5:30)</timestamp>\n<user_query>\nList it\n</user_query>"
)
LINES = [
    {"role": "user", "message": {"content": [{"type": "text", "text": ASKED}]}},
    {
        "role": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Shell", "input": {"command": "ls"}}]},
    },
    {"role": "assistant", "message": {"content": [{"type": "text", "text": "Two files\n\n[REDACTED]"}]}},
    {"type": "turn_ended", "status": "success"},
]


def transcript(folder, lines=LINES, name="chat/chat.jsonl"):
    path = folder / ".cursor/projects/work-shop/agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def index(folder, chat="chat"):
    return write_store(
        folder / "User/globalStorage/conversation-search.db",
        "create table conversations (fts_rowid, source, scope, id, title, updated_at);"
        "create virtual table conversation_fts using fts5(title, body)",
        conversations=[
            {"fts_rowid": 7, "source": "local", "id": chat, "title": "Old", "updated_at": 1788256800000}
        ],
        conversation_fts=[{"rowid": 7, "body": f"a flattened walrus {MARKUP}"}],
    )


@pytest.fixture
def store(tmp_path):
    return tmp_path / "cursor"


def everything(store):
    ide(store)
    cli(store, chat="terminal")
    transcript(store, name="told/told.jsonl")
    transcript(store, name="told/subagents/helper.jsonl")
    index(store, "indexed")
    for name in ("mcp.json", "cli-config.json", "auth.json"):
        (store / ".cursor" / name).write_text(json.dumps({"token": MARKER}))


@needs_shared
def test_the_public_transcript(history):
    history.sync({"cursor": SHARED / "public/cursor/real_session_tool_use.jsonl"})
    assert history.rows(
        "select prompts, response_count, tool_calls, input_tokens, usd, started_at from threads"
    ) == [(1, 7, 7, None, None, "2026-08-24T20:01:00.000Z")]
    actions = history.column("select action from items where kind = 'tool_call' order by seq")
    assert actions == ["run", "edit", "read", "edit", "search", "search", "run"]
    checks.assert_checks_pass(history)


def test_an_editor_chat(history, store):
    ide(store, workspaceIdentifier={"uri": {"fsPath": "c:\\work\\my-app"}})
    ide(store, [], "draft")
    history.sync({"cursor": store})
    assert history.rows(
        "select title, project, model, tool_errors, input_tokens, usd, active_ms from threads"
    ) == [("Cart", "my-app", "gpt-5", 1, None, None, 5000)]
    assert history.column("select kind from items order by seq") == [
        "prompt",
        "reasoning",
        "tool_call",
        "message",
    ]
    assert history.rows("select command, exit_code, output from items join item_blobs using (item_id)") == [
        ("pytest", 1, "1 failed")
    ]


def test_a_workspace_gives_the_folder_of_an_old_inline_chat(history, store):
    ide(store, [], conversation=[{"type": 1, "text": "Hello"}, {"type": 2, "text": "Hi"}])
    listed = {"key": "composer.composerData", "value": {"allComposers": [{"composerId": "chat"}]}}
    rows = [listed, {"key": "cursorAuth/refreshToken", "value": MARKER}]
    path = write_store(store / "User/workspaceStorage/w1/state.vscdb", IDE_SCHEMA, ItemTable=rows)
    path.with_name("workspace.json").write_text('{"folder": "file:///c%3A/my%20shop"}')
    history.sync({"cursor": store})
    assert history.rows("select cwd, prompts from threads") == [("c:/my shop", 1)]
    checks.assert_marker_is_nowhere(history)


def test_forks_and_subagents(history, store):
    ide(store, subagentComposerIds=["helper"])
    ide(store, [*BUBBLES, bubble("more", 30, 1, text="Go on")], "fork", createdAt=1788256820000)
    header = {"composerId": "helper", "value": {"subagentInfo": {"parentComposerId": "chat"}}}
    ide(store, [bubble("brief", 3, 1, text="Look around")], "helper", [header])
    history.sync({"cursor": store})
    assert history.rows(
        "select thread_id, relation, lineage_id, prompts, tool_calls from threads order by 1"
    ) == [
        ("chat", None, "chat", 1, 1),
        ("fork", "fork", "chat", 1, 0),
        ("helper", "subagent", "chat", 0, 0),
    ]
    checks.assert_checks_pass(history)


def test_turns_that_an_edit_removed_stay_as_undone(history, store):
    ide(store, [*BUBBLES, bubble("wrong", 10, 1, text="Delete it")])
    history.sync({"cursor": store})
    ide(store, [*BUBBLES, bubble("right", 20, 1, text="Keep it")])
    history.sync({"cursor": store})
    assert history.column("select undone from turns order by seq") == [0, 1, 0]
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(store))


def test_a_command_line_chat_keeps_what_compaction_dropped(history, store):
    cli(store)
    history.sync({"cursor": store})
    cli(store, [query("Now fix it"), {"role": "assistant", "content": "Fixed"}])
    history.sync({"cursor": store})
    assert history.column("select coalesce(text, status) from items order by seq") == (
        ["Read the cart", "ok", "It is empty", "Now fix it", "Fixed"]
    )
    assert history.column("select path from file_touches") == ["/work/shop/cart.py"]
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(store))


@pytest.mark.parametrize(
    ("better", "poorer", "said"),
    [(ide, cli, "It ignores quantities"), (cli, transcript, "It is empty"), (transcript, index, "Two files")],
)
def test_the_better_store_tells_a_chat(tmp_path, better, poorer, said):
    better(tmp_path / "better")
    poorer(tmp_path / "poorer")
    history = checks.in_each_order(tmp_path, {"cursor": tmp_path / "better"}, {"cursor": tmp_path / "poorer"})
    assert history.column("select text from items where kind in ('message', 'unknown')") == [said]


def test_a_transcript_with_only_ends_of_turns_does_not_hide_the_index(history, store):
    transcript(store, LINES[-1:])
    index(store)
    history.sync({"cursor": store})
    assert "walrus" in history.run("search", "walrus").stdout
    assert "walrus" in history.run("export", "chat").stdout
    assert [message["role"] for message in history.json("show", "chat")["messages"]] == ["unknown"]


def test_a_growing_and_damaged_transcript(history, store, tmp_path_factory):
    path = transcript(store, [*LINES, *LINES[:2]])
    history.sync({"cursor": store})
    with path.open("a") as file:
        file.write(f'garbage\n{{"type": "novel"}}\n{json.dumps(LINES[0])}\n{{"role": "assis')
    history.sync({"cursor": store})
    assert history.rows("select bad_lines, unknown_types from coverage") == [(1, '{"novel":1}')]
    assert history.rows("select prompts, started_at from threads") == [(3, "2026-09-01T10:00:00.000Z")]
    at_once = History(tmp_path_factory.mktemp("once"))
    at_once.sync({"cursor": store})
    assert differences(snapshot(history.db), snapshot(at_once.db)) == []


def test_an_excluded_folder_is_kept_out_of_every_store_that_names_it(history, store, tmp_path):
    ide(store, name=MARKER, workspaceIdentifier={"uri": {"fsPath": "/work/shop"}})
    ide(store, [bubble("other", 0, 1, text="Elsewhere")], "kept")
    cli(store, [query(MARKER)], "terminal")
    transcript(store, [{"role": "user", "message": query(MARKER)}])
    (config := tmp_path / "config.yaml").write_text("exclude: [/work/shop]")
    assert history.run("sync", "--cursor", store, "--config", config).exit_code == 0
    assert history.column("select thread_id from threads") == ["kept"]
    checks.assert_marker_is_nowhere(history)


def test_a_text_transcript(history, store):
    text = f"user:\n{ASKED}\n\nassistant:\n[Thinking] Easy\n\n[Tool call] Shell\n  command: ls\n\nTwo files\n"
    transcript(store, name="old.txt").write_text(text, "utf-16")
    history.sync({"cursor": store})
    assert history.column("select coalesce(command, text) from items order by seq") == (
        ["List it", "Easy", "ls", "Two files"]
    )


def test_damaged_values_are_counted_once_and_a_changed_schema_is_reported(history, store):
    for name in ("Cart", "Renamed"):
        damaged = [{"key": "bubbleId:chat:think", "value": '{"te'}, {"key": "composerData:x", "value": None}]
        write_store(ide(store, name=name), cursorDiskKV=damaged)
        history.sync({"cursor": store})
    assert history.rows("select title, bad_lines from threads, coverage") == [("Renamed", 1)]
    write_store(cli(store, chat="terminal"), "alter table blobs rename column data to payload")
    assert "table blobs has no column data" in history.run("sync", "--cursor", store).output


def test_a_store_held_open_is_read_whole_and_left_alone(history, store):
    with closing(sqlite3.connect(ide(store, []))) as held:
        held.execute("pragma journal_mode = wal")
        held.execute("select * from ItemTable").fetchall()
        ide(store)
        before = checks.files_in(store)
        history.sync({"cursor": store})
        assert history.value("select count(*) from items") == 4
        assert {
            path: content for path, content in checks.files_in(store).items() if "-shm" not in path.name
        } == {path: content for path, content in before.items() if "-shm" not in path.name}
        assert checks.files_in(store).keys() == before.keys()


async def test_every_store_is_shown_rebuilt_and_free_of_credentials(history, store):
    everything(store)
    history.sync({"cursor": store})
    assert history.value("select count(*) from threads") == 5
    checks.assert_checks_pass(history)
    checks.assert_marker_is_nowhere(history)
    await checks.assert_shown_and_published(history)


@pytest.mark.parametrize("lone", [None, ide, cli, transcript, index])
def test_the_archive_gives_the_same_rows(history, store, lone):
    history.sync({"cursor": (lone or everything)(store) or store})
    assert history.value("select count(*) from items")
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(store))


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_standard_places(home, monkeypatch, platform, folder):
    reader = reader_for("cursor")
    monkeypatch.setattr(sys, "platform", platform)
    assert {home / folder / "Cursor/User", home / ".cursor"} <= set(reader.standard_places())


def test_an_edit_behind_content_ids_is_archived_as_its_difference(history, store):
    ids = {"beforeContentId": "composer.content.a", "afterContentId": "composer.content.b"}
    edit = {
        "name": "edit_file_v2",
        "status": "completed",
        "params": {"relativeWorkspacePath": "/a.ts"},
        "result": ids,
    }
    path = ide(store, [BUBBLES[0], bubble("edit", 1, toolFormerData=edit)])
    with closing(sqlite3.connect(path)) as db, db:
        contents = zip(ids.values(), ("same\nold\n", "same\nnew\nmore\n"), strict=True)
        db.executemany("insert into cursorDiskKV values (?, ?)", contents)
    history.sync({"cursor": store})

    assert history.rows("select lines_added, lines_deleted from file_touches") == [(2, 1)]
    checks.assert_archive_gives_the_same_rows(history, path.unlink)


def test_what_gives_no_row_is_accounted_for(history, store):
    stray = {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "lost", "result": "words"}]}
    cli(store, [{"role": "assistant", "content": "Cut off"}, *MESSAGES, stray], chat="terminal")
    ide(
        store, [*BUBBLES, bubble("odd", 6, toolFormerData={"result": "words"}, tokenCount={"inputTokens": 9})]
    )
    transcript(store, name="old.txt").write_text("Hm\nuser:\nList it\nassistant:\n[Tool result] a.py\n")
    history.sync({"cursor": store})
    found = sorted(row["record_type"] for row in history.ask("unaccounted_records"))
    assert found == ["(no role)", "bubble/tool", "tool", "tool result"]
    ignored = history.column("select key from coverage, json_each(ignored_records) order by key")
    assert [key.partition(":")[0] for key in ignored] == ["assistant", "bubble/tokenCount", "system", "user"]
