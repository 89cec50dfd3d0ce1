"""Query results as plain dictionaries, ready for JSON or a template."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

Record = dict[str, Any]
Parameters = Mapping[str, object] | Sequence[object]


def records(db: sqlite3.Connection, sql: str, parameters: Parameters = ()) -> list[Record]:
    cursor = db.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def record(db: sqlite3.Connection, sql: str, parameters: Parameters = ()) -> Record | None:
    return next(iter(records(db, sql, parameters)), None)
