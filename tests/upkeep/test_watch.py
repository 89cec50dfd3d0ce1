"""`watch` and `serve`, as real processes."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil
import pytest

from agent_history_ingest.machine.config import Config
from agent_history_ingest.model import times
from agent_history_ingest.store.connection import writing
from agent_history_ingest.syncing.sources import choose_sources
from agent_history_ingest.syncing.subscriptions import watched_folders

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")
QUICKLY = """
from agent_history_ingest.syncing import watching
from datasette_agent_history.cli import main, watch
watching.POLL_SECONDS = watch._DETECTOR_SECONDS = 0.1
{}
main()
"""
NO_EVENTS = """
import watchfiles
def refuse(*_, **__): raise OSError("OS file watch limit reached")
watchfiles.watch = refuse
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while True:
        with suppress(sqlite3.OperationalError, FileNotFoundError):
            if result := condition():
                return result
        assert time.monotonic() < deadline
        time.sleep(0.03)


@pytest.fixture
def start(history):
    """Run a command until it has said something. Its `said` gives its output so far."""
    started, log = [], history.folder / "output"

    def start(*arguments, until="Watching", first=""):
        command = [sys.executable, "-c", QUICKLY.format(first), *arguments, "--db", history.db]
        with log.open("w") as output:
            started.append(process := subprocess.Popen(command, stdout=output, stderr=output))
        process.said = log.read_text
        eventually(lambda: until in process.said() or process.poll() is not None)
        assert process.poll() is None, process.said()
        return process

    yield start
    for process in started:
        process.terminate()
        process.wait(10)


def say(history, session, word):
    session.prompt(word)
    session.home.save()
    eventually(lambda: history.rows("select 1 from items_fts(?)", word))


@pytest.mark.parametrize("way", ["events", "--poll", "no events"])
def test_an_appended_turn_is_seen(history, start, way):
    session = history.claude.session()
    session.prompt("Hello")
    flags = ["--claude", history.claude.save(), *(["--poll"] if way == "--poll" else [])]
    watcher = start("watch", *flags, first=NO_EVENTS if way == "no events" else "")

    say(history, session, "first")
    say(history, session, "second")

    assert watcher.said().count("polled instead") == (way == "no events")
    time.sleep(0.2)
    watcher.terminate()
    assert watcher.wait(10) == 0


def test_nothing_is_synced_while_nothing_changes(history, start):
    history.claude.session().prompt("Hello")
    start("watch", "--claude", history.claude.save(), "--poll")
    time.sleep(1)  # Several looks.

    assert history.value("select count(*) from ingest_runs") == 1


def test_a_folder_that_appears_later_and_a_writer_in_between(history, home, start):
    start("watch")
    session = type(history.codex)(home / ".codex").session()
    say(history, session, "first")

    with writing(history.db, "merge"):
        session.prompt("meanwhile")
        session.home.save()
        time.sleep(0.3)

    eventually(lambda: history.rows("select 1 from items_fts('meanwhile')"))


def test_a_finding_is_printed_and_passed_on_once(history, start, monkeypatch):
    session = history.claude.session(at=times.days_ago(2 / 24 / 60))
    session.prompt("Test it")
    session.run("pytest", "1 failed", exit_code=1)
    session.reply("It fails.")
    config, passed = history.folder / "config.yaml", history.folder / "passed"
    config.write_text(json.dumps({"notify": ["tee", "-a", str(passed)]}))
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config))

    watcher = start("watch", "--claude", history.claude.save(), until="Fresh error")
    say(history, session, "again")
    time.sleep(0.7)

    (finding,) = map(json.loads, passed.read_text().splitlines())
    assert (finding["kind"], finding["detector"], finding["thread_id"]) == (
        "finding",
        "fresh_error",
        session.id,
    )
    assert watcher.said().count("Fresh error") == 1


@pytest.fixture
def configure(history, monkeypatch):
    path = history.folder / "config.yaml"
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(path))
    path.touch()
    return lambda text="", **settings: path.write_text(text or json.dumps(settings))


