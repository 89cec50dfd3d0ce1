"""Removing rows, and their terms from the search index."""

import sqlite3
from collections.abc import Iterable

from . import search_index
from .statements import choose
from .tables import facts


def remove_items(db: sqlite3.Connection, where: str) -> None:
    search_index.remove_stored(db, where)
    db.execute(f"delete from main.item_blobs where item_id in (select item_id from main.items where {where})")
    db.execute(f"delete from main.items where {where}")


def remove_facts(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    choose(db, thread_ids)
    remove_items(db, "thread_id in chosen")
    for table in facts():
        db.execute(f"delete from main.{table} where thread_id in chosen")
