"""The Codex app-server as a source: invented answers, recorded ones, and the real CLI where there is one."""

import json
import os
import runpy
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve, unix_serve

from agent_history_ingest.machine.config import Config
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.readers.codex_server import client, snapshot
from agent_history_ingest.syncing import watching
from agent_history_ingest.syncing.run import Sync
from agent_history_ingest.syncing.sources import choose_sources
from support import SHARED, History, needs_shared

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts and sockets")
needs_codex = pytest.mark.skipif(not shutil.which("codex"), reason="the Codex CLI is not on PATH")

FAKE = Path(__file__).with_name("fake_codex.py")
RECORDINGS = SHARED / "recordings" / "codex"
ONE, TWO, CHILD = (f"0199aaaa-0000-7000-8000-00000000000{digit}" for digit in "123")
READS = {"initialize", "thread/list", "thread/read", "thread/turns/list", "thread/items/list"}
ITEMS = "select item_id, kind, text, command, status, origin from items order by 1"
answer = runpy.run_path(str(FAKE))["answer"]


def said(text):
    return {"type": "userMessage", "id": "u", "content": [{"type": "text", "text": text}]}


def page(data, cursor=None):
    return {"result": {"data": data, "nextCursor": cursor}}


def invented(threads, archived=(), hidden=(), **details):
    """Answers for threads of one turn each, given their items. Every page holds one entry."""

    def pages(method, wanted, entries):
        for number in range(len(entries) or 1):
            following = f"c{number + 1}" if number + 1 < len(entries) else None
            cursor = {"cursor": f"c{number}" if number else None}
            yield method, wanted | cursor, page(entries[number : number + 1], following)

    answers, lists = [("initialize", {}, {"result": {}})], {False: [], True: []}
    for thread_id, items in threads.items():
        which, turn = {"threadId": thread_id}, f"turn-of-{thread_id}"
        thread = {"id": thread_id, "cwd": "/work/shop", "historyMode": "paginated", "model": "gpt-5.5"}
        thread |= {"createdAt": 1790000000, "updatedAt": 1790000000 + len(items), **details}
        if thread_id in hidden:
            thread["parentThreadId"] = ONE
        else:
            lists[thread_id in archived].append(thread)
        answers.append(("thread/read", which, {"result": {"thread": thread}}))
        answers += pages("thread/turns/list", which, [{"id": turn, "status": "completed"}])
        answers += pages("thread/items/list", which, [{"turnId": turn, "item": item} for item in items])
    for is_archived, entries in lists.items():
        answers += pages("thread/list", {"archived": is_archived}, entries)
    return answers


@pytest.fixture
def fake(history, tmp_path, monkeypatch):
    """A home of one thread, and a function that says what the `codex` on PATH does."""
    session = history.codex.session(ONE)
    session.prompt("Count the jars.")
    session.reply("Twelve.")
    history.codex.save()
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(answers=(), script=f'exec "{sys.executable}" "{FAKE}" "{folder}"'):
        (folder / "answers.json").write_text(json.dumps(answers))
        (folder / "codex").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "codex").chmod(0o700)
        return {"codex-server": history.folder / "codex"}

    return install


