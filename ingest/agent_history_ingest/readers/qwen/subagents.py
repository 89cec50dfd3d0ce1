"""The file beside a sub-agent's chat, which alone names its model and its parent."""

import json
from pathlib import Path

from msgspec import Struct

from ...reader_api import Reading, first_text, lenient, open_foreign, whole_json

_SQLITE = b"SQLite format 3\0"


class Meta(Struct, rename="camel"):
    model: str | None = None
    parent_agent_id: str | None = None


def _selected(path: Path) -> str:
    whole = whole_json(path)
    model = first_text(whole, "model") or first_text(lenient.at(whole, "persistedCliFlags"), "model")
    return json.dumps({"model": model, "parentAgentId": first_text(whole, "parentAgentId")})


def read(reading: Reading) -> None:
    """It gives no row, and is only archived."""
    list(reading.documents(lambda: [("meta", _selected(reading.path))]))


def meta_of(reading: Reading) -> Meta:
    if not (path := reading.side_file(reading.unit.path.removesuffix(".jsonl") + ".meta.json")):
        return Meta()
    with path.open("rb") as file:
        is_archived = file.read(len(_SQLITE)) == _SQLITE
    if not is_archived:
        return lenient.decode(_selected(path), Meta)
    with open_foreign(path) as db:
        return lenient.decode(db.execute("select text from documents").fetchone()[0], Meta)
