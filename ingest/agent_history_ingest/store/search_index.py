"""Keeping the full-text indexes in step with items and titles.

`items_fts` stores no text, so a row is removed by giving it again exactly as it was indexed.
"""

import hashlib
import sqlite3

from ..model import terms

_COLUMNS = "rowid, dialogue, dialogue_parts, aside, call, input, output, other_parts"
_IS_DIALOGUE = f"kind in {terms.DIALOGUE_KINDS}"
# Copies are found once, in the thread that produced them. Injected context is the same in every session.
INDEXED = "items.origin <> 'copied-context' and items.kind <> 'context'"
_CALL_PARTS = "parts(command, text, path, coalesce(nullif(input, ''), diff), output)"
STORED_PARTS = f"iif(kind = 'tool_call', {_CALL_PARTS}, parts(text))"
_HASH_BYTES = 32 * 1024**2
_USUAL_MERGE = 8


def _values(row_id: str, parts: str) -> str:
    return f"""
        {row_id},
        iif({_IS_DIALOGUE}, text, null),
        iif({_IS_DIALOGUE}, {parts}, null),
        iif({_IS_DIALOGUE} or kind = 'tool_call', null, text),
        coalesce(command, path, '') || ' ' || coalesce(text, '') || ' ' || tool,
        nullif(coalesce(input, diff), command),
        output,
        iif({_IS_DIALOGUE}, null, {parts})
    """


def _stored(where: str) -> str:
    return f"""
        {_values("id", STORED_PARTS)}
        from main.items left join main.item_blobs using (item_id)
        where {INDEXED} and ({where}) order by id
    """


def add_stored(db: sqlite3.Connection, where: str) -> None:
    db.execute(f"insert into items_fts ({_COLUMNS}) select {_stored(where)}")


def remove_stored(db: sqlite3.Connection, where: str) -> None:
    db.execute(f"insert into items_fts (items_fts, {_COLUMNS}) select 'delete', {_stored(where)}")


def add_staged(db: sqlite3.Connection, last_id: int) -> None:
    """Index the batch's items, which were stored under the ids that follow `last_id`."""
    db.execute(
        f"""
        insert into items_fts ({_COLUMNS})
        select {_values(":last + items.rowid", "parts")} from batch.items where {INDEXED} order by items.rowid
        """,
        {"last": last_id},
    )


def set_title(db: sqlite3.Connection, thread_id: str, title: str | None) -> None:
    row_id = int.from_bytes(hashlib.sha256(thread_id.encode()).digest()[:7])
    db.execute("delete from titles_fts where rowid = ?", [row_id])
    if title:
        values = [row_id, title, terms.parts(title), thread_id]
        db.execute("insert into titles_fts (rowid, title, parts, thread_id) values (?, ?, ?, ?)", values)


def configure(db: sqlite3.Connection, bulk: bool) -> None:
    """A bulk load writes large segments and leaves them be: merging as it goes would double its time."""
    wanted = {"hashsize": _HASH_BYTES, "automerge": 0 if bulk else _USUAL_MERGE, "crisismerge": 64}
    stored = dict(db.execute("select k, v from items_fts_config"))
    for name, value in wanted.items():
        if stored.get(name) != value:
            db.execute("insert into items_fts (items_fts, rank) values (?, ?)", [name, value])