@contextmanager
def running(answers, path=None):
    connections, asked = [], set()

    def talk(connection):
        connections.append(connection)
        with suppress(ConnectionClosed):
            for request in map(json.loads, connection):
                if "id" in request:
                    asked.add(request["method"])
                    connection.send(json.dumps(answer(list(answers), request)))
        connections.remove(connection)

    with unix_serve(talk, path) if path else serve(talk, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield path or f"ws://127.0.0.1:{server.socket.getsockname()[1]}", connections, asked


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def watched(history, address, monkeypatch):
    # Only a waking can cause a sync.
    monkeypatch.setattr(watching, "POLL_SECONDS", 600)
    config, stop, reports = Config(), threading.Event(), []
    sources = choose_sources({"codex-server": address}, config)
    watch = watching.Watch(Sync(history.db, this_host(), config), lambda: sources, reports.append, print, int)
    (thread := threading.Thread(target=watch.until, args=[stop])).start()
    try:
        wait_until(lambda: reports)
        time.sleep(1)
        yield
    finally:
        stop.set()
        thread.join()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def test_every_page_list_and_hidden_subagent_is_read(history, fake):
    command = {"type": "commandExecution", "id": "c", "command": "/bin/bash -lc 'ls jars'", "exitCode": 2}
    change = {"path": "/work/shop/a.txt", "kind": {"type": "add"}, "diff": "one\ntwo\n"}
    calls = [
        command | {"status": "failed", "aggregatedOutput": "no jars"},
        {"type": "fileChange", "id": "f", "status": "completed", "changes": [change]},
        {"type": "fileChange", "id": "g", "status": "declined", "changes": [change]},
        {"type": "collabAgentToolCall", "id": "s", "tool": "spawnAgent", "receiverThreadIds": [CHILD]},
        {"type": "hologram", "id": "h"},
    ]
    threads = {ONE: [said("Count."), *calls], TWO: [said("Old.")], CHILD: [said("Help.")]}
    report = history.sync(fake(invented(threads, archived=[TWO], hidden=[CHILD])))
    assert (report.problems, report.unknown_types) == ([], {"item/hologram": 1})
    assert history.rows(
        "select runtime, origin, archived, relation, usd from threads order by thread_id"
    ) == [
        ("codex", "server", 0, None, None),
        ("codex", "server", 1, None, None),
        ("codex", "server", 0, "subagent", None),
    ]
    columns = "tool, command, status, lines_added, spawned_thread_id"
    assert history.rows(f"select {columns} from items where kind = 'tool_call' order by seq") == [
        ("exec_command", "ls jars", "failed", None, None),
        ("apply_patch", None, "ok", 2, None),
        ("apply_patch", None, "denied", None, None),
        ("spawn_agent", None, "ok", None, CHILD),
    ]
    assert "token usage" in history.value("select reason from coverage where format = 'app-server'")


def test_the_snapshot_has_no_credentials_and_does_not_last(history, fake, monkeypatch):
    home = history.folder / "codex"
    for name in ("auth.json", "config.toml"):
        (home / name).write_text("hunter2")
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    (home / "state_5.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(home / "state_5.sqlite")) as db, db:
        db.execute(f"create table threads as select '{home}/sessions/a.jsonl' as rollout_path")
        db.execute("create table remote_control_enrollments as select 'hunter2' as account_id")
    assert not history.sync(fake(invented({}))).problems
    text = (history.folder / "bin" / "launch.json").read_text()
    launch = json.loads(text)
    assert "hunter2" not in text
    assert any("Count the jars." in content for content in launch["files"].values())
    assert launch["rollout_paths"] == [f"{launch['home']}/sessions/a.jsonl"]
    assert not Path(launch["home"]).parent.exists()


def test_a_version_managers_stand_in_finds_the_real_program(history, fake, home, monkeypatch):
    monkeypatch.setenv("VOLTA_HOME", ".volta")
    monkeypatch.setenv("MISE_GITHUB_TOKEN", "hunter2")
    sources = fake(invented({ONE: [said("Count.")]}))
    (home / ".volta").mkdir()
    (history.folder / "bin" / "codex").rename(home / ".volta" / "codex")
    fake(invented({ONE: [said("Count.")]}), script='exec "$HOME/$VOLTA_HOME/codex"')

    assert history.sync(sources).problems == []
    assert history.column("select text from items") == ["Count."]
    assert "hunter2" not in (history.folder / "bin" / "launch.json").read_text()


@pytest.mark.parametrize("order", [1, -1])
def test_file_facts_replace_the_servers(history, fake, order):
    files = {"codex": history.folder / "codex"}
    for sources in [fake(invented({ONE: [said("Count the jars.")]})), files][::order]:
        history.sync(sources)
    alone = History(history.folder / "alone")
    alone.sync(files)
    assert history.rows(ITEMS) == alone.rows(ITEMS)
    assert history.value("select count(*) from turns") == 1


def test_a_rebuild_needs_no_server(history, fake):
    history.sync(fake(invented({ONE: [said("Count.")], TWO: [said("Weigh.")]})))
    (history.folder / "codex" / "session_index.jsonl").write_text("\n")
    history.sync(fake(invented({ONE: [said("Count."), said("Again.")]})))
    before = history.rows(ITEMS)
    assert len(before) == 3
    for path in [*history.folder.glob("history.db*"), history.folder / "bin" / "codex"]:
        path.unlink()
    assert not history.sync({}, full=True).problems
    assert history.rows(ITEMS) == before


def test_a_thread_that_only_the_server_lists_is_reported(history, fake):
    (catalogue := history.folder / "codex" / "state_5.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(catalogue)) as db, db:
        db.execute("create table threads as select ? as id, 'a' as rollout_path", [ONE])
    history.sync(fake(invented({ONE: [], TWO: []})) | {"codex": history.folder / "codex"})
    assert [(row["thread_id"], row["only_in"]) for row in history.ask("server_vs_catalogue")] == [
        (TWO, "server")
    ]


def test_a_refused_thread_does_not_cost_the_others(history, fake):
    answers = invented({ONE: [said("Count.")], TWO: [said("Weigh.")]})
    report = history.sync(fake([each for each in answers if each[1].get("threadId") != ONE]))
    assert report.bad_lines == 1
    assert history.column("select text from items") == ["Weigh."]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "`codex` is not on PATH"),
        ("echo no such subcommand >&2", "stopped: no such subcommand"),
        ("while read line; do :; done", "did not answer initialize within 1 seconds"),
    ],
)
def test_a_broken_cli_fails_that_source_alone(history, fake, monkeypatch, script, message):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 1)
    home = history.folder / "codex"
    if script:
        fake(script=script)
    (problem,) = history.sync({"codex-server": home, "codex": home}).problems
    assert message in problem.reason
    assert history.column("select origin from threads") == ["file"]


