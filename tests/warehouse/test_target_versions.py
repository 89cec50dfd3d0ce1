"""Machines with different releases share one target."""

import re
import struct
from contextlib import contextmanager

import duckdb
import pytest

from datasette_agent_history.warehouse import database_target, extraction
from datasette_agent_history.warehouse.layout import tables

OUTPUT = "select sum(output_tokens) as n from usage_events"


@contextmanager
def later_release(version="99.0.0"):
    """It pushes one more column, and one more table."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(tables(), "responses", tables()["responses"] | {"rowid": "BIGINT"})
        patch.setitem(tables(), "anchors", dict.fromkeys(["thread_id", "anchor", "source_id"], "VARCHAR"))
        anchors = "(select thread_id, 'summary' as anchor from threads) where thread_id in "
        patch.setitem(extraction._OF_THREADS, "anchors", anchors + extraction._LISTED)
        patch.setattr(extraction, "schema_of", extraction.schema_of.__wrapped__)
        for module in (extraction, database_target):
            patch.setattr(module, "__version__", version)
        yield


def asked(machine, target, sql):
    return machine.json("sql", sql, "--from", target)["results"]


@pytest.mark.parametrize("newer_name", ["laptop", "desktop"])
def test_a_later_release_adds_to_a_target_and_an_earlier_one_goes_on(machine, target, plainly, newer_name):
    older, newer = machine(({"laptop", "desktop"} - {newer_name}).pop()), machine(newer_name)
    session = older.say("Before", 1)
    newer.say("After", 20)
    older.sync()
    newer.sync()
    older.json("push", target)
    added = "select count(rowid) as n, sum(output_tokens) as output from responses"

    with later_release():
        assert asked(newer, target, added) == [{"n": 0, "output": 1}]
        newer.json("push", target)
        assert asked(newer, target, added) == [{"n": 1, "output": 21}]
    assert plainly(target, added) == [(1, 21)]
    assert plainly(target, "select anchor from pushed.anchors") == [("summary",)]

    session.reply("More.", output=300)
    older.sync()
    older.json("push", target)
    assert asked(older, target, OUTPUT) == [{"n": 321}]
    assert plainly(target, added) == [(1, 321)]
    assert plainly(target, "select anchor from pushed.anchors") == [("summary",)]


def test_an_earlier_release_forgets_from_tables_that_it_does_not_know(laptop, tmp_path, plainly):
    private, target = laptop.say("Private", 1, at="2026-03-02T10:00:00Z"), tmp_path / "team.duckdb"
    laptop.say("Public", 20, at="2026-04-02T10:00:00Z")
    laptop.sync()
    with later_release():
        laptop.json("push", target)
    laptop.json("forget", private.id, "--yes")
    laptop.json("push", target)

    assert plainly(target, f"select * from pushed.anchors where thread_id = '{private.id}'") == []
    assert plainly(target, "select release from pushed.format") == [("99.0.0",)]


def test_a_new_file_is_one_that_duckdb_1_4_opens(laptop, tmp_path):
    laptop.say("Work", 20)
    laptop.sync()
    laptop.json("push", target := tmp_path / "team.duckdb")

    # The header is a checksum, "DUCK" and the storage number. DuckDB 1.4 reads numbers 64 to 67.
    assert struct.unpack_from("<8x4sQ", target.read_bytes()) == (b"DUCK", 67)
    with duckdb.connect(target, read_only=True) as db:
        views = dict(db.execute("select view_name, sql from duckdb_views() where not internal").fetchall())
    assert "usage_events" in views
    # As DuckDB 2 stores them, a call of `if` fails in DuckDB 1.5, and a nested `with` in 1.4.
    assert [name for name, sql in views.items() if re.search(r'\bif"?\(|\(WITH\b', sql)] == []


def test_a_folders_views_define_no_window_twice_which_duckdb_1_refuses(laptop, tmp_path):
    laptop.say("Work", 20)
    laptop.sync()
    laptop.json("push", target := tmp_path / "team")
    script = (target / "views.sql").read_text("utf-8")

    windows = re.findall(r"\bwindow (\w+) as", script)
    assert len(windows) == len(set(windows))
    assert duckdb.connect().execute(script).execute(OUTPUT).fetchall() == [(20,)]


@pytest.mark.parametrize(("version", "is_advised"), [("2.0.1", True), ("1.5.6", False)])
def test_a_refusal_by_motherduck_names_the_extra_that_fits(laptop, monkeypatch, version, is_advised):
    def refuse():
        raise duckdb.IOException("Refused.")

    laptop.say("Work", 20)
    laptop.sync()
    monkeypatch.setenv("motherduck_token", "invented")
    monkeypatch.setattr("duckdb.connect", refuse)
    monkeypatch.setattr("duckdb.__version__", version)

    assert ("datasette-agent-history[motherduck]" in laptop.run("push", "md:team").stderr) == is_advised
