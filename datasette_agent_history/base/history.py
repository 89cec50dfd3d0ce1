"""A connection as every read-side function expects it: read-only, with our SQL functions and the notes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent_history_ingest.machine.database import open_to_read

from . import functions
from .attaching import attach


def prepare(db: sqlite3.Connection, path: Path) -> None:
    functions.register(db)
    db.execute("pragma temp_store = memory")
    db.execute("pragma cache_size = -16000")
    attach(db, path)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(open_to_read(path)) as db:
        prepare(db, path)
        yield db
