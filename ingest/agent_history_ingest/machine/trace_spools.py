"""The files in which Agents SDK traces wait for a sync: one trace or span on each line."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import companions, locations

__all__ = ["of_database", "of_this_user", "remove_threads"]

_FILE = "traces.jsonl"
_WAIT_SECONDS = 30
_RETRY_BYTES = 2 * 1024**2


def of_this_user() -> Path:
    return locations.data_folder() / "agents-sdk"


def of_database(database: Path) -> Path:
    return companions.TRACES.beside(database.resolve())


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    import filelock

    locations.make_private_folder(folder)
    with filelock.FileLock(folder / ".lock", timeout=_WAIT_SECONDS, mode=0o600):
        yield folder / _FILE


def append(folder: Path, lines: Sequence[bytes], durable: bool = True) -> int:
    """Add the lines that are not among the latest already, and return how many those were."""
    with _locked(folder) as path:
        locations.make_private_file(path)
        with path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - sum(map(len, lines)) - len(lines) - _RETRY_BYTES, 0))
            tail = file.read()
            known = set(tail.split(b"\n"))
            new = [line for line in dict.fromkeys(lines) if line not in known]
            # A writer that was killed may have left half a line.
            mending = b"\n" if tail and not tail.endswith(b"\n") else b""
            file.write(mending + b"".join(line + b"\n" for line in new))
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if durable and not size:
            locations.flush(folder)
            locations.flush(folder.parent)
    return len(new)


def _item(line: bytes) -> dict[str, Any] | None:
    try:
        item = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return item if isinstance(item, dict) else None


def remove_threads(folder: Path, thread_ids: Collection[str]) -> None:
    if not (folder / _FILE).exists():
        return
    with _locked(folder) as path, path.open("rb") as file:
        traces, is_affected = set(thread_ids), False
        for item in filter(None, map(_item, file)):
            if str(item.get("group_id")) in thread_ids:
                traces.add(str(item.get("id")))
            is_affected |= not traces.isdisjoint((str(item.get("id")), str(item.get("trace_id"))))
        if not is_affected:
            return
        file.seek(0)
        partial = folder / ".cleaned"
        locations.make_private_file(partial)
        with partial.open("wb") as cleaned:
            cleaned.writelines(_without(line, traces) for line in file)
            cleaned.flush()
            os.fsync(cleaned.fileno())
        file.close()  # Windows replaces no open file.
        partial.replace(path)
        locations.flush(folder)


def _without(line: bytes, traces: set[str]) -> bytes:
    item = _item(line)
    # A torn line cannot be shown to be another thread's.
    if item is None or str(item.get("trace_id")) in traces:
        return b""
    if str(item.get("id")) in traces:
        # The ids stay, so that a span which is still on its way is known as the forgotten thread's.
        return json.dumps({name: item.get(name) for name in ("object", "id", "group_id")}).encode() + b"\n"
    return line
