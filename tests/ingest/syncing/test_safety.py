"""A failure costs as little as it can, and a sync touches nothing but its own files."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from agent_history_ingest import HistoryError, LockedError
from agent_history_ingest.readers.claude import ClaudeReader
from agent_history_ingest.store.connection import writing

TITLES = "select title from threads order by 1"
DYING_WORKER = """
import os
from agent_history_ingest.readers.claude import ClaudeReader
read = ClaudeReader.read
ClaudeReader.read = lambda self, reading: os._exit(9) if reading.path.stem == "bad" else read(self, reading)
"""


@pytest.fixture
def bad(history):
    """The path of one session among three."""
    for name in ("able", "bad", "calm"):
        history.claude.session(id=name).prompt(name)
    history.save()
    return history.claude.sessions[1].path


def test_a_readers_exception_costs_one_file_which_is_tried_again(history, bad, monkeypatch):
    read = ClaudeReader.read

    def read_then_fail(self, reading):
        read(self, reading)
        if reading.path == bad:
            raise KeyError("surprise")

    with monkeypatch.context() as patch:
        patch.setattr(ClaudeReader, "read", read_then_fail)
        (problem,) = history.sync().problems
    assert (problem.path, "KeyError" in problem.reason) == (str(bad), True)
    assert history.column(TITLES) == ["able", "calm"]

    assert history.sync().units_read == 1
    assert history.column(TITLES) == ["able", "bad", "calm"]


def test_a_dead_worker_costs_one_file(history, bad, in_workers):
    in_workers(DYING_WORKER)

    (problem,) = history.sync(workers=1).problems

    assert (problem.path, problem.reason) == (str(bad), "the process that was reading it died (status 9)")
    assert history.column(TITLES) == ["able", "calm"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs permissions that bind")
def test_a_file_without_permission_is_named(history, bad):
    bad.chmod(0)

    (problem,) = history.sync(save=False).problems

    assert (problem.path, problem.reason) == (str(bad), "Permission denied")
    assert history.column(TITLES) == ["able", "calm"]


def test_link_loops_and_a_missing_folder_are_named_and_the_rest_syncs(history, agent, transcript):
    upward, circular, missing = (
        transcript.with_name("up"),
        transcript.with_name("self.jsonl"),
        history.folder / "nowhere",
    )
    upward.symlink_to(transcript.parent)
    circular.symlink_to(circular)

    report = history.sync({agent.folder.name: [missing, agent.folder]})

    assert {problem.path for problem in report.problems} == {str(upward), str(circular), str(missing)}
    assert history.value("select count(*) from threads") == 1


@pytest.mark.parametrize(
    ("ours", "change", "message"),
    [
        (True, "pragma user_version = 999", "newer release"),
        (False, "create table recipes (name)", "another program's"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(history, bad, ours, change, message):
    if ours:
        history.sync()
    history.rows(change)
    before = history.db.read_bytes()

    with pytest.raises(HistoryError, match=message):
        history.sync()

    assert history.db.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(history, bad):
    history.db.write_text("Shopping list\n" * 100)

    with pytest.raises(HistoryError, match="cannot be opened as a history database"):
        history.sync()

    assert history.db.read_text() == "Shopping list\n" * 100


def test_a_stalled_writer_is_named_while_readers_see_the_last_commit(history, bad):
    history.sync()
    with writing(history.db, "merge") as db:
        db.execute("begin immediate")
        db.execute("delete from threads")

        assert history.column(TITLES) == ["able", "bad", "calm"]
        with pytest.raises(LockedError, match=rf"process {os.getpid()} \(merge, since") as refusal:
            history.sync()

    assert refusal.value.exit_code == 75


def test_everything_made_is_private(history, bad, home):
    history.db = home / "new/folder/history.db"
    history.sync()

    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in home.rglob("*")} == {
        (True, 0o700),
        (False, 0o600),
    }


@pytest.mark.parametrize("left", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_nothing_is_written_in_the_agents_folders(history, bad, left):
    session = history.codex.session()
    session.prompt("Hello")
    history.save()
    with closing(sqlite3.connect(history.folder / "live", isolation_level=None)) as catalogue:
        catalogue.execute("pragma journal_mode = wal")
        catalogue.execute("create table threads (id, name)")
        catalogue.execute("insert into threads values (?, 'Renamed')", [session.id])
        if left == [""]:
            catalogue.execute("pragma wal_checkpoint")
        for ending in left:
            shutil.copy(history.folder / f"live{ending}", history.codex.folder / f"state_5.sqlite{ending}")

    def files():
        paths = [*history.claude.folder.rglob("*"), *history.codex.folder.rglob("*")]
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}

    before = files()
    assert history.sync().problems == []
    assert files() == before
    assert history.value("select title from threads where runtime = 'codex'") == "Renamed"
