"""Reading another program's SQLite file without leaving a trace beside it, and only the columns named."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..machine.scratch import scratch_folder

Record = dict[str, Any]
Keep = Callable[[str, str, Record], None]

_HEADER_BYTES = 100
_PATIENCE_SECONDS = 5.0


@contextmanager
def open_foreign(path: Path) -> Iterator[sqlite3.Connection]:
    """The database as of its last commit."""
    path = path.resolve()  # SQLite keeps its own files beside the file that a link leads to.
    log, index, journal = (Path(f"{path}{suffix}") for suffix in ("-wal", "-shm", "-journal"))
    with ExitStack() as stack:
        if log.exists() and index.exists():
            db = _connect(path, "mode=ro&readonly_shm=1")
        elif log.exists() or _state_of(journal):
            # SQLite writes when it indexes a log or undoes a half-made change, so let it do that to a copy.
            copy = stack.enter_context(scratch_folder()) / "copy"
            _copy_at_rest(path, copy)
            db = _connect(copy, "mode=rw")
        elif _uses_a_log(path):
            db = _connect(path, "immutable=1")
        else:
            db = _snapshot(path)
        stack.enter_context(closing(db))
        db.text_factory = lambda raw: raw.decode("utf-8", "replace")
        db.execute("begin")
        yield db


def _connect(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, isolation_level=None)


def _state_of(path: Path) -> tuple[int, int, bytes] | None:
    """None if it is empty or missing. The header tells apart two changes within one tick of the clock."""
    try:
        with path.open("rb", buffering=0) as file:
            status, header = os.fstat(file.fileno()), file.read(_HEADER_BYTES)
    except FileNotFoundError:
        return None
    return (status.st_size, status.st_mtime_ns, header) if header else None


def _uses_a_log(path: Path) -> bool:
    state = _state_of(path)
    return state is not None and state[2][18:20] == b"\2\2"


def _copy_at_rest(path: Path, copy: Path) -> None:
    """A database and its journal fit each other only if neither changed while they were copied."""
    pairs = [(Path(f"{path}{suffix}"), Path(f"{copy}{suffix}")) for suffix in ("", "-wal", "-journal")]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        before = [_state_of(original) for original, _ in pairs]
        for original, target in pairs:
            target.unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.copyfile(original, target)
        if before == [_state_of(original) for original, _ in pairs]:
            return
    raise sqlite3.OperationalError("its owner did not stop writing to it for long enough to be read")


def _snapshot(path: Path) -> sqlite3.Connection:
    """Without a log, only a lock keeps a writer's pages out, and it holds up the writer. So hold it only to copy."""
    with closing(_connect(path, "mode=ro")) as original:
        original.execute("begin")
        original.execute("pragma schema_version")  # Takes the lock. `backup` would wait for it without end.
        original.backup(copy := sqlite3.connect("", isolation_level=None))
    return copy


class ForeignDatabase:
    """What `select` yields is all that the archive keeps.

    A rebuild runs the reader on a database that has only those tables, columns and rows. So every column that
    any SQL names must be among those selected, and a table that gave no row is missing there.
    """

    def __init__(self, db: sqlite3.Connection, keep: Keep, is_mirror: bool = False) -> None:
        self._db, self._keep, self._is_mirror = db, keep, is_mirror

    def columns(self, table: str) -> set[str]:
        """Empty if there is no such table."""
        return {name for (name,) in self._db.execute("select name from pragma_table_info(?)", [table])}

    def select(
        self,
        table: str,
        required: str,
        optional: str = "",
        rest: str = "",
        parameters: Sequence[object] = (),
        key: str = "",
        trim: Callable[[Record], Record | None] | None = None,
    ) -> Iterator[Record]:
        """Rows with the named columns; a missing optional one is None.

        `key` names the columns that identify a row (default: the first). `trim` takes out of a row, before it is
        kept, what must not be; it gets its own results again in a rebuild.
        """
        present = self.columns(table)
        if self._is_mirror and not present:
            return
        if missing := [
            name for name in required.split() if name not in present and not (present and name == "rowid")
        ]:
            what = f"has no column {', '.join(missing)}" if present else "is missing"
            raise sqlite3.DatabaseError(f"its schema has changed: table {table} {what}")
        names = [
            name for name in (*required.split(), *optional.split()) if name in present or name == "rowid"
        ]
        absent = dict.fromkeys(name for name in optional.split() if name not in names)
        chosen = ", ".join(f'"{name}"' for name in names)
        for row in self._db.execute(f'select {chosen} from "{table}" {rest}', parameters):
            whole = dict(zip(names, row, strict=True))
            if (record := trim(whole) if trim else whole) is not None:
                self._keep(table, repr([record[name] for name in key.split() or names[:1]]), record)
                yield record | absent

    def peek(self, table: str, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """For finding what has changed in a table. It keeps nothing, so only a `trim` may get content this way."""
        if self._is_mirror and not self.columns(table):
            return []
        return self._db.execute(sql, parameters).fetchall()
