"""The editor's workspaces, which say in which folder a chat took place."""

import msgspec
from msgspec import Struct

from ...reader_api import Reading, Record, Sighting, lenient, object_in, workspaces


class _Listed(Struct, rename="camel"):
    composer_id: str | None = None


class _Chats(Struct, rename="camel"):
    all_composers: list[_Listed] = []


def read_folder(reading: Reading) -> None:
    """It is read as a side file of the stores."""
    reading.coverage.lines = 1


def _chats(row: Record) -> _Chats:
    return lenient.coerce(object_in(row["value"]) or {}, _Chats)


def _trim(row: Record) -> Record:
    return row | {"value": msgspec.json.encode(_chats(row)).decode()}


def read_chats(reading: Reading) -> None:
    cwd = workspaces.folder_of(reading, reading.unit.path.removesuffix("state.vscdb"))
    with reading.database() as db:
        # The table's other keys include login tokens.
        where = "where key = 'composer.composerData'"
        for row in db.select("ItemTable", "key value", rest=where, key="value", trim=_trim):
            chats = _chats(row).all_composers
            reading.emit(Sighting(chat.composer_id, cwd=cwd) for chat in chats if chat.composer_id)
    reading.coverage.lines = 1
