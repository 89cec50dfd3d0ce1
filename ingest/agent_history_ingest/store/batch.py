"""A batch: rows staged in a small in-memory database, which the writer copies with SQL alone.

Staging is done by the processes that parse, so the one writer never touches a row from Python.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import astuple, replace

from ..model import terms
from ..model.rows import Message, Response, Row, Sighting, ToolCall
from ..pricing.book import COST_COLUMNS, PriceBook
from .table import Table
from .tables import STAGED, STAMP, TABLE_OF, facts

_PAGE_BYTES = 16384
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
def _insert(kind: type[Struct], source_id: str, origin: str, pricing_version: str) -> str:
    table = TABLE_OF[kind]
    bound = [*kind.__struct_fields__, *_EXTRA_COLUMNS.get(kind, ())]
    constants = dict(
        zip(STAMP, (source_id, origin), strict=True), kind="tool_call", pricing_version=pricing_version
    )
    fixed = {name: value for name, value in constants.items() if name in table.staged and name not in bound}
    values = ["?"] * len(bound) + ["'{}'".format(value.replace("'", "''")) for value in fixed.values()]
    return table.upsert("main", f"values ({', '.join(values)})", [*bound, *fixed])


class Batch:
    def __init__(self, prices: PriceBook, pricing_version: str) -> None:
        self._prices, self._pricing_version = prices, pricing_version
        self._open()

    def _open(self) -> None:
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        create_tables(self._db, "main")
        self._has_stand_ins = False
        self._db.execute("begin")
        self._db.execute("savepoint unit")

    @property
    def size(self) -> int:
        return int(self._db.execute("pragma page_count").fetchone()[0]) * _PAGE_BYTES

    def add(self, rows: Iterable[Row], source_id: str, path: str, origin: str, stand_in: int) -> None:
        by_kind: dict[type[Struct], list[tuple[object, ...]]] = defaultdict(list)
        for row in self._best_told(list(rows), stand_in):
            if type(row) is Message and row.image_count and not row.text:
                row = replace(row, text="[Image]" if row.image_count == 1 else f"[{row.image_count} images]")
            values = astuple(row)
            if type(row) is ToolCall:
                values += (terms.parts(row.command, row.text, row.path, row.input or row.diff, row.output),)
            elif type(row) is Message:
                values += (None if row.kind == "context" else terms.parts(row.text),)
            elif type(row) is Response:
                values += (self._prices.cost(*_priced(row)),)
            elif type(row) is Sighting:
                values = (*astuple(replace(row, stand_in=row.stand_in or stand_in)), path)
            by_kind[type(row)].append(values)
        for kind, staged in by_kind.items():
            self._db.executemany(_insert(kind, source_id, origin, self._pricing_version), staged)

    def _best_told(self, rows: list[Row], stand_in: int) -> list[Row]:
        """Of two tellings of a thread in one batch, only the better stays, as in the writer."""
        held = {
            row.thread_id: row.stand_in or stand_in for row in rows if type(row) is Sighting and row.holds
        }
        self._has_stand_ins |= any(held.values())
        poorer = set()
        for thread_id, rank in held.items() if self._has_stand_ins else ():
            sql = "select coalesce(min(stand_in), ?) from sightings where thread_id = ? and holds"
            (staged,) = self._db.execute(sql, [rank, thread_id]).fetchone()
            if rank > staged:
                poorer.add(thread_id)
            for table in facts() if rank < staged else ():
                self._db.execute(f"delete from {table} where thread_id = ?", [thread_id])
        if not poorer:
            return rows
        return [
            row
            for row in rows
            if not TABLE_OF[type(row)].is_fact or getattr(row, "thread_id", "") not in poorer
        ]

    def put(self, table: Table, values: Sequence[object]) -> None:
        self._db.execute(table.upsert("main", f"values ({', '.join('?' * len(values))})"), values)

    def keep_unit(self) -> None:
        self._db.execute("release unit")
        self._db.execute("savepoint unit")

    def drop_unit(self) -> None:
        """Forget what was added since the last `keep_unit` or `take`."""
        self._db.execute("rollback to unit")

    def take(self) -> bytes:
        """The batch so far. The next one starts empty."""
        self._db.execute("commit")
        content = self._db.serialize()
        self.close()
        self._open()
        return content

    def close(self) -> None:
        self._db.close()
