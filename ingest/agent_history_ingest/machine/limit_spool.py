"""The file in which the limits that a status line was shown wait for a sync: one sample on each line.

Nothing here takes a lock, since a status line may not wait. A race can cost a sample, and another soon follows.
"""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ..model import times
from . import companions, locations

__all__ = ["FILE", "of_database", "remove_threads"]

FILE = "status-line.jsonl"
MOST_BYTES = 8 * 1024**2
_TAIL_BYTES = 64 * 1024


def of_database(database: Path) -> Path:
    return companions.LIMITS.beside(database.resolve())


def keep(folder: Path, session_id: str, limits: Mapping[str, object], api_ms: float | None) -> None:
    """`api_ms` grows with each response. An idle session is shown its last figures again, which are no news."""
    path, now = folder / FILE, times.now()
    locations.make_private_file(path)
    with path.open("a+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - _TAIL_BYTES, 0))
        tail = file.read()
        if (start := tail.rfind(_opening(session_id))) < 0 and size > _TAIL_BYTES:
            file.seek(max(size - MOST_BYTES, 0))
            start = (tail := file.read()).rfind(_opening(session_id))
        with suppress(ValueError, KeyError, TypeError):
            last = json.loads(tail[start:].partition(b"\n")[0]) if start >= 0 else {}
            if (last["rate_limits"], last["api_ms"]) == (limits, api_ms):
                return
        sample = {"session_id": session_id, "timestamp": now, "api_ms": api_ms, "rate_limits": limits}
        # A writer that was killed may have left half a line.
        mending = b"\n" if tail and not tail.endswith(b"\n") else b""
        file.write(mending + json.dumps(sample).encode() + b"\n")
    if size > MOST_BYTES:
        newer = path.read_bytes()[-MOST_BYTES // 2 :].partition(b"\n")[2]
        locations.write_private_file(path, newer, durable=False)


def _opening(session_id: str) -> bytes:
    return json.dumps({"session_id": session_id}).encode().removesuffix(b"}")


def remove_threads(folder: Path, thread_ids: Collection[str]) -> None:
    if not (path := folder / FILE).exists():
        return
    lines, named = (
        path.read_bytes().splitlines(keepends=True),
        [json.dumps(each).encode() for each in thread_ids],
    )
    kept = [line for line in lines if not any(thread_id in line for thread_id in named)]
    if kept != lines:
        locations.write_private_file(path, b"".join(kept))
