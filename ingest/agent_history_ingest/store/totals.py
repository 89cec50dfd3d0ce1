"""The rollups: totals by turn, thread, quarter hour, tool and session."""

import sqlite3
from collections.abc import Iterable

from . import thread_sums
from .statements import choose, column, run


def total_threads(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    choose(db, thread_ids)
    run(db, "thread_totals")
    thread_sums.store(db)


def total_sessions(
    db: sqlite3.Connection, thread_ids: Iterable[str], lineage_ids: Iterable[str] = ()
) -> None:
    choose(db, thread_ids)
    choose(db, column(db, "select lineage_id from threads where thread_id in chosen").union(lineage_ids))
    run(db, "session_totals")
