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
def built_in_readers() -> dict[str, Reader]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/__init__.py"))
    kinds = [import_module(f".{name}", __name__).READER for name in folders]
    return {kind.runtime: kind() for kind in kinds}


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


def reader_for(runtime: str) -> Reader:
    if reader := built_in_readers().get(runtime) or all_readers().get(runtime):
        return reader
    raise BadInputError(f"Unknown runtime {runtime!r}. The runtimes are: {', '.join(all_readers())}.")
