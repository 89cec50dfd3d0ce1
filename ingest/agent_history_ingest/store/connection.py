"""Opening a history database to write, as the only process that does."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..machine import database, locations
from ..machine.locking import WAIT_SECONDS, write_lock
from ..machine.migrating import add_functions, migrate
from ..machine.sqlite_support import require_sqlite
from ..model import times
from ..model.errors import DamagedDatabaseError, HistoryError, LockedError

_CACHE_KB = 24_000
_PAGE_BYTES = 32768
_SHORTEST_LOG, _LONGEST_LOG = 32 * 1024**2, 256 * 1024**2


@contextmanager
def writing(path: Path, doing: str, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
    """The file, created or migrated if need be, under the write lock. SQLite's errors become messages."""
    refuse_unless_writable(path)
    try:
        locations.make_private_folder(path.parent)
        with write_lock(path, doing, wait):
            locations.make_private_file(path)
            with closing(connect(path, wait)) as db:
                yield db
    except sqlite3.DatabaseError as error:
        raise _explained(error, path) from error
    except OSError as error:
        raise HistoryError(f"Cannot write {error.filename or path}: {error.strerror}.") from error


def refuse_unless_writable(path: Path) -> None:
    require_sqlite()
    if os.path.isdir(path):  # noqa: PTH112 - pathlib raises for a name that is too long
        raise HistoryError(
            f"{path} is a folder. Give --db the path of a file, such as {path / 'history.db'}."
        )
    if os.path.isfile(path):  # noqa: PTH113
        with closing(database.connect_read_only(path)) as db:
            try:
                is_published = database.schema_version(db, path) and database.is_published(db)
            except sqlite3.DatabaseError as error:
                raise _explained(error, path) from error
            if is_published:
                raise HistoryError(f"{path} is a published copy, which takes no writes. Use the original.")


def connect(path: Path, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    db = sqlite3.connect(path.absolute().as_uri(), uri=True, timeout=wait, isolation_level=None)
    try:
        version = database.schema_version(db, path)
        if not version:
            db.execute(f"pragma page_size = {_PAGE_BYTES}")
        db.execute("pragma journal_mode = wal")
        db.execute("pragma synchronous = normal")
        db.execute("pragma secure_delete = off")
        db.execute("pragma temp_store = memory")
        db.execute(f"pragma cache_size = -{_CACHE_KB}")
        if version < database.SCHEMA_VERSION:
            migrate(db, "agent-history", database.APPLICATION_ID, database.MIGRATIONS)
        add_functions(db)
    except BaseException:
        db.close()
        raise
    return db


def size_log(db: sqlite3.Connection, bytes_to_read: int) -> None:
    """In a large database each batch changes most pages of an index of random keys, and a checkpoint writes each once.

    In a small one a long log only costs time. The file is cut back by the next sync that needs less.
    """
    log = min(max(bytes_to_read // 32, _SHORTEST_LOG), _LONGEST_LOG)
    db.execute(f"pragma wal_autocheckpoint = {log // _PAGE_BYTES}")
    db.execute(f"pragma journal_size_limit = {3 * log}")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("begin immediate")
    try:
        yield
        db.execute("commit")
    finally:
        if db.in_transaction:
            db.execute("rollback")


def require_sound(db: sqlite3.Connection, path: Path) -> None:
    if (verdict := db.execute("pragma quick_check(1)").fetchone()[0]) != "ok":
        raise DamagedDatabaseError(path, " ".join(verdict.split()))


def set_aside(path: Path, wait: float) -> Path:
    """Rename a damaged database, with its log. Returns the new name."""
    kept = path.with_name(f"{path.name}.damaged-{times.now().replace(':', '')}")
    try:
        with write_lock(path, "sync", wait):
            for ending in ("-wal", "-shm", ""):
                if (old := Path(f"{path}{ending}")).exists():
                    old.rename(f"{kept}{ending}")
    except OSError as error:
        raise HistoryError(f"{path} is damaged, and cannot be set aside: {error.strerror}.") from None
    return kept


def _explained(error: sqlite3.DatabaseError, path: Path) -> HistoryError:
    name = getattr(error, "sqlite_errorname", "")
    if database.is_damage(error):
        return DamagedDatabaseError(path, str(error))
    if name.startswith("SQLITE_BUSY"):
        return LockedError(f"Another program has a write open on {path}. Close it, and try again.")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return HistoryError(
            f"Cannot write {path}: {error}. Free some disk space, and the next sync will go on."
        )
    return HistoryError(f"Cannot write {path}: {error}.")
