"""Recognising a history database, and opening one to read."""

import atexit
import sqlite3
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from ..model.errors import DamagedDatabaseError, HistoryError
from .companions import ARCHIVE, with_journals
from .migrating import migrate, migrations_in
from .sqlite_support import require_sqlite

APPLICATION_ID = 0x41484442  # "AHDB"
MIGRATIONS = migrations_in(Path(__file__).parents[1] / "store" / "sql")
SCHEMA_VERSION = len(MIGRATIONS)
COPIED = "copied-context"
DEMO_HOST = "demo"
_copies: dict[Path, tuple[object, Path, ExitStack]] = {}
_copying = threading.Lock()


def is_history(db: sqlite3.Connection) -> bool:
    return bool(db.execute("pragma application_id").fetchone()[0] == APPLICATION_ID)


def schema_version(db: sqlite3.Connection, path: Path) -> int:
    """The file's schema version, 0 if it is empty. Refuses what this release must leave alone."""
    try:
        if not is_history(db):
            if db.execute("select 1 from sqlite_master where name not like '%sqlite_migrations%'").fetchone():
                raise HistoryError(f"{path} is another program's database. Choose another file with --db.")
            return 0
        version: int = db.execute("pragma user_version").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if is_damage(error) and looks_like_a_history(path):
            raise DamagedDatabaseError(path, str(error)) from error
        raise HistoryError(f"{path} cannot be opened as a history database: {error}.") from error
    if version > SCHEMA_VERSION:
        raise HistoryError(
            f"{path} was written by a newer release (schema {version}; this one knows {SCHEMA_VERSION}). "
            "Upgrade datasette-agent-history."
        )
    return version


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def looks_like_a_history(path: Path) -> bool:
    """For a file that SQLite cannot read."""
    with path.open("rb") as file:
        header = file.read(72)
    return header[68:] == APPLICATION_ID.to_bytes(4) or ARCHIVE.beside(path).is_dir()


def connect_read_only(path: Path, wait: float = 5.0) -> sqlite3.Connection:
    uri = path.absolute().as_uri()
    try:
        db = sqlite3.connect(f"{uri}?mode=ro", timeout=wait, uri=True, check_same_thread=False)
    except sqlite3.Error as error:
        raise HistoryError(f"Cannot open {path}: {error}.") from None
    try:
        db.execute("pragma schema_version")
    except sqlite3.OperationalError as error:
        # A WAL database in a read-only folder cannot be given its -shm file; with no -wal it needs none.
        if error.sqlite_errorname != "SQLITE_BUSY" and not path.with_name(path.name + "-wal").exists():
            db.close()
            return sqlite3.connect(f"{uri}?immutable=1", uri=True, check_same_thread=False)
    except sqlite3.DatabaseError:
        pass  # schema_version() says what is wrong.
    return db


def open_to_read(path: Path) -> sqlite3.Connection:
    """A connection that can neither change nor migrate the file, with rows that have names."""
    require_sqlite()
    if not path.is_file():
        remedy = "Run `agent-history sync` first, or pass --db."
        if Path(path.name).is_file():
            remedy = f"This folder has a {path.name}: name it with --db, or in AGENT_HISTORY_DB."
        raise HistoryError(f"There is no history at {path}. {remedy}")
    db = connect_read_only(path)
    try:
        if not (version := schema_version(db, path)):
            raise HistoryError(f"{path} is empty. Run `agent-history sync` on it.")
    except HistoryError:
        db.close()
        raise
    if version < SCHEMA_VERSION:
        db.close()
        db = connect_read_only(in_todays_schema(path))
    db.row_factory = sqlite3.Row
    return db


def in_todays_schema(path: Path) -> Path:
    """The file itself, or a migrated copy of one from an earlier release. The copy goes with this process.

    Only a writer migrates a file in place, and a published copy never has one.
    """
    with closing(connect_read_only(path)) as db:
        if not 0 < schema_version(db, path) < SCHEMA_VERSION:
            with _copying:
                if outdated := _copies.pop(path.absolute(), None):
                    outdated[2].close()
            return path
        from .scratch import scratch_folder

        # Opening a database makes an empty log beside it, which changes nothing.
        files = [each.stat() for each in with_journals(path)[::2] if each.exists() and each.stat().st_size]
        state = [(each.st_ino, each.st_size, each.st_mtime_ns) for each in files]
        with _copying:
            if (known := _copies.get(path.absolute())) and known[0] == state:
                return known[1]
            if known:
                known[2].close()
            atexit.register((lifetime := ExitStack()).close)
            copy = lifetime.enter_context(scratch_folder()) / path.name
            try:
                with closing(sqlite3.connect(copy, isolation_level=None)) as migrated:
                    db.backup(migrated)
                    migrated.execute("pragma journal_mode = memory")
                    migrate(migrated, "agent-history", APPLICATION_ID, MIGRATIONS)
            except sqlite3.OperationalError as error:
                raise HistoryError(
                    f"{path} is from an earlier release, and no copy to read could be made in {copy.parent}: {error}."
                ) from None
            _copies[path.absolute()] = state, copy, lifetime
    return copy


def file_behind(db: sqlite3.Connection) -> Path:
    """The person's own file, even if the connection reads a migrated copy of it."""
    opened = Path(db.execute("select file from pragma_database_list where name = 'main'").fetchone()[0])
    return next((path for path, (_, copy, _) in _copies.items() if copy.resolve() == opened), opened)


def setting(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("select value from settings where key = ?", [key]).fetchone()
    return row[0] if row else None


def is_demo(db: sqlite3.Connection) -> bool:
    """Whether all that it holds was invented."""
    return bool(db.execute("select min(host_id is ?) from provenance", [DEMO_HOST]).fetchone()[0])


def is_published(db: sqlite3.Connection) -> bool:
    return setting(db, "published_level") is not None
