"""Deleted text stays in the index's segments, in free pages and in the log until each is rewritten."""

import sqlite3
from collections.abc import Iterable

from ..machine.database import setting
from . import search_index
from .statements import add_to_setting, choose

_RENEWED = "renewed_items"
_WORTH_SHRINKING = 0.25
"""The share of the items that must have been stored a second time."""
_READERS_WAIT_SECONDS = 3


def shrink(db: sqlite3.Connection, wait_seconds: int = _READERS_WAIT_SECONDS) -> bool:
    """False if a long read keeps the old pages alive, in which case they go at a later checkpoint."""
    for index in search_index.NAMES:
        db.execute(f"insert into {index} ({index}) values ('optimize')")
    db.execute("pragma temp_store = file")
    db.execute("vacuum")
    db.execute("pragma temp_store = memory")
    db.execute(f"pragma busy_timeout = {wait_seconds * 1000}")
    return not db.execute("pragma wal_checkpoint(truncate)").fetchone()[0]


def note_renewal(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    """Call before their rows go. The count is stored, so that the sync after a killed one still acts on it."""
    choose(db, thread_ids)
    (items,) = db.execute("select count(*) from main.items where thread_id in chosen").fetchone()
    add_to_setting(db, _RENEWED, items)


def shrink_after_renewal(db: sqlite3.Connection) -> list[str]:
    """An item that was read again is in the index thrice: as it was, as deleted and as it is. Returns warnings."""
    if (renewed := setting(db, _RENEWED)) is None:
        return []
    warnings = []
    try:
        if int(renewed) > db.execute("select count(*) from items").fetchone()[0] * _WORTH_SHRINKING:
            shrink(db)
    except sqlite3.OperationalError as error:
        warnings.append(
            f"The database is up to date, but could not be made smaller: {error}. That needs free space of twice "
            "its size. `agent-history sync --full` tries again."
        )
    db.execute("delete from settings where key = ?", [_RENEWED])
    return warnings
