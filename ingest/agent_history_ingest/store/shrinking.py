"""Deleted text stays in the index's segments, in free pages and in the log until each is rewritten."""

import sqlite3

from . import search_index


def shrink(db: sqlite3.Connection, wait_seconds: int) -> bool:
    """False if a long read keeps the old pages alive, in which case they go at a later checkpoint."""
    for index in search_index.NAMES:
        db.execute(f"insert into {index} ({index}) values ('optimize')")
    db.execute("pragma temp_store = file")
    db.execute("vacuum")
    db.execute("pragma temp_store = memory")
    db.execute(f"pragma busy_timeout = {wait_seconds * 1000}")
    return not db.execute("pragma wal_checkpoint(truncate)").fetchone()[0]