def test_new_prices_are_taken_up_and_kept(history, start, configure):
    session = history.claude.session(model="parrot")
    session.prompt("Hello")
    session.reply("Hi.", output=1_000_000)
    configure(prices={"parrot": {"input": 0, "output": 1}})
    start("watch", "--claude", history.claude.save())

    configure(prices={"parrot": {"input": 0, "output": 7}})

    eventually(lambda: history.value("select usd from threads") == 7)
    say(history, session, "again")
    assert history.value("select usd from threads") == 7


@pytest.mark.parametrize("has_a_typo", [False, True])
def test_a_folder_is_kept_out_from_the_moment_it_is_excluded(history, start, configure, has_a_typo):
    watcher = start("watch", "--claude", history.claude.save())

    configure("exclude: [/work/client" + ("" if has_a_typo else "]"))
    history.claude.session(cwd="/work/client").prompt("private")
    history.claude.save()
    if has_a_typo:
        eventually(lambda: "Nothing is synced until" in watcher.said())
        configure(exclude=["/work/client"])
    say(history, history.claude.session(), "public")

    assert history.column("select text from items") == ["public"]


def test_new_sources_targets_and_archiving_are_taken_up(history, start, configure):
    history.claude.session().prompt("Hello")
    configure(sources={"claude": str(history.claude.save())}, archive=False)
    start("watch")

    configure(sources={"codex": str(history.codex.save())}, push=[str(history.folder / "lake")])
    say(history, history.codex.session(), "later")

    assert history.value("select archived from ingest_ledger where path like '%rollout%'") == 1
    eventually(lambda: any((history.folder / "lake").rglob("*.parquet")))


def test_only_the_stores_are_watched(home):
    stores = [".claude/projects", ".codex/sessions", ".cursor/chats", ".cursor/projects/a/agent-transcripts"]
    stores += [".gemini/tmp/a/chats"]
    others = [".claude/plugins", ".codex/worktrees/a", ".cursor/extensions/a", ".cursor/projects/a/terminals"]
    others += [".gemini/tmp/bin", ".local/share/opencode/snapshot"]
    for folder in (*stores, *others):
        (home / folder).mkdir(parents=True)
    (home / "export.zip").touch()
    sources = choose_sources(None, Config()) + choose_sources({"claude-ai": home / "export.zip"}, Config())

    deep, flat = (
        sorted(
            each.relative_to(home.resolve()).as_posix() for each in watched_folders(sources, with_subfolders)
        )
        for with_subfolders in (True, False)
    )

    assert (deep, flat) == (stores, [".", ".codex", ".local/share/opencode"])


def test_a_file_beside_the_watched_folders_is_heard_of(history, start):
    session = history.codex.session()
    session.prompt("Hello")
    start("watch", "--codex", history.codex.save())
    say(history, session, "listening")

    with (history.codex.folder / "session_index.jsonl").open("a") as index:
        print(json.dumps({"id": session.id, "thread_name": "Renamed"}), file=index)

    eventually(lambda: history.value("select title from threads") == "Renamed")


def sessions_page(server):
    url = re.search(r"http://127\.0\.0\.1:\S+", server.said())[0]
    return httpx.get(f"{url}sessions.json", trust_env=False, timeout=30).text


def test_serve_follows_and_leaves_nothing_behind_when_killed(history, start):
    history.claude.session().prompt("Earlier work")
    server = start("serve", "--or-demo", "--port=0", "--claude", history.claude.save(), until="Serving at")
    assert "Earlier work" in sessions_page(server)
    say(history, history.claude.session(), "Later")
    assert "Later" in sessions_page(server)
    (watcher,) = psutil.Process(server.pid).children()

    def has_ended():
        try:
            return watcher.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    server.kill()

    eventually(has_ended)


def test_serve_stops_quietly_while_a_page_is_following(start):
    server = start("serve", "--or-demo", "--port=0", until="Serving at")
    url = re.search(r"http://127\.0\.0\.1:\S+", server.said())[0]

    with httpx.stream("GET", f"{url}events", trust_env=False, timeout=30):
        server.terminate()
        server.wait(30)

    assert "ERROR" not in server.said()


def test_with_no_history_serve_can_show_the_demo(history, start):
    server = start("serve", "--or-demo", "--port=0", until="Serving at")

    assert "this is the demo" in server.said() and "lineage_id" in sessions_page(server)
    assert not history.db.exists()
