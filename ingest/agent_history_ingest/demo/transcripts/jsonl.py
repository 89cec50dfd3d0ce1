"""Lines on their way to disk."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Line = dict[str, Any]

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode(lines: Iterable[Line]) -> bytes:
    return "".join(f"{compact_json(line)}\n" for line in lines).encode()


def save(path: Path, lines: Iterable[Line]) -> None:
    """Write a file, unless it is already right: an idle transcript keeps its modification time."""
    content = encode(lines)
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
