"""One folder per runtime, and the register of them all. Readers parse; they never write.

A folder here registers by naming its class `READER`. Another package does so through an entry point.
"""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from ..model.errors import BadInputError
from ..reading.discovery import Folder, Unit
from ..reading.reader import Reader

__all__ = ["Folder", "Reader", "Unit", "all_readers", "reader_for"]

ENTRY_POINT = "agent_history.readers"
_FLAG = re.compile(r"[a-z][a-z0-9-]*")


@cache
def _folders() -> list[str]:
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/__init__.py"))


@cache
def _built_in(folder: str) -> Reader:
    reader: Reader = import_module(f".{folder}", __name__).READER()
    return reader


@cache
def built_in_readers() -> dict[str, Reader]:
    return {reader.runtime: reader for reader in map(_built_in, _folders())}


@cache
def all_readers() -> dict[str, Reader]:
    readers = dict(built_in_readers())
    if not _may_have_entry_points():
        return readers
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT):
        try:
            reader = entry.load()()
            if (
                not isinstance(reader, Reader)
                or not _FLAG.fullmatch(reader.runtime)
                or reader.runtime in readers
            ):
                raise TypeError("it must be a Reader with a lower-case runtime name of its own")
        except Exception as error:
            # Someone else's broken package must not stop the other sources.
            print(f"Warning: the reader {entry.value} was not loaded: {error}.", file=sys.stderr)
        else:
            readers[reader.runtime] = reader
    return readers


def _may_have_entry_points() -> bool:
    """A quick look, since importlib.metadata would take a fifth of a sync with nothing to do."""
    for folder in sys.path:
        if os.path.isfile(folder):  # noqa: PTH113 - a zip, which only importlib can look into
            return True
        with suppress(OSError):
            for name in os.listdir(folder or "."):  # noqa: PTH208
                if name.endswith("-info"):
                    with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as file:  # noqa: PTH123
                        if ENTRY_POINT.encode() in file.read():
                            return True
    return False


def known_reader(runtime: str) -> Reader | None:
    """A built-in one is loaded alone, since a question would wait for the others."""
    folder = runtime.replace("-", "_")
    if _FLAG.fullmatch(runtime) and folder in _folders():
        return _built_in(folder)
    return all_readers().get(runtime)


def reader_for(runtime: str) -> Reader:
    if reader := known_reader(runtime):
        return reader
    raise BadInputError(f"Unknown runtime {runtime!r}. The runtimes are: {', '.join(all_readers())}.")
