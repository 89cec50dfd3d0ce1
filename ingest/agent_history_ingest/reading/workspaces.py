"""How VS Code, and the editors that are made from it, name files and a workspace's folder."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .cells import object_in
from .jsonl import open_utf8
from .reading import Reading
from .tool_text import first_text

__all__ = ["folder_of", "path_of", "small_document"]

_MOST_BYTES = 1 << 20
_SCHEME_AND_HOST = re.compile(r"^[a-z][a-z-]*://[^/]*")
_BEFORE_A_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def small_document(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    with open_utf8(path) as file:
        return object_in(file.read(_MOST_BYTES)) or {}


def path_of(uri: object) -> str | None:
    """The path in a URI, which is text or an object of its parts."""
    path = unquote(_SCHEME_AND_HOST.sub("", uri)) if isinstance(uri, str) else first_text(uri, "path")
    return _BEFORE_A_DRIVE.sub("", path) if path else None


def folder_of(reading: Reading, workspace: str) -> str | None:
    """`workspace` is its folder under `workspaceStorage`, as a path below the source's root with a last slash."""
    return path_of(first_text(small_document(reading.side_file(f"{workspace}workspace.json")), "folder"))