@pytest.mark.parametrize(("scheme", "message"), [("ws", "no app-server answers"), ("wss", "like ws://")])
def test_a_dead_or_unusable_address_fails_that_source_alone(history, fake, scheme, message):
    address = f"{scheme}://127.0.0.1:{free_port()}"
    result = history.run("sync", "--codex-server", address, "--codex", history.folder / "codex")
    assert message in " ".join(result.output.split())
    assert history.column("select origin from threads") == ["file"]


def test_a_socket_is_one_source_however_it_is_spelled(history):
    answers = invented({ONE: [said("Count.")]})
    with tempfile.TemporaryDirectory() as folder, running(answers, f"{folder}/s") as (path, _, _):
        assert history.sync({"codex-server": path}).units_read == 1
        assert history.sync({"codex-server": f"unix://{path}"}).units_read == 0
    assert history.column("select text from items") == ["Count."]


def test_watch_is_woken_by_the_server_and_only_reads(history, monkeypatch):
    answers = invented({ONE: [said("Count.")]})
    with running(answers) as (address, connections, asked), watched(history, address, monkeypatch):
        answers[:] = invented({ONE: [said("Count."), said("Again.")]})
        change = {"threadId": ONE, "status": {"type": "idle"}}
        connections[0].send(json.dumps({"id": 1, "method": "item/fileChange/requestApproval", "params": {}}))
        for connection in list(connections):
            connection.send(json.dumps({"method": "thread/status/changed", "params": change}))
        wait_until(lambda: history.value("select count(*) from items") == 2)
    assert asked == READS


