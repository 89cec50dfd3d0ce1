"""Another program's database is read as of its last commit, and is neither changed nor held up."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from agent_history_ingest.reading.foreign_database import open_foreign
from ingest.readers.test_cursor import index
from reader_checks import files_in

# With so small a cache, the change reaches the file long before it is committed.
OWNER = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
db.executescript(f"pragma journal_mode = {sys.argv[2]}; pragma cache_size = 1; begin")
db.execute("update conversations set title = 'Uncommitted'")
db.execute("create table filler as select zeroblob(500000)")
print("changed", flush=True)
input()
db.execute("commit")
"""


@contextmanager
def half_changed(path, mode="delete"):
    command = [sys.executable, "-c", OWNER, path, mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        try:
            assert owner.stdout.readline() == "changed\n"
            yield owner
        finally:
            owner.kill()


@pytest.fixture
def path(tmp_path):
    return index(tmp_path / "cursor")


@pytest.mark.parametrize("mode", ["delete", "truncate", "persist", "wal"])
@pytest.mark.parametrize("has_crashed", [True, False])
def test_a_half_made_change_is_not_read_and_not_undone(history, path, mode, has_crashed):
    with half_changed(path, mode) as owner:
        if has_crashed:
            owner.kill()
            owner.wait()
        before = files_in(path.parent)

        assert history.sync({"cursor": path}).problems == []

        assert history.column("select title from threads") == ["Old"]
        assert files_in(path.parent) == before


def test_the_journal_is_found_through_a_link(history, path, tmp_path):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / path.name).symlink_to(path)
    with half_changed(path):
        history.sync({"cursor": tmp_path / "linked"})

    assert history.column("select title from threads") == ["Old"]


def test_a_commit_that_only_removes_the_journal_is_read(history, path):
    journal = path.with_name(f"{path.name}-journal")
    with half_changed(path) as owner:
        shutil.copy(journal, path.with_name("kept"))
        owner.communicate("\n")
    path.with_name("kept").rename(journal)
    history.sync({"cursor": path})
    assert history.column("select title from threads") == ["Old"]

    journal.unlink()
    history.sync({"cursor": path})

    assert history.column("select title from threads") == ["Uncommitted"]


def test_a_change_that_starts_during_the_reading_is_neither_seen_nor_held_up(path):
    with open_foreign(path) as db, half_changed(path):
        assert db.execute("select title from conversations").fetchall() == [("Old",)]


def test_a_closed_database_that_uses_a_log_gets_no_files_beside_it(history, path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("pragma journal_mode = wal")

    history.sync({"cursor": path})

    assert history.column("select title from threads") == ["Old"]
    assert list(path.parent.iterdir()) == [path]
