"""Records and rows as the lines that the archive holds, and back."""

import base64
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import msgspec

from ..model.rows import Row

_ROW_TYPES = {kind.__name__: kind for kind in get_args(Row)}


def lines_of(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A piece of a log holds whole lines."""
    return (line for piece in pieces for line in piece.split(b"\n") if line)


def row_line(row: Row) -> bytes:
    return msgspec.json.encode([type(row).__name__, row])


def row_from(line: bytes) -> Row:
    name, fields = msgspec.json.decode(line)
    row: Row = _ROW_TYPES[name](**fields)
    return row


def record_line(table: str, key: str, record: dict[str, Any]) -> bytes:
    fields = {name: {"base64": each} if isinstance(each, bytes) else each for name, each in record.items()}
    return msgspec.json.encode([table, key, fields])


def write_mirror(lines: Iterable[bytes], path: Path) -> None:
    """A database with the tables and columns that were selected, on which the reader's SQL runs as before."""
    columns: dict[str, set[str]] = {}
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("pragma journal_mode = off")
        for line in lines:
            table, key, fields = msgspec.json.decode(line)
            values = [base64.b64decode(v["base64"]) if isinstance(v, dict) else v for v in fields.values()]
            if table not in columns:
                db.execute(f"create table {_quoted(table)} (archived_key primary key)")
                columns[table] = set()
            for name in fields.keys() - columns[table]:
                db.execute(f"alter table {_quoted(table)} add column {_quoted(name)}")
                columns[table].add(name)
                if name in ("id", "key") or name.endswith("_id"):
                    index = _quoted(f"{table} {name}")
                    db.execute(f"create index {index} on {_quoted(table)} ({_quoted(name)})")
            names = ", ".join(map(_quoted, fields))
            db.execute(
                f"insert into {_quoted(table)} (archived_key, {names}) values (?{', ?' * len(values)}) on conflict "
                f"do update set ({names}) = ({', '.join(f'excluded.{_quoted(name)}' for name in fields)})",
                [key, *values],
            )


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
