"""One writer at a time. The system releases the lock when its holder dies, so it is never stale."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..model import times
from ..model.errors import LockedError
from . import locations

WAIT_SECONDS = 3.0


@contextmanager
def write_lock(database: Path, doing: str, wait: float = WAIT_SECONDS) -> Iterator[None]:
    import filelock

    database = database.resolve()
    lock = filelock.FileLock(f"{database}-lock", mode=0o600)
    # A file of its own, because Windows lets nobody read a locked one.
    holder = Path(f"{database}-writer")
    try:
        lock.acquire(timeout=wait)
    except filelock.Timeout:
        who = "another process"
        with suppress(OSError):
            who = holder.read_text("utf-8", "replace") or who
        raise LockedError(f"{database} is being written by {who}. Try again when it has finished.") from None
    try:
        locations.make_private_file(holder)
        holder.write_text(f"process {os.getpid()} ({doing}, since {times.now()})", "utf-8")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()
