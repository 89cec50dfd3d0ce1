"""The tables of a target, and their types."""

from contextlib import closing
from functools import cache
from typing import NamedTuple

from agent_history_ingest.store.statements import empty_history

from ..sharing.policy import POLICIES

FORMAT = 1
WHOLE_SOURCE = "all"
"""In place of a month: the partition of what belongs to a source and to no one thread."""
BY_MONTH = (
    *("threads", "turns", "responses", "items", "item_blobs", "file_touches", "git_refs", "token_counts"),
    *("events", "logs", "fork_edges", "lineage_claims", "tellings"),
)
_MORE = {
    "threads": {"opened_at": "text", "fullness": "integer"},
    "item_blobs": {"thread_id": "text"},
    "lineage_claims": {"thread_id": "text", "parent_thread_id": "text"},
    "tellings": {"thread_id": "text", "stand_in": "integer"},
    "coverage": dict.fromkeys(
        ["path", "format", "unknown_types", "bad_positions", "reason", "last_at"], "text"
    )
    | dict.fromkeys(["lines", "bad_lines", "modelled", "store_version", "known_store_version"], "integer"),
    "ingest_ledger": {"path": "text", "state": "text", "size": "integer"},
    "tags": dict.fromkeys(
        ["subject_kind", "subject_id", "key", "value", "thread_id", "author", "changed_at"], "text"
    ),
    "archive_pieces": {"hash": "text", "size": "integer", "url": "text"},
}
_FLAGS = ("archived", "in_window", "source_gone", "undone", "ambiguous", "output_truncated", "modelled")
_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "real": "DOUBLE"}


class Partition(NamedTuple):
    """A month is that in which a thread started, so that a thread is never split."""

    source_id: str
    month: str


@cache
def tables() -> dict[str, dict[str, str]]:
    """DuckDB's type of each column. Every table has `source_id`. Times are UTC."""
    found = {}
    with closing(empty_history()) as db:
        for table in {**POLICIES, **_MORE}:
            kinds = dict(db.execute("select name, lower(type) from pragma_table_info(?)", [table]))
            columns = {name: kind for name, kind in kinds.items() if name in POLICIES.get(table, ())}
            columns |= _MORE.get(table, {}) | {"source_id": "text"}
            found[table] = {name: _type(name, kind) for name, kind in columns.items()}
    return found


def _type(name: str, kind: str) -> str:
    if name in ("ts", "since", "window_cutoff") or name.endswith("_at"):
        return "TIMESTAMP"
    return "BOOLEAN" if name in _FLAGS else _TYPES[kind]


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
