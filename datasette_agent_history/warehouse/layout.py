"""The tables of a target, and their types."""

from contextlib import closing
from datetime import datetime
from functools import cache
from typing import NamedTuple

from agent_history_ingest.machine.database import MIGRATIONS
from agent_history_ingest.machine.migrating import empty_database
from agent_history_ingest.store.tables import SHARED, TABLES

FORMAT = 1
WHOLE_SOURCE = "all"
"""In place of a month: the partition of what belongs to a source and to no one thread."""
# What a target needs of the tables that are otherwise kept to this machine.
_PARTLY = {
    "lineage_claims": "thread_id parent_thread_id kind",
    "coverage": "path format unknown_types bad_positions reason last_at lines bad_lines modelled store_version "
    "known_store_version unaccounted_records",
    "ingest_ledger": "path state size",
}
# The columns and tables that only a target has.
_MORE: dict[str, dict[str, type]] = {
    "threads": {"opened_at": datetime, "fullness": int},
    "item_blobs": {"thread_id": str},
    "tellings": {"thread_id": str, "stand_in": int},
    "tags": dict.fromkeys(["subject_kind", "subject_id", "key", "value", "thread_id", "author"], str)
    | {"changed_at": datetime},
    "archive_pieces": {"hash": str, "size": int, "url": str},
}
_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN", datetime: "TIMESTAMP"}


class Partition(NamedTuple):
    """A month is that in which a thread started, so that a thread is never split."""

    source_id: str
    month: str


@cache
def tables() -> dict[str, dict[str, str]]:
    """DuckDB's type of each column. Every table has `source_id`. Times are UTC."""
    found = {}
    with closing(empty_database(MIGRATIONS)) as db:
        for table in {**SHARED, **_PARTLY, **_MORE}:
            stored = [name for (name,) in db.execute("select name from pragma_table_info(?)", [table])]
            names = _PARTLY[table].split() if table in _PARTLY else stored
            columns = {name: TABLES[table].columns[name].type for name in names}
            columns |= _MORE.get(table, {}) | {"source_id": str}
            found[table] = {name: _TYPES[kind] for name, kind in columns.items()}
    return found


def synced_at(signature: str) -> str:
    """The signature of a source's own partition ends in the time of the sync that it is from."""
    return signature.partition(" ")[2]


def quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def declared(table: str) -> dict[str, str]:
    return tables().get(table, {}) | {"month": "VARCHAR"}


def raw_view(table: str, rows: str | None) -> str:
    """The view `pushed.TABLE`. A column or a table that an earlier release did not push is empty."""
    nothing = ", ".join(f'cast(null as {kind}) as "{name}"' for name, kind in declared(table).items())
    pushed = f"\nunion all by name select * from {rows}" if rows else ""
    return f"create or replace view pushed.{table} as select {nothing} where false{pushed}"
