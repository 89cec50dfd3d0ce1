"""A batch: rows staged in a small in-memory database, which the writer copies with SQL alone.

Staging is done by the processes that parse, so the one writer never touches a row from Python.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import astuple

from ..model import terms
from ..model.rows import Message, Response, Row, Sighting, ToolCall
from ..pricing.book import PriceBook
from .table import Table
from .tables import STAGED, STAMP, TABLE_OF

_PAGE_BYTES = 16384
_EXTRA_COLUMNS: dict[type[Struct], tuple[str, ...]] = {
    Message: ("parts",),
    ToolCall: ("parts",),
    Response: ("usd",),
    Sighting: ("path", "stand_in"),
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
        self._db.execute("begin")
        self._db.execute("savepoint unit")

    @property
    def size(self) -> int:
        return int(self._db.execute("pragma page_count").fetchone()[0]) * _PAGE_BYTES

    def add(self, rows: Iterable[Row], source_id: str, path: str, origin: str, stand_in: int) -> None:
        by_kind: dict[type[Struct], list[tuple[object, ...]]] = defaultdict(list)
        for row in rows:
            values = astuple(row)
            if type(row) is ToolCall:
                values += (terms.parts(row.command, row.text, row.path, row.input or row.diff, row.output),)
            elif type(row) is Message:
                values += (None if row.kind == "context" else terms.parts(row.text),)
            elif type(row) is Response:
                values += (self._cost(row),)
            elif type(row) is Sighting:
                values += (path, stand_in)
            by_kind[type(row)].append(values)
        for kind, staged in by_kind.items():
            self._db.executemany(_insert(kind, source_id, origin, self._pricing_version), staged)

    def _cost(self, row: Response) -> float | None:
        return self._prices.cost(
            row.model,
            row.input_tokens,
            row.cached_input_tokens,
            row.cache_write_input_tokens,
            row.cache_write_1h_input_tokens,
            row.output_tokens,
            row.speed,
            row.service_tier,
            row.inference_geo,
            row.web_searches,
        )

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
