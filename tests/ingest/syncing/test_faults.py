"""A fault ends in a clear message or in recovery, and never in lost or doubled history."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from agent_history_ingest import sync
from agent_history_ingest.archive import pieces, replaying
from agent_history_ingest.readers import reader_for
from agent_history_ingest.store import shrinking, writer
from agent_history_ingest.syncing import parsing, tasks
from snapshots import differences, snapshot
from support import ROOT

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
BILL = "select sum(output_tokens) from usage_events"


@pytest.fixture
def busy(history):
    """Eight sessions. Returns the command that syncs them."""
    for number in range(8):
        session = history.claude.session()
        session.prompt(f"Step {number}")
        session.run("make", "." * 200_000)
    history.claude.save()
    flags = [f"--claude={history.claude.folder}", f"--db={history.db}"]
    return [sys.executable, "-m", "datasette_agent_history", "sync", *flags]


def unlike_a_clean_run(history):
    clean = history.folder / "clean.db"
    sync(clean, {"claude": history.claude.folder})
    return differences(snapshot(clean), snapshot(history.db))


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


@posix
def test_kills_at_seeded_moments(tmp_path):
    command = [sys.executable, ROOT / "tests/killing.py", tmp_path, "4"]
    result = subprocess.run(command, capture_output=True, text=True)

    assert result.stdout + result.stderr == "4 kills\n"


def test_an_interrupted_first_sync_resumes(history, busy, monkeypatch):
    def interrupt(done, total):
        if done > total * 0.7:
            raise KeyboardInterrupt

    monkeypatch.setattr(tasks, "_TASK_UNITS", 2)
    with pytest.raises(KeyboardInterrupt):
        history.sync(save=False, progress=interrupt)

    assert history.sync(save=False).units_read == 2
    assert unlike_a_clean_run(history) == []


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_long_file_whose_totals_were_put_off_gets_them_after_an_interruption(
    history, monkeypatch, is_deleted
):
    def interrupt(done, total):
        if done > total * 0.7:
            raise KeyboardInterrupt

    session = history.claude.session()
    for number in range(10):
        session.prompt(f"Step {number}")
        session.reply("Done.", output=100)
    monkeypatch.setattr(writer, "LONG_THREAD_RESPONSES", 2)
    monkeypatch.setattr(parsing, "BATCH_BYTES", 0)
    with pytest.raises(KeyboardInterrupt):
        history.sync(progress=interrupt, archive=False)
    assert history.value("select output_tokens from threads") == 200 < history.value(BILL) < 1000

    if is_deleted:
        session.path.unlink()
    history.sync(save=False, archive=False)

    assert history.value("select output_tokens from threads") == history.value(BILL)
    assert is_deleted or unlike_a_clean_run(history) == []


@pytest.mark.parametrize("trouble", [None, KeyboardInterrupt, sqlite3.OperationalError])
def test_reading_everything_again_leaves_the_index_no_larger(history, monkeypatch, trouble):
    def fail(db):
        raise trouble("database or disk is full")

    index_bytes = "select sum(length(block)) from items_fts_data"
    session = history.claude.session()
    session.prompt("List the orders")
    session.run("orders", " ".join(map(str, range(5000))))
    history.sync()
    at_first = history.value(index_bytes)

    if trouble is sqlite3.OperationalError:
        with monkeypatch.context() as patch:
            patch.setattr(shrinking, "shrink", fail)
            warnings = history.sync(full=True).warnings
        assert "could not be made smaller: database or disk is full" in warnings[-1]
        assert history.value(index_bytes) > at_first * 1.5
    if trouble is KeyboardInterrupt:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(shrinking, "shrink", fail)
            history.sync(full=True)
        assert history.sync(save=False).units_read == 0
    else:
        history.sync(full=True)

    assert history.value(index_bytes) < at_first * 1.1
    assert history.value("pragma freelist_count") == 0
    assert unlike_a_clean_run(history) == []


@posix
@pytest.mark.parametrize("most_bytes", [3_500_000])
def test_a_full_disk_is_named_and_the_next_sync_goes_on(history, archive, busy, most_bytes):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    result = subprocess.run(busy, capture_output=True, text=True, preexec_fn=limit)

    assert result.returncode == 1
    assert "disk space" in result.stderr and "Traceback" not in result.stderr
    assert history.sync(save=False).problems == archive.verify()[1] == unlike_a_clean_run(history) == []


def test_a_file_that_cannot_be_archived_is_tried_again(history, archive, transcript, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pieces, "write_private_file", no_space)
        (problem,) = history.sync().problems

    assert problem.reason == "it could not be archived: No space left on device"
    assert history.sync(save=False).problems == []
    assert (history.value(BILL), archive.verify()) == (20, (1, []))


def test_a_source_that_cannot_be_listed_is_named_and_costs_only_itself(history, monkeypatch):
    history.claude.session().prompt("Hello")
    history.sync()
    history.codex.session().prompt("Hello")
    monkeypatch.setattr(type(reader_for("claude")), "discover", no_space)

    (problem,) = history.sync().problems

    assert problem.reason == "it could not be listed: [Errno 28] No space left on device"
    assert history.rows("select runtime, source_gone from threads order by 1") == [
        ("claude", 0),
        ("codex", 0),
    ]


def test_a_rebuild_that_met_a_full_disk_is_finished_later(history, transcript, rebuild, monkeypatch):
    history.sync()
    with monkeypatch.context() as patch:
        patch.setattr(replaying.Archive, "scratch_folder", no_space)
        assert rebuild().problems

    history.sync({})

    assert history.value(BILL) == 20


def test_two_syncs_at_once(history, archive, busy):
    both = [subprocess.Popen(busy, stdout=subprocess.DEVNULL) for _ in range(2)]

    assert sorted(each.wait() for each in both) in ([0, 0], [0, 75])
    assert archive.verify()[1] == unlike_a_clean_run(history) == []


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("change", ["shrinks", "is replaced", "is deleted"])
def test_a_file_that_changes_while_it_is_read(
    history, agent, transcript, rebuild, monkeypatch, moment, change
):
    reader = type(reader_for(agent.folder.name))
    read, first_line = reader.read, transcript.read_bytes().splitlines(keepends=True)[0]

    def read_and_change(self, reading):
        if moment == "after":
            read(self, reading)
        if change != "shrinks":
            transcript.unlink()
        if change != "is deleted":
            transcript.write_bytes(first_line)
        if moment == "before":
            read(self, reading)

    with monkeypatch.context() as patch:
        patch.setattr(reader, "read", read_and_change)
        assert history.sync(save=False).problems == []

    history.sync(save=False)
    assert history.value(BILL) == 20
    rebuild()
    assert history.value(BILL) == 20


@pytest.mark.parametrize("damage", ["header", "cut", "pages"])
def test_a_damaged_database_is_set_aside_and_rebuilt(history, agent, transcript, damage):
    history.sync()
    shutil.rmtree(transcript.parent)
    whole = history.db.read_bytes()
    half = len(whole) // 2
    damaged = {"header": b"\7" * 100 + whole[100:], "cut": whole[:half], "pages": whole[:half] + b"\7" * half}
    history.db.write_bytes(damaged[damage])

    report = history.sync(save=False)

    (kept,) = history.folder.glob("history.db.damaged-*Z")
    assert str(kept) in report.warnings[-1]
    assert (kept.read_bytes() == damaged[damage], history.value(BILL)) == (True, 20)
