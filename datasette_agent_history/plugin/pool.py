"""Read connections that last only as long as the files behind them.

Datasette keeps a connection on each thread for good, and SQLite goes on reading a file that has been deleted.
"""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datasette.utils import sqlite3

from agent_history_ingest.machine.companions import NOTES
from agent_history_ingest.machine.database import in_todays_schema

from . import compat, served

# An open file keeps its text on the disk after `rm`, and its old log in the way of a new file of that name.
_IDLE_SECONDS = 2


class Connection(sqlite3.Connection):  # type: ignore[misc]
    authorizer: Callable[..., int] | None = None
    """SQLite does not tell which one is set, and whoever sets another needs to know."""
    is_stand_in = False

    def set_authorizer(self, authorizer_callback: Callable[..., int] | None) -> None:
        super().set_authorizer(authorizer_callback)
        self.authorizer = authorizer_callback


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


class Pool:
    """For a history, or for `_memory`, which under --crossdb has every history attached."""

    def __init__(self, datasette: Any, db: Any) -> None:
        self._datasette, self._db = datasette, db
        self._lock = threading.Lock()
        self._idle: list[Connection] = []
        self._stamps: list[object] = []
        self._is_readable = True
        self._used_at = 0.0
        self._timer: threading.Timer | None = None

    def refresh(self) -> list[object]:
        """Let go of files that have changed. Returns what tells the present ones from any others."""
        db = self._db
        paths = (
            [each.path for each in served.every_history(self._datasette)] if db.is_memory else [Path(db.path)]
        )
        with self._lock:
            stamps = [_stamp(path) for history in paths for path in (history, NOTES.beside(history))]
            # A file that a sync is filling changes only in its log.
            if stamps != self._stamps or not self._is_readable:
                self._close_idle()
                if not db.is_memory:
                    self._is_readable = served.look_again(db).is_readable
                    compat.forget_file(db, was_seen=bool(self._stamps), exists=bool(stamps[0]))
                self._stamps = stamps
            return self._stamps

    async def execute(self, function: Callable[[Any], Any]) -> Any:
        if (executor := self._datasette.executor) is None:
            return self._run(function)
        in_context = contextvars.copy_context().run
        return await asyncio.get_running_loop().run_in_executor(executor, in_context, self._run, function)

    def _run(self, function: Callable[[Any], Any]) -> Any:
        stamps = self.refresh()
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        connection = idle or self._connect()
        try:
            return function(connection)
        finally:
            with self._lock:
                if stamps is self._stamps:
                    self._idle.append(connection)
                    self._used_at = time.monotonic()
                    self._close_later()
                else:
                    connection.close()

    def _connect(self) -> Connection:
        """Datasette asks each database for its schema in any request, so an empty one stands in for a lost file."""
        db, uri = self._db, ":memory:"
        if not db.is_memory and self._is_readable:
            mode = f"mode=ro{'&nolock=1' * self._datasette.nolock}" if db.is_mutable else "immutable=1"
            path = Path(db.path)
            if db.name in served.histories(self._datasette):
                path = in_todays_schema(path)
            uri = f"{path.absolute().as_uri()}?{mode}"
        connection: Connection = sqlite3.connect(uri, uri=True, check_same_thread=False, factory=Connection)
        connection.is_stand_in = not self._is_readable
        compat.prepare_connection(self._datasette, db, connection)
        return connection

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _close_later(self) -> None:
        if self._timer is None and self._datasette.executor is not None:
            self._timer = threading.Timer(
                self._used_at + _IDLE_SECONDS - time.monotonic(), self._close_if_unused
            )
            self._timer.daemon = True
            self._timer.start()

    def _close_if_unused(self) -> None:
        with self._lock:
            self._timer = None
            if time.monotonic() < self._used_at + _IDLE_SECONDS:
                self._close_later()
            else:
                self._close_idle()
