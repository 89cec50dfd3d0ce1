"""Filling a batch from the attached `other` history."""

import sqlite3
from collections.abc import Iterator, Sequence

from ..archive.outputs import whole_output
from ..pricing.book import COST_COLUMNS
from ..store.search_index import STORED_PARTS
from ..store.statements import choose, column
from ..store.table import Table
from ..store.tables import COVERAGE, ITEMS, LEDGER, RESPONSES, SIGHTINGS, STAGED, facts

_ITEMS_IN_A_BATCH = 6000
# Who owns a copied row is settled again, now that its producer may be known.
_THREADS_ORIGIN = "(select origin from other.threads where thread_id = row.thread_id)"
_OWN_ORIGIN = f"iif(origin = 'copied-context', {_THREADS_ORIGIN}, origin)"
_WHOLE_ITEMS = f"""(
    select items.*, input, diff, {whole_output("other")} as output
    from other.items left join other.item_blobs using (item_id)
)"""


def thread_groups(db: sqlite3.Connection) -> Iterator[list[str]]:
    """At least one group, so that a history with no thread still gives its sources."""
    group: list[str] = []
    size = 0
    for thread_id, items in db.execute(
        "select thread_id, 1 + tool_calls + response_count from other.threads order by lineage_id, lineage_depth"
    ).fetchall():
        if size > _ITEMS_IN_A_BATCH:
            yield group
            group, size = [], 0
        group.append(thread_id)
        size += items
    yield group


def stage(
    db: sqlite3.Connection, thread_ids: Sequence[str], is_first: bool, host_id: str, pricing_version: str
) -> None:
    """The first batch also takes what belongs to no thread."""
    choose(db, thread_ids)
    for table in STAGED:
        db.execute(f"delete from batch.{table.name}")
        where = str(is_first)
        if "thread_id" in table.staged:
            unheld = " or thread_id is null or thread_id not in (select thread_id from other.threads)"
            where = "thread_id in chosen" + unheld * (
                is_first and "turn_id" not in table.staged and table.name != "file_touches"
            )
        if table in (SIGHTINGS, COVERAGE, LEDGER):
            # Two inputs may hold one source, at two moments. The later knows better.
            key = table.same(table.key, "row", "ours")
            is_new = f"not exists (select 1 from main.{table.name} as ours where {key})"
            where = f"({where}) and (source_id in fresher or {is_new})"
        rows = _WHOLE_ITEMS if table is ITEMS else f"other.{table.name}"
        values = ", ".join(_value(table, name) for name in table.staged)
        db.execute(
            f"insert into batch.{table.name} ({', '.join(table.staged)}) "
            f"select {values} from {rows} as row where {where}",
            {"host": host_id, "version": pricing_version},
        )
    _defer_to_fuller_copies(db)


def _defer_to_fuller_copies(db: sqlite3.Connection) -> None:
    """Of two equally good versions of a row, a sync keeps the one read last. Here it is the longer thread's."""
    stored, staged = (
        " + ".join(
            f"(select count(*) from {schema}.{name} where thread_id = known.thread_id)"
            for name in facts("turn_id", "ts")
        )
        for schema in ("main", "other")
    )
    sql = f"select thread_id from main.threads as known where thread_id in chosen and {stored} > {staged}"
    if not (shorter := column(db, sql)):
        return
    choose(db, shorter)
    for table in STAGED:
        if "thread_id" in table.staged and table.replaces_whole_rows:
            key = " and ".join(f"{table.name}.{name} = excluded.{name}" for name in table.key)
            db.execute(
                f"delete from batch.{table.name} where thread_id in chosen and exists "
                f"(select 1 from main.{table.name} as excluded where {key} and {table.wins})"
            )


def _value(table: Table, name: str) -> str:
    is_ours = "source_id in (select source_id from other.provenance where host_id = :host)"
    special = {
        (ITEMS.name, "parts"): f"iif(kind = 'context', null, {STORED_PARTS})",
        (RESPONSES.name, "usd"): f"cost({COST_COLUMNS})",
        (RESPONSES.name, "pricing_version"): ":version",
        # A source of this machine is read again by the next sync, which also puts it in this history's archive.
        (LEDGER.name, "reader_version"): f"iif({is_ours}, null, reader_version)",
        (LEDGER.name, "archived"): "0",
        (LEDGER.name, "checkpoint"): "null",
    }
    if name == "origin" and "thread_id" in table.staged:
        return _OWN_ORIGIN
    return special.get((table.name, name), name)
