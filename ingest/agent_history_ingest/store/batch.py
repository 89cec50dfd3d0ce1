"""A batch: rows staged in a small in-memory database, which the writer copies with SQL alone.

Staging is done by the processes that parse, so the one writer never touches a row from Python.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from ..model import terms
from ..model.rows import Message, Response, Row, Sighting, ToolCall
from ..pricing.book import COST_COLUMNS, PriceBook
from .table import Table
from .tables import STAGED, STAMP, TABLE_OF, facts

_PAGE_BYTES = 16384
_USUAL_ROW_BYTES = 300
_MOST_WAITING_BYTES = 1024**2
_LEAST_ROWS_TO_NARROW = 32
_priced = attrgetter(*COST_COLUMNS.split(", "))
_EXTRA_COLUMNS: dict[type[Struct], tuple[str, ...]] = {
    Message: ("parts",),
    ToolCall: ("parts",),
    Response: ("usd",),
    Sighting: ("path",),
}

# Without an adapter, sqlite3 searches for one at every None and bool: most of the cost of binding a row.
sqlite3.register_adapter(type(None), {None: None}.get)
sqlite3.register_adapter(bool, int)


def create_tables(db: sqlite3.Connection, schema: str) -> None:
    db.execute(f"pragma {schema}.page_size = {_PAGE_BYTES}")
    for table in STAGED:
        columns, key = ", ".join(table.staged), ", ".join(table.key)
        db.execute(f"create table {schema}.{table.name} ({columns}, primary key ({key}))")


@cache
def _insert(
    kind: type[Struct], used: tuple[bool, ...], source_id: str, origin: str, pricing_version: str
) -> str:
    table = TABLE_OF[kind]
    given = [*kind.__struct_fields__, *_EXTRA_COLUMNS.get(kind, ())]
    constants = dict(
        zip(STAMP, (source_id, origin), strict=True), kind="tool_call", pricing_version=pricing_version
    )
    fixed = {name: value for name, value in constants.items() if name in table.staged and name not in given}
    bound = list(compress(given, used))
    values = ["?"] * len(bound) + ["'{}'".format(value.replace("'", "''")) for value in fixed.values()]
    return table.upsert("main", f"values ({', '.join(values)})", [*bound, *fixed])


@cache
def _put(table: Table) -> str:
    return table.upsert("main", f"values ({', '.join('?' * len(table.staged))})")


class Batch:
    """Rows wait in Python until there are many, or until their unit is recorded: each call to SQLite is dear."""

    def __init__(self, prices: PriceBook, pricing_version: str) -> None:
        self._prices, self._pricing_version = prices, pricing_version
        self._stamp = ("", "")
        self._waiting: dict[type[Struct], list[tuple[object, ...]]] = defaultdict(list)
        self._open()

    def _open(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        create_tables(self._db, "main")
        # This makes it one block of memory, which `take` copies once and not twice.
        self._db.deserialize(self._db.serialize())
        self._db.execute("pragma temp_store = memory")
        self._has_stand_ins = False
        self._told: dict[str, tuple[int, bool]] = {}
        """Each thread's last telling in this unit: its rank, and whether a better one is staged."""
        self._db.execute("begin")
        self._db.execute("savepoint unit")
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._waiting.clear()
        self._waiting_bytes = 0
        self._staged_bytes = int(self._db.execute("pragma page_count").fetchone()[0]) * _PAGE_BYTES

    @property
    def size(self) -> int:
        return self._staged_bytes + self._waiting_bytes

    def add(self, rows: Iterable[Row], source_id: str, path: str, origin: str, stand_in: int) -> None:
        if self._stamp != (source_id, origin):
            self._stage()
            self._stamp = (source_id, origin)
        rows = self._best_told(list(rows), stand_in)
        size = len(rows) * _USUAL_ROW_BYTES
        for row in rows:
            if type(row) is Message and row.image_count and not row.text:
                row = replace(row, text="[Image]" if row.image_count == 1 else f"[{row.image_count} images]")
            values, waiting = astuple(row), self._waiting[type(row)]
            if type(row) is ToolCall:
                size += len(row.input or "") + len(row.diff or "") + len(row.output or "")
                values += (terms.parts(row.command, row.text, row.path, row.input or row.diff, row.output),)
            elif type(row) is Message:
                size += len(row.text or "")
                values += (None if row.kind == "context" else terms.parts(row.text),)
            elif type(row) is Response:
                if waiting and waiting[-1][:-1] == values:
                    continue  # A timeline hands over its last response again.
                values += (self._prices.cost(*_priced(row)),)
            elif type(row) is Sighting:
                values = (*astuple(replace(row, stand_in=row.stand_in or stand_in)), path)
            waiting.append(values)
        self._waiting_bytes += size
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            self._stage()

    def _stage(self) -> None:
        for kind, rows in self._waiting.items():
            used = (True,) * len(rows[0])
            if len(rows) >= _LEAST_ROWS_TO_NARROW:
                # Most of binding a row is binding its nulls.
                columns = list(zip(*rows, strict=True))
                used = tuple(values.count(None) < len(rows) for values in columns)
                rows = list(zip(*compress(columns, used), strict=True))
            self._db.executemany(_insert(kind, used, *self._stamp, self._pricing_version), rows)
        if self._waiting:
            self._start_afresh()

    def _best_told(self, rows: list[Row], stand_in: int) -> list[Row]:
        """Of two tellings of a thread in one batch, only the better stays, as in the writer."""
        held = {
            row.thread_id: row.stand_in or stand_in for row in rows if type(row) is Sighting and row.holds
        }
        self._has_stand_ins |= any(held.values())
        poorer = {
            thread_id
            for thread_id, rank in (held.items() if self._has_stand_ins else ())
            if self._is_poorer_telling(thread_id, rank)
        }
        if not poorer:
            return rows
        return [
            row
            for row in rows
            if not TABLE_OF[type(row)].is_fact or getattr(row, "thread_id", "") not in poorer
        ]

    def _is_poorer_telling(self, thread_id: str, rank: int) -> bool:
        """A better one also takes the place of what is there."""
        if self._told.get(thread_id, (None,))[0] != rank:
            self._stage()
            sql = "select coalesce(min(stand_in), ?) from sightings where thread_id = ? and holds"
            (staged,) = self._db.execute(sql, [rank, thread_id]).fetchone()
            for table in facts() if rank < staged else ():
                self._db.execute(f"delete from {table} where thread_id = ?", [thread_id])
            self._told[thread_id] = (rank, rank > staged)
        return self._told[thread_id][1]

    def put(self, table: Table, values: Sequence[object]) -> None:
        self._stage()
        self._db.execute(_put(table), values)

    def keep_unit(self) -> None:
        self._stage()
        self._told.clear()
        self._db.execute("release unit")
        self._db.execute("savepoint unit")

    def drop_unit(self) -> None:
        """Forget what was added since the last `keep_unit` or `take`."""
        self._db.execute("rollback to unit")
        self._told.clear()
        self._start_afresh()

    def take(self) -> bytes:
        """The batch so far. The next one starts empty."""
        self._stage()
        self._db.execute("commit")
        content = self._db.serialize()
        self.close()
        self._open()
        return content

    def close(self) -> None:
        self._db.close()
