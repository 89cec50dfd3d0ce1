import shutil
import sqlite3
from contextlib import closing

import pytest

import reader_checks as checks
from reader_checks import MARKER, MARKUP, write_store

SCHEMA = """
    create table settings (key, value);
    create table repos (id primary key, name, root_path, remote_url, setup_script);
    create table workspaces (local_id primary key, id, repository_id, directory_name, branch, state);
    create table sessions (id primary key, workspace_id, claude_session_id, agent_type, model, title, status);
    create table session_messages (
        id primary key, session_id, role, content, full_message, created_at, sent_at, cancelled_at, turn_id,
        queue_order
    );
"""
REMOTE = f"https://ann:{MARKER}@example.com/acme/shop.git"


def row(name, content, role="assistant", **columns):
    fixed = {"session_id": "tab", "created_at": "2026-09-01 10:00:00", "turn_id": "t1"}
    return fixed | {"id": name, "role": role, "content": content} | columns


def frame(kind, block, **fields):
    return {"type": kind, "message": {"content": [block]}, **fields}


def call(name, tool, parent=None, **arguments):
    block = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
    return row(f"use-{name}", frame("assistant", block, parent_tool_use_id=parent))


def result(name, content, **fields):
    block = {"type": "tool_result", "tool_use_id": name, "content": content, **fields}
    return row(f"result-{name}", frame("user", block), "user")


USAGE = {"input_tokens": 100, "cache_read_input_tokens": 60, "output_tokens": 7}
MESSAGES = [
    row("ask", f"Fix the cart {MARKUP}", "user"),
    row("init", {"type": "system", "subtype": "init", "env": MARKER}),
    call("run", "Bash", command="pytest"),
    row("steer", '{"type": "result"}', "user"),
    result("run", "Exit code 1\n1 failed", is_error=True),
    call("task", "Task", prompt="Mend it"),
    call("edit", "Edit", "task", file_path="/shop/cart.py"),
    result("edit", {"status": "completed", "diffString": "@@ -1 +1,2 @@\n-a\n+b\n+c"}),
    result("task", [{"type": "text", "text": "Mended"}]),
    row("reply", None, full_message=frame("assistant", {"type": "text", "text": "Done"})),
    row("end", {"type": "result", "usage": USAGE}),
    row("queued", "Not yet", "user", queue_order=1, turn_id="t2"),
    row("cancelled", "Never mind", "user", cancelled_at="2026-09-01 10:01:00"),
]


def conductor(folder, native="native", agent="claude", remote=REMOTE):
    session = {"id": "tab", "workspace_id": "w", "claude_session_id": native, "agent_type": agent}
    return write_store(
        folder / "conductor.db",
        SCHEMA,
        settings=[{"key": key, "value": MARKER} for key in ("claude_env_vars", "conductor_api_token")],
        repos=[
            {
                "id": "r",
                "name": "shop",
                "root_path": "/Users/ann/shop",
                "remote_url": remote,
                "setup_script": MARKER,
            }
        ],
        workspaces=[{"local_id": "w", "repository_id": "r", "directory_name": "oslo", "branch": "ann/cart"}],
        sessions=[session | {"model": "claude-sonnet-4-5", "title": "Cart totals"}],
        session_messages=MESSAGES,
    )


@pytest.fixture
def store(tmp_path):
    return tmp_path / "com.conductor.app"


async def test_it_stands_in_for_a_missing_thread(history, store):
    history.sync({"conductor": conductor(store)})
    assert history.rows(
        "select thread_id, runtime, originator, title, repo, git_branch, cwd from threads"
    ) == [
        (
            "native",
            "claude",
            "conductor",
            "Cart totals",
            "acme/shop",
            "ann/cart",
            "/Users/ann/conductor/workspaces/shop/oslo",
        )
    ]
    assert history.rows("select turn_count, prompts, tool_calls, tool_errors from threads") == [(1, 2, 2, 1)]
    assert history.rows("select basis, input_tokens, output_tokens from usage_events") == [("turn", 160, 7)]
    assert history.rows("select lines_added, lines_deleted from file_touches") == [(2, 1)]
    checks.assert_checks_pass(history)
    checks.assert_marker_is_nowhere(history)
    await checks.assert_shown_and_published(history)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_native_thread_is_counted_once_in_either_order(history, store, agent):
    session = getattr(history, agent).session()
    session.prompt("Fix the cart")
    session.reply("At first hand")
    history.sync()
    conductor(store, history.value("select thread_id from threads"), agent)
    both = checks.in_each_order(history.folder, {agent: history.folder / agent}, {"conductor": store})
    assert both.rows("select title, originator, runtime, output_tokens from threads") == [
        ("Cart totals", "conductor", agent, 10)
    ]
    assert both.column("select text from items where kind = 'message'") == ["At first hand"]


def test_a_workspace_without_a_remote_belongs_to_its_repository(history, store):
    history.sync({"conductor": conductor(store, None, "codex", None)})
    assert history.rows("select thread_id, project, input_tokens from threads") == [("tab", "shop", 100)]


def test_a_session_grows_and_the_archive_gives_the_same_rows(history, store):
    path = conductor(store)
    history.sync({"conductor": store})
    later = {"turn_id": "t2", "created_at": "2026-09-01T10:05:00Z"}
    added = [
        row("queued", "Not yet", "user", queue_order=1, sent_at="2026-09-01 10:05:00", **later),
        row("torn", '{"type": "assis', **later),
        row("novel", {"type": "novel"}, **later),
        row("start", frame("assistant", {"type": "thinking", "thinking": "Hm \ud83d"}), **later),
        row("stop", {"type": "error", "content": "aborted by user"}, **later),
    ]
    write_store(path, session_messages=added)
    history.sync({"conductor": store})
    assert history.rows("select status, output_tokens from turns order by seq") == [
        ("completed", 7),
        ("interrupted", None),
    ]
    assert history.rows("select bad_lines, unknown_types from coverage") == [(1, '{"novel":1}')]
    checks.assert_archive_gives_the_same_rows(history, lambda: shutil.rmtree(store))


@pytest.mark.parametrize("column", ["content", "session_id"])
def test_a_changed_schema_is_reported(history, store, column):
    write_store(conductor(store), f"alter table session_messages rename column {column} to other")
    assert f"session_messages has no column {column}" in history.run("sync", "--conductor", store).output


def test_a_store_held_open_is_read_whole_and_left_alone(history, store):
    with closing(sqlite3.connect(conductor(store), isolation_level=None)) as held:
        held.execute("pragma journal_mode = wal")
        held.execute("update sessions set title = 'Only in the log'")
        before = checks.files_in(store)
        history.sync({"conductor": store})
        assert history.value("select title from threads") == "Only in the log"
        after = checks.files_in(store)
        assert after.keys() == before.keys()
        assert all(after[path] == before[path] for path in before if "-shm" not in path.name)
