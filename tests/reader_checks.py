"""What must hold of any reader's result, and a way to write another program's database."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import quote

import zstandard

from recordings import departures
from snapshots import differences, snapshot
from support import History

MARKER = "planted0credential0marker"
MARKUP = "<img src=x onerror=alert(1)><style>"


def write_store(path, schema="", **tables):
    """Rows are dictionaries. A value that is a list or a dictionary is stored as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(schema)
        for table, rows in tables.items():
            for row in rows:
                values = [
                    json.dumps(each) if isinstance(each, dict | list) else each for each in row.values()
                ]
                marks = ", ".join("?" * len(row))
                db.execute(f"insert or replace into {table} ({', '.join(row)}) values ({marks})", values)
    return path


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def said_in(history):
    return history.rows(
        "select kind, form, text from items where kind <> 'tool_call' order by thread_id, seq"
    )


def assert_checks_pass(history):
    result = history.run("check")
    assert result.exit_code == 0, result.output


def assert_matches_recording(history, expected):
    assert departures(history, expected) == []
    assert history.run("check").exit_code == 0
    assert history.value("select count(*) from usage_events where usd is null") == 0


def assert_same_as_one_sync(history, sources):
    fresh = History(history.folder / "fresh")
    fresh.folder.mkdir()
    fresh.sync(sources)
    assert differences(snapshot(history.db), snapshot(fresh.db)) == []


def archived_pieces(history):
    packed = files_in(history.db.with_suffix(".archive")).values()
    pieces = (each for each in packed if each.startswith(b"\x28\xb5\x2f\xfd"))
    return [zstandard.ZstdDecompressor().decompressobj().decompress(each) for each in pieces]


def assert_marker_is_nowhere(history):
    assert MARKER not in repr(snapshot(history.db))
    pieces = archived_pieces(history)
    assert pieces
    contents = [*files_in(history.db.with_suffix(".archive")).values(), *pieces]
    assert not any(
        form in each for each in contents for form in (MARKER.encode(), MARKER.encode().hex().encode())
    )


def assert_archive_gives_the_same_rows(history, remove_sources):
    without = ("ingest_ledger", "coverage", "source_gone", "provenance", "settings")
    before = snapshot(history.db, without)
    remove_sources()
    for path in history.folder.glob("history.db*"):
        path.unlink()
    result = history.run("sync", "--full")
    assert result.exit_code == 0, result.output
    assert differences(before, snapshot(history.db, without)) == []


def in_each_order(folder, first, second):
    """Sync two sets of sources one after the other, both ways, and together. Returns one of the equal results."""
    together = {name: [each[name] for each in (first, second) if name in each] for name in first | second}
    snapshots = []
    for number, order in enumerate([(first, second), (second, first), (together,)]):
        (folder / f"order{number}").mkdir()
        history = History(folder / f"order{number}")
        for sources in order:
            history.sync(sources)
        # What was once learnt of a folder or a model is kept, even when the rows that taught it give way.
        snapshots.append(snapshot(history.db, ("folders", "model_rates")))
    found = differences(snapshots[0], snapshots[1]) + differences(snapshots[0], snapshots[2])
    assert not found, "\n".join(found)
    assert_checks_pass(history)
    return history


async def assert_shown_and_published(history):
    datasette = await history.serve()
    for thread_id in history.column("select thread_id from threads"):
        page = await datasette.client.get(f"/-/history/history/session/{quote(thread_id)}")
        assert page.status_code == 200
        assert MARKUP not in page.text
        assert ">None<" not in page.text
        for command in (["show"], ["show", "--turns"], ["export"], ["export", "--depth", "full"]):
            result = history.run(*command, thread_id)
            assert result.exit_code == 0, result.output
    result = history.run("publish", history.folder / "public.db", "--level", "full")
    assert result.exit_code == 0, result.output


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
