"""Keeping the full-text indexes in step with items and titles.

`items_fts` holds every word as it was written, and `prose_fts` the stems of what was said and thought. They store no
text, so a row is removed by giving it again exactly as it was indexed.
"""

import hashlib
import sqlite3
from typing import NamedTuple

from ..model import terms

_IS_DIALOGUE = f"kind in {terms.DIALOGUE_KINDS}"
# Copies are found once, in the thread that produced them. Injected context is the same in every session.
INDEXED = "items.origin <> 'copied-context' and items.kind <> 'context'"
_CALL_PARTS = "parts(command, text, path, coalesce(nullif(input, ''), diff), output)"
STORED_PARTS = f"iif(kind = 'tool_call', {_CALL_PARTS}, parts(text))"
_HASH_BYTES = 32 * 1024**2
_USUAL_MERGE = 8
_MOST_SEGMENTS = 80  # A gigabyte of transcripts makes about 65. More would slow each search.


class _Index(NamedTuple):
    name: str
    holds: str
    columns: dict[str, str]
    """The value of each, in which {parts} stands for the item's extra terms."""

    def select(self, row_id: str, parts: str, source: str, where: str) -> str:
        values = ", ".join(self.columns.values()).format(parts=parts)
        return f"{row_id}, {values} from {source} where {self.holds} and ({where}) order by {row_id}"


_INDEXES = (
    _Index(
        "items_fts",
        INDEXED,
        {
            "dialogue": f"iif({_IS_DIALOGUE}, text, null)",
            "dialogue_parts": f"iif({_IS_DIALOGUE}, {{parts}}, null)",
            "aside": f"iif({_IS_DIALOGUE} or kind = 'tool_call', null, text)",
            "call": "coalesce(command, path, '') || ' ' || coalesce(text, '') || ' ' || tool",
            "input": "nullif(coalesce(input, diff), command)",
            "output": "output",
            "other_parts": f"iif({_IS_DIALOGUE}, null, {{parts}})",
        },
    ),
    _Index("prose_fts", f"{INDEXED} and kind in {terms.PROSE_KINDS}", {"text": "text", "parts": "{parts}"}),
)
NAMES = (*(index.name for index in _INDEXES), "titles_fts")
_STORED = "main.items left join main.item_blobs using (item_id)"


def add_stored(db: sqlite3.Connection, where: str) -> None:
    for index in _INDEXES:
        rows = index.select("id", STORED_PARTS, _STORED, where)
        db.execute(f"insert into {index.name} (rowid, {', '.join(index.columns)}) select {rows}")


def remove_stored(db: sqlite3.Connection, where: str) -> None:
    for index in _INDEXES:
        columns, rows = ", ".join(index.columns), index.select("id", STORED_PARTS, _STORED, where)
        db.execute(f"insert into {index.name} ({index.name}, rowid, {columns}) select 'delete', {rows}")


def add_staged(db: sqlite3.Connection, last_id: int) -> None:
    """Index the batch's items, which were stored under the ids that follow `last_id`."""
    for index in _INDEXES:
        rows = index.select("items.rowid", "parts", "batch.items", "true")
        db.execute(
            f"insert into {index.name} (rowid, {', '.join(index.columns)}) select ? + {rows}", [last_id]
        )


def set_title(db: sqlite3.Connection, thread_id: str, title: str | None) -> None:
    row_id = int.from_bytes(hashlib.sha256(thread_id.encode()).digest()[:7])
    db.execute("delete from titles_fts where rowid = ?", [row_id])
    if title:
        values = [row_id, title, terms.parts(title), thread_id]
        db.execute("insert into titles_fts (rowid, title, parts, thread_id) values (?, ?, ?, ?)", values)


def configure(db: sqlite3.Connection, bulk: bool) -> None:
    """A bulk load writes large segments and leaves them be: merging as it goes would double its time."""
    wanted = {
        "hashsize": _HASH_BYTES,
        "automerge": 0 if bulk else _USUAL_MERGE,
        "crisismerge": _MOST_SEGMENTS,
    }
    for index in (each.name for each in _INDEXES):
        stored = dict(db.execute(f"select k, v from {index}_config"))
        for name, value in wanted.items():
            if stored.get(name) != value:
                db.execute(f"insert into {index} ({index}, rank) values (?, ?)", [name, value])
