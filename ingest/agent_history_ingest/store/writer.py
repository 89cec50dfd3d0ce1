"""Writing a batch. Each is one transaction that ends settled, but for the totals of a very long file in mid-read."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from . import extending, removal, search_index, shrinking
from .connection import transaction
from .lineage import standing_of
from .packing import in_filling_order
from .settling import settle
from .statements import choose, column
from .table import Table
from .tables import BLOB_COLUMNS, ITEMS, STAGED, STAMP, facts

_ITEM_COLUMNS = [name for name in ITEMS.staged if name in ITEMS.columns]
_OF_A_THREAD = [table for table in STAGED if "thread_id" in table.staged]
_BLOB_SIZES = "select rowid, {} from batch.items where kind = 'tool_call' or diff is not null".format(
    " + ".join(f"coalesce(length(cast({name} as blob)), 0)" for name in ("item_id", *BLOB_COLUMNS))
)
# A file that comes back as it was, or whose last piece is read, may change no row. Its threads change all the same.
_RETURNED_OR_ENDED = """
    select thread_id from batch.ingest_ledger as staged
    cross join main.ingest_ledger as before using (source_id, path)
    cross join main.sightings using (source_id, path)
    where (before.state = 'gone') <> (staged.state = 'gone')
        or (before.state = 'partial' and staged.state <> 'partial')
"""
# Settling takes time with a thread's length, so a long one waits for the end of its file. The ledger remembers that.
LONG_THREAD_RESPONSES = 2000
_STILL_COMING = """
    select thread_id from batch.ingest_ledger
    cross join main.sightings using (source_id, path) cross join main.threads using (thread_id)
    where state = 'partial' and response_count >= ? and not exists (
        select 1 from main.fork_edges
        where (child_thread_id = threads.thread_id or parent_thread_id = threads.thread_id) and kind <> 'subagent'
    )
"""
_FULLY_SIGHTED = """
    select thread_id from batch.sightings as staged where holds and not exists (
        select 1 from main.sightings where thread_id = staged.thread_id and holds and stand_in < staged.stand_in
    )
"""
_STAND_INS = """
    select thread_id, min(staged.stand_in) - min(stored.stand_in)
    from batch.sightings as staged cross join main.sightings as stored using (thread_id)
    where staged.holds and stored.holds group by 1
"""


class Writer:
    def __init__(self, db: sqlite3.Connection, host_id: str | None, renewable: Iterable[str] = ()) -> None:
        """`renewable` threads are about to be read again in full, so what is stored of them can go."""
        self._db, self._host_id, self._renewable = db, host_id, set(renewable)
        self.changed: set[str] = set()
        if "batch" not in column(db, "select name from pragma_database_list"):
            db.execute("attach ':memory:' as batch")

    def load(self, batch: bytes) -> None:
        self._db.deserialize(batch, name="batch")

    def unload(self) -> None:
        """Free the batch's memory before the next one arrives."""
        self._db.execute("detach batch")
        self._db.execute("attach ':memory:' as batch")

    def write(self, more_follows: bool = False) -> None:
        """Store what is in the `batch` schema."""
        db = self._db
        with transaction(db):
            last_id: int = db.execute("select coalesce(max(id), 0) from main.items").fetchone()[0]
            sighted = column(db, _FULLY_SIGHTED)
            if renewed := sighted & self._renewable:
                shrinking.note_renewal(db, renewed)
                removal.remove_facts(db, renewed)
                self._renewable -= renewed
            renewed |= self._settle_stand_ins()
            self._drop_what_is_stored()
            put_off = column(db, _STILL_COMING, LONG_THREAD_RESPONSES) if more_follows else set()
            anew, added_to = renewed | column(db, _RETURNED_OR_ENDED), self._staged_threads() - put_off
            before = {each: standing_of(db, each) for each in extending.known_as_before(db, added_to - anew)}
            self._copy(last_id)
            extended = extending.sharing_nothing_new(db, set(before))
            in_place = {each for each in extended if standing_of(db, each) == before[each]}
            self.changed |= settle(db, anew | added_to, self._host_id, last_id, in_place)
            # The stored origin is the settled one.
            db.execute(
                """
                delete from batch.items where rowid + :last in (
                    select id from main.items where id > :last and origin = 'copied-context'
                )
                """,
                {"last": last_id},
            )
            search_index.add_staged(db, last_id)

    def _settle_stand_ins(self) -> set[str]:
        """Of a thread told both at first and at second hand, keep the better telling. Returns those replaced."""
        db = self._db
        differences = db.execute(_STAND_INS).fetchall()
        if poorer := [thread_id for thread_id, difference in differences if difference > 0]:
            choose(db, poorer)
            for table in facts():
                db.execute(f"delete from batch.{table} where thread_id in chosen")
        if better := {thread_id for thread_id, difference in differences if difference < 0}:
            removal.remove_facts(db, better)
        return better

    def _staged_threads(self) -> set[str]:
        selects = [
            f"select thread_id from batch.{table.name}"
            for table in _OF_A_THREAD
            if table.name not in ("logs", "limit_samples")
        ]
        return column(self._db, " union ".join(selects))

    def _drop_what_is_stored(self) -> None:
        """Leave in the batch only what would change something, so that an untouched thread costs nothing."""
        db = self._db
        known = column(
            db,
            "select thread_id from batch.sightings where thread_id in (select thread_id from main.sightings)",
        )
        if (
            not known
            and not db.execute("select 1 from batch.items join main.items using (item_id)").fetchone()
        ):
            return
        for table in _OF_A_THREAD:
            if table is not ITEMS:
                db.execute(_without_stored(table, f"main.{table.name}", table.staged))
        stored = "(select * from main.items left join main.item_blobs using (item_id))"
        db.execute(_without_stored(ITEMS, stored, [*_ITEM_COLUMNS, *BLOB_COLUMNS], f"not ({ITEMS.wins})"))
        removal.remove_items(db, "item_id in (select item_id from batch.items)")

    def _copy(self, last_id: int) -> None:
        db = self._db
        for table in STAGED:
            if table is not ITEMS:
                db.execute(
                    table.upsert(
                        "main", f"select {', '.join(table.staged)} from batch.{table.name} where true"
                    )
                )
        columns, blobs = ", ".join(_ITEM_COLUMNS), ", ".join(BLOB_COLUMNS)
        db.execute(
            f"insert into main.items (id, {columns}) select ? + rowid, {columns} from batch.items", [last_id]
        )
        (page_bytes,) = db.execute("pragma main.page_size").fetchone()
        order = in_filling_order(db.execute(_BLOB_SIZES).fetchall(), page_bytes)
        db.execute(
            f"insert into main.item_blobs (item_id, {blobs}) select item_id, {blobs} "
            "from json_each(?) as chosen cross join batch.items on items.rowid = chosen.value",
            [json.dumps(list(order))],
        )

    def settle(self, thread_ids: Collection[str]) -> None:
        """Bring threads up to date after a change that came with no batch."""
        self.changed |= settle(self._db, thread_ids, self._host_id)


def _without_stored(table: Table, stored: str, columns: Iterable[str], loses: str = "false") -> str:
    compared = [name for name in columns if name not in STAMP and name not in table.key]
    key = " and ".join(f"{table.name}.{name} = excluded.{name}" for name in table.key)
    return f"""
        delete from batch.{table.name} as excluded where exists (
            select 1 from {stored} as {table.name}
            where {key} and ({loses} or {table.same(compared, table.name, "excluded")})
        )
    """
