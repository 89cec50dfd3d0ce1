"""Reading every text of a history, for a redactor to learn from."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_history_ingest.archive.outputs import whole_output

from .redactor import CELL_BREAK

SEPARATOR = f"char{tuple(CELL_BREAK)}"
_LISTED = "(select value from json_each(:listed))"
_WITHOUT_TEXT = (
    "anchors",
    "archived_outputs",
    "lineage_claims",
    "usage_totals",
    "call_totals",
    "command_totals",
    "step_totals",
    "session_totals",
    "ingest_ledger",
    "prices",
    "past_prices",
)
# Times and our own vocabulary.
_CODES = ("ts", "origin", "kind", "status", "action", "basis", "access", "pricing_version", "copy_key")
_APART = ("path", "command", "text", "input", "diff", "output")
_CHUNK_BYTES, _CHUNK_ROWS = 4 * 1024**2, 1024
_PLACES = ("item_id", "thread_id", "source_id")


class Text(NamedTuple):
    content: bytes
    table: str
    place: str
    thread_id: str


def joined(columns: Iterable[str]) -> str:
    cells = f" || {SEPARATOR} || ".join(f"""coalesce("{column}", '')""" for column in columns)
    return f"cast({cells} as blob)"


def chunks(db: sqlite3.Connection, table: str, columns: list[str], are_short: bool) -> Iterator[bytes]:
    """Every cell of the columns, many at a time and in no useful order."""
    if not columns:
        return
    if not (are_short and _has_row_ids(db, table)):
        yield from gathered(db.execute(f"select {joined(columns)} from {table}"))
        return
    cells = ", ".join(f"""cast(group_concat("{column}", {SEPARATOR}) as blob)""" for column in columns)
    sql = f"select {cells} from {table} where rowid between ?1 and ?1 + {_CHUNK_ROWS - 1}"
    following, first = f"select min(rowid) from {table} where rowid >= ?", -(2**63)
    while (first := db.execute(following, [first]).fetchone()[0]) is not None:
        yield b"".join(text + CELL_BREAK for text in db.execute(sql, [first]).fetchone() if text)
        first += _CHUNK_ROWS


def _has_row_ids(db: sqlite3.Connection, table: str) -> bool:
    try:
        db.execute(f"select rowid from {table} limit 0")
    except sqlite3.OperationalError:
        return False
    return True


def gathered(rows: Iterable[tuple[bytes]]) -> Iterator[bytes]:
    pending, size = [], 0
    for (text,) in rows:
        pending.append(text)
        if (size := size + len(text)) > _CHUNK_BYTES:
            yield CELL_BREAK.join([*pending, b""])
            pending, size = [], 0
    yield CELL_BREAK.join([*pending, b""])


def text_columns(db: sqlite3.Connection, schema: str) -> dict[str, list[str]]:
    tables: dict[str, list[str]] = {}
    for table, column in db.execute(
        f"""
        select tables.name, columns.name
        from {schema}.sqlite_master as tables, pragma_table_info(tables.name, ?) as columns
        where tables.type = 'table' and upper(columns.type) = 'TEXT' and tables.name not glob '_*_fts*'
            and tables.name not glob '[_]*'
        order by tables.rootpage, columns.cid
        """,
        [schema],
    ):
        tables.setdefault(table, []).append(column)
    return tables


def every_text(db: sqlite3.Connection, schema: str) -> Iterator[Text]:
    """Tool output comes last, since a second process may be scanning it meanwhile."""
    for table, columns in sorted(text_columns(db, schema).items(), key=lambda each: each[0] == "item_blobs"):
        yield from _texts(db, f"{schema}.{table}", table, columns, schema=schema)
    yield from _tags(db)


def texts_of_threads(db: sqlite3.Connection, threads: list[str]) -> Iterator[Text]:
    for table, columns in text_columns(db, "main").items():
        if _is_of_threads(columns):
            source = "items cross join item_blobs using (item_id)" if table == "item_blobs" else table
            rows = f"{source} where thread_id in {_LISTED}"
            yield from _texts(db, rows, table, columns, threads, "thread_id")


def texts_at(db: sqlite3.Connection, places: list[tuple[str, str]]) -> Iterator[Text]:
    """Those with the `table` and `place` that `texts_of_threads` gave."""
    for table, columns in text_columns(db, "main").items():
        if listed := [place for of_table, place in places if of_table == table]:
            yield from _texts(db, f"{table} where {_place(columns)} in {_LISTED}", table, columns, listed)


def texts_outside_threads(db: sqlite3.Connection) -> Iterator[Text]:
    for table, columns in text_columns(db, "main").items():
        if not _is_of_threads(columns):
            yield from _texts(db, table, table, columns)
    yield from _tags(db)


def _is_of_threads(columns: list[str]) -> bool:
    return "thread_id" in columns or "item_id" in columns


def _place(columns: list[str]) -> str:
    # Not every git reference has an item.
    return next((column for column in _PLACES["ref_id" in columns :] if column in columns), "null")


def _texts(
    db: sqlite3.Connection,
    rows: str,
    table: str,
    columns: list[str],
    listed: list[str] | None = None,
    thread: str = "''",
    schema: str = "main",
) -> Iterator[Text]:
    worded = [column for column in columns if column not in _CODES and not column.endswith(("_id", "_at"))]
    worded += ["turn_id"] * (table == "turns")  # It can be a hash of the turn's prompt.
    if table in _WITHOUT_TEXT or not worded:
        return
    # Each long cell alone, so that the redactor remembers it when it comes to be copied.
    apart = [whole_output(schema) if column == "output" else column for column in worded if column in _APART]
    together = [column for column in worded if column not in _APART]
    cells = ", ".join(
        [*[joined(together)] * bool(together), *(f"cast({column} as blob)" for column in apart)]
    )
    sql = f"select coalesce({_place(columns)}, '{table}'), {thread}, {cells} from {rows}"
    for found_in, thread_id, *contents in db.execute(sql, {"listed": json.dumps(listed)}):
        for content in filter(None, contents):
            yield Text(content, table, found_in, thread_id)


def _tags(db: sqlite3.Connection) -> list[Text]:
    rows = db.execute(f"select {joined(['key', 'value'])} from notes.tags")
    return [Text(content, "tags", "tags", "") for (content,) in rows]
