"""The editor's workspaces, which say in which folder a chat took place."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from ...reader_api import Reading, Record, Sighting, first_text, lenient, object_in, open_utf8

_MOST_BYTES = 1 << 20
_URI = re.compile(r"[a-z][a-z-]*://[^/]*(?:/(?=[A-Za-z]:))?")


class _Listed(Struct, rename="camel"):
    composer_id: str | None = None


class _Chats(Struct, rename="camel"):
    all_composers: list[_Listed] = []


def small_document(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    with open_utf8(path) as file:
        return object_in(file.read(_MOST_BYTES)) or {}


def folder_of(reading: Reading, workspace: str) -> str | None:
    """`workspace` is its folder under `workspaceStorage`, as a path below the source's root."""
    uri = first_text(small_document(reading.side_file(f"{workspace}workspace.json")), "folder")
    return _URI.sub("", unquote(uri), 1) if uri else None


def read_folder(reading: Reading) -> None:
    """It is read as a side file of the stores."""
    reading.coverage.lines = 1


def _chats(row: Record) -> _Chats:
    return lenient.coerce(object_in(row["value"]) or {}, _Chats)


def _trim(row: Record) -> Record:
    return row | {"value": msgspec.json.encode(_chats(row)).decode()}


def read_chats(reading: Reading) -> None:
    cwd = folder_of(reading, reading.unit.path.removesuffix("state.vscdb"))
    with reading.database() as db:
        # The table's other keys include login tokens.
        where = "where key = 'composer.composerData'"
        for row in db.select("ItemTable", "key value", rest=where, key="value", trim=_trim):
            chats = _chats(row).all_composers
            reading.emit(Sighting(chat.composer_id, cwd=cwd) for chat in chats if chat.composer_id)
    reading.coverage.lines = 1
