"""A database's content as plain values, for showing that two ways of making it agree."""

import sqlite3
from collections import Counter
from contextlib import closing

# These say when and in how many steps the files were read, not what they held.
_SKIPPED_TABLES = {"ingest_runs"}
_SKIPPED_COLUMNS = {
    "items": {"id"},
    "provenance": {"synced_at", "window_cutoff"},
    "ingest_ledger": {
        "mtime_ns",
        "rewritten",
        "archived",
        "side_files",
        "watermark",
        "hashed_bytes",
        "prefix_hash",
        "checkpoint",
    },
}
_TABLES = """
    select name from sqlite_master
    where type = 'table' and name not glob '*_fts*' and name not like '%sqlite%'
"""
# The left joins keep a term that outlived its row.
_INDEXES = {
    "items_fts": "select item_id, col, offset, term from terms left join items on id = doc",
    "prose_fts": "select item_id, col, offset, term from terms left join items on id = doc",
    "titles_fts": "select thread_id, col, offset, term from terms left join titles_fts t on t.rowid = doc",
}


def snapshot(db, without=()):
    """Each table's rows, and each search index's terms, as a sorted list of tuples of (column, value).

    `without` names more tables or columns to leave out, such as `source_id`.
    """
    skipped = {*_SKIPPED_TABLES, *without}
    with closing(sqlite3.connect(db)) as connection:
        content = {
            table: _rows(connection, f'select * from "{table}"', {*without, *_SKIPPED_COLUMNS.get(table, ())})
            for (table,) in connection.execute(_TABLES).fetchall()
            if table not in skipped
        }
        if "settings" in content:
            content["settings"] = [row for row in content["settings"] if ("key", "linked_up_to") not in row]
        for index in _INDEXES.keys() - skipped:
            connection.execute(f"create virtual table temp.terms using fts5vocab(main, {index}, instance)")
            content[index] = _rows(connection, _INDEXES[index], ())
            connection.execute("drop table temp.terms")
    return content


def differences(first, second, most=3):
    """The first few rows of each table that only one snapshot has: easier to read than a failed `==`."""
    found = []
    for table in sorted(first.keys() | second.keys()):
        left, right = Counter(first.get(table, ())), Counter(second.get(table, ()))
        for side, rows in (("first", left - right), ("second", right - left)):
            found += [f"{table}, only in the {side}: {dict(row)}" for row in list(rows)[:most]]
    return found


def _rows(connection, sql, skipped):
    cursor = connection.execute(sql)
    names = [column[0] for column in cursor.description]
    rows = (
        # A sum of dollars depends, in its last bits, on the order of its terms.
        tuple(
            (name, round(value, 9) if isinstance(value, float) else value)
            for name, value in zip(names, row, strict=True)
            if name not in skipped
        )
        for row in cursor
    )
    return sorted(rows, key=repr)
