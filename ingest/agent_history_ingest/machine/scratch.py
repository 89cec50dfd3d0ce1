"""Temporary folders that do not outlast a kill for long. They hold people's text."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import locations

_PREFIX = ".agent-history-"


def _register() -> Path:
    """One note for each scratch folder, saying where it is, and a lock that its process holds."""
    return locations.data_folder() / "scratch"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default among the system's temporary files."""
    import tempfile

    clear_abandoned()
    folder = (parent or Path(tempfile.gettempdir())).absolute() / f"{_PREFIX}{os.urandom(6).hex()}"
    with ExitStack() as stack:
        with suppress(OSError):  # A read-only home is no reason to refuse the work.
            locations.make_private_folder(_register())
            note = stack.enter_context(_holding(_register() / folder.name))
            note.write_bytes(os.fsencode(folder))
        locations.make_private_folder(folder)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def _holding(note: Path) -> Iterator[Path]:
    import filelock

    lock = note.with_name(f"{note.name}.lock")
    with filelock.FileLock(lock, timeout=0, mode=0o600, thread_local=False):
        try:
            yield note
        finally:
            note.unlink(missing_ok=True)
            with suppress(OSError):  # Windows deletes no open file, and filelock does it there.
                lock.unlink()


def clear_abandoned() -> None:
    """Delete the scratch folders of processes that have died."""
    for note in _register().glob(f"{_PREFIX}{'?' * 12}"):
        with suppress(OSError), _holding(note):
            if (folder := Path(os.fsdecode(note.read_bytes()))).name == note.name:
                shutil.rmtree(folder, ignore_errors=True)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file that the person named. If that fails, what was there stays."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device.
        return
    path = path.resolve()
    with scratch_folder(path.parent) as folder:
        locations.write_private_file(new := folder / "new", content)
        if path.exists():
            path.open("ab").close()  # A read-only file is refused, as by any program.
            shutil.copymode(path, new)
        new.replace(path)