@needs_shared
def test_the_recorded_answers(history, fake):
    answers, requests, threads = [], {}, {}
    for line in map(json.loads, (RECORDINGS / "app-server.jsonl").read_text().splitlines()):
        if line["from"] == "client":
            requests[line["message"].get("id")] = line["message"]
        elif "result" in (reply := line["message"]):
            method, params = requests[reply["id"]]["method"], requests[reply["id"]]["params"]
            if method == "thread/list":
                threads |= {
                    each["id"]: (each, bool(params.get("archived"))) for each in reply["result"]["data"]
                }
            answers.append((method, {name: params.get(name) for name in ("threadId", "cursor")}, reply))
            if params.get("includeTurns"):
                answers.insert(0, answers.pop())
    # The recording asks for the lists in several parts, and gives the turns newest first.
    for archived in (False, True):
        entries = [thread for thread, is_archived in threads.values() if is_archived == archived]
        answers.insert(0, ("thread/list", {"archived": archived}, page(entries)))
    next(reply for method, _, reply in answers if method == "thread/turns/list")["result"]["data"].reverse()
    assert not history.sync(fake(answers)).problems
    assert history.value("select count(*) from threads") == len(threads)
    files = History(history.folder / "files")
    files.sync({"codex": RECORDINGS / "home"})
    calls = "select item_id, tool, command, status, lines_added from items where kind = 'tool_call'"
    assert len(history.rows(calls)) == 13
    assert set(history.rows(calls)) <= set(files.rows(calls))


@needs_codex
@needs_shared
def test_the_real_cli_on_a_snapshot(history):
    home = shutil.copytree(RECORDINGS / "home", history.folder / "recorded")

    def contents():
        return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    before, files = contents(), History(history.folder / "files")
    report = history.sync({"codex-server": home})
    assert (report.problems, report.bad_lines, report.unknown_types) == ([], 0, {})
    assert contents() == before
    files.sync({"codex": home})
    for sql in (
        "select thread_id, parent_thread_id, relation, archived from threads order by 1",
        "select text from items left join turns using (turn_id) where kind = 'prompt' and not undone "
        "and items.origin <> 'copied-context' order by 1",
    ):
        assert history.rows(sql) == files.rows(sql)
    history.sync({"codex": home})
    assert history.rows(ITEMS) == files.rows(ITEMS)
    assert history.ask("server_vs_catalogue") == []


@needs_codex
def test_watching_the_real_server_leaves_no_mark_on_threads(history, home, monkeypatch):
    session = history.codex.session(ONE, cwd=str(home), legacy=True)
    session.prompt("Count the jars.")
    session.reply("Twelve.")
    history.codex.save()
    (copy := home / "codex").mkdir()
    snapshot.take(history.folder / "codex", copy)
    for database in copy.glob("*.sqlite"):
        database.unlink()
    address = f"ws://127.0.0.1:{(port := free_port())}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CODEX_HOME": str(copy)}

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["codex", "app-server", "--listen", address], env=environment, cwd=home) as server:
        try:
            wait_until(is_listening)
            with watched(history, address, monkeypatch), connect(address, proxy=None) as connection:
                editor = client.Client(connection.send, connection.recv)
                editor.call("initialize", {"clientInfo": {"name": "editor", "version": "1"}})
                assert editor.call("thread/loaded/list", {})["data"] == []
                assert editor.call("thread/start", {})["thread"]["originator"] == "editor"
                editor.call("thread/name/set", {"threadId": ONE, "name": "Jars"})
                wait_until(lambda: "Jars" in history.column("select title from threads"))
        finally:
            server.terminate()


@pytest.mark.parametrize("turns", [7, "some", {"id": "t"}])
def test_turns_that_are_no_list_are_reported_and_other_threads_are_read(history, turns):
    odd = {"id": ONE, "turns": turns}
    answers = [("thread/read", {"threadId": ONE}, {"result": {"thread": odd}})]
    with running(answers + invented({ONE: [], TWO: [said("Count.")]})) as (address, _, _):
        report = history.sync({"codex-server": address}, workers=0)

    assert "holds no list of turns" in history.value("select bad_positions from coverage")
    assert (report.problems, history.column("select text from items")) == ([], ["Count."])
