"""Opening another history to read, leaving no trace on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from ..archive.catalogue import Archive
from ..machine import database
from ..model.errors import HistoryError
from ..reading.foreign_database import open_foreign
from ..store.connection import connect, transaction
from ..withholding import record
from ..withholding.record import Forgotten
from . import reach
from .reach import Units


def check(path: Path) -> int:
    """Its schema version. Refuses what cannot be merged."""
    if not path.is_file():
        raise HistoryError(f"Cannot merge {path}: there is no such file.")
    try:
        with open_foreign(path) as db:
            if db.execute("pragma application_id").fetchone()[0] != database.APPLICATION_ID:
                raise HistoryError(f"Cannot merge {path}: it is not a history.")
            if not (version := database.schema_version(db, path)):
                raise HistoryError(f"Cannot merge {path}: it is empty, and no history.")
            if database.is_published(db):
                raise HistoryError(
                    f"Cannot merge {path}: it is a published copy, whose redacted rows would replace whole ones."
                )
    except (sqlite3.Error, OSError) as error:
        raise HistoryError(f"Cannot merge {path}: {error}.") from None
    return version


class Input:
    """One history to take in, without what has been forgotten."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self._copy = path, scratch / "copy.db"
        self.archive = Archive(path)
        self.archive.scratch = scratch
        self.touched: Units = set()
        self._copy.unlink(missing_ok=True)
        # A merge takes many transactions, so a history that is being written is read from a snapshot.
        log = Path(f"{path}-wal")
        if check(path) < database.SCHEMA_VERSION or (log.exists() and log.stat().st_size):
            self._make_copy()

    def _make_copy(self) -> None:
        if not self._copy.exists():
            with open_foreign(self.path) as original, closing(sqlite3.connect(self._copy)) as copy:
                original.backup(copy)
            connect(self._copy).close()

    @property
    def uri(self) -> str:
        # Even a read-only connection makes files beside a database in WAL mode, unless it is immutable.
        return f"{(self._copy if self._copy.exists() else self.path).absolute().as_uri()}?immutable=1"

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return closing(sqlite3.connect(self.uri, uri=True, isolation_level=None))

    def leave_out(self, forgotten: Forgotten) -> tuple[Forgotten, set[str]]:
        """Forget in a copy. Returns the list with what this history adds to it, and what no note may be about."""
        with self.reading() as db:
            forgotten |= reach.list_for(db, forgotten.threads, forgotten.keys)
            self.touched, subjects = reach.units_touched(db, forgotten), reach.subjects(db, forgotten)
        if self.touched:
            self._make_copy()
            with closing(connect(self._copy)) as db, transaction(db):
                reach.erase(db, forgotten, self.touched)
        # If its own purge was cut short, its archive is behind its rows.
        pending = record.load(self.path, with_keys=False).pending or []
        self.touched |= {(source_id, path) for source_id, path in pending}
        return forgotten, subjects


@contextmanager
def opened(path: Path, scratch: Path) -> Iterator[Input]:
    try:
        yield Input(path, scratch)
    except sqlite3.DatabaseError as error:
        if database.is_damage(error):
            raise HistoryError(f"Cannot merge {path}: {error}. What was merged so far is kept.") from None
        raise
