"""What OpenCode keeps in its `data` columns. Both generations of tables are brought to one shape, `Entry`."""

import json
from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer, Record, lenient


class Session(Struct):
    id: str = ""
    parent_id: str | None = None
    fork_session_id: str | None = None
    directory: str | None = None
    title: str | None = None
    version: str | None = None
    agent: str | None = None
    time_created: Integer | None = None
    time_archived: Integer | None = None


class Cache(Struct):
    read: Count = 0
    write: Count = 0


class Tokens(Struct):
    """The five numbers do not overlap."""

    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: Cache = field(default_factory=Cache)

    @property
    def all_input(self) -> int:
        return self.input + self.cache.read + self.cache.write

    @property
    def all_output(self) -> int:
        return self.output + self.reasoning


class Times(Struct):
    created: Integer | None = None
    ran: Integer | None = None
    completed: Integer | None = None
    start: Integer | None = None
    end: Integer | None = None


class Failure(Struct):
    type: str | None = None
    message: str | None = None
    status: Integer | None = None


class Model(Struct):
    id: str | None = None
    variant: str | None = None
    provider: str | None = field(default=None, name="providerID")


class Attachment(Struct):
    name: str | None = None
    mime: str = ""
    data: str = ""


class Output(Struct):
    text: str | None = None
    mime: str = ""
    uri: str = ""
    url: str = ""


class ToolState(Struct):
    status: str = ""
    input: Any = None
    output: str | None = None
    content: list[Output] = []
    attachments: list[Output] = []
    error: Failure | str | None = None
    metadata: dict[str, Any] = {}
    structured: dict[str, Any] = {}
    time: Times = field(default_factory=Times)


class Part(Struct):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    name: str | None = None
    tool: str | None = None
    state: ToolState = field(default_factory=ToolState)
    time: Times = field(default_factory=Times)
    auto: bool = False
    prompt: str = ""
    filename: str | None = None
    mime: str = ""
    url: str = ""
    error: Failure | None = None


class Entry(Struct):
    """One message. `id`, `type` and `created` are filled in from its row."""

    id: str = field(default="", name="row id")
    type: str = field(default="", name="row type")
    created: Integer | None = field(default=None, name="row time")
    role: str = ""
    text: str = ""
    files: list[Attachment] = []
    content: list[Part] = []
    model: Model = field(default_factory=Model)
    model_id: str | None = field(default=None, name="modelID")
    provider: str | None = field(default=None, name="providerID")
    variant: str | None = None
    tokens: Tokens | None = None
    time: Times = field(default_factory=Times)
    finish: str | None = None
    error: Failure | None = None
    outcome: str | None = None
    reason: str | None = None
    summary: str | bool | None = None
    command: str | None = None
    output: Any = None


def as_text(row: Record) -> Record:
    return {
        name: value.decode("utf-8", "replace") if isinstance(value, bytes) else value
        for name, value in row.items()
    }


def without_http_details(row: Record) -> Record:
    """A failed request is stored with the provider's headers and body, which can hold cookies and keys."""
    row = as_text(row)
    data = row["data"]
    if not isinstance(data, str) or '"error"' not in data:
        return row
    value = lenient.embedded(data)
    if not isinstance(value, dict):
        return row | {"data": data.partition('"error"')[0]}
    holders = [each for each in (value, value.get("retry")) if isinstance(each, dict) and "error" in each]
    for holder in holders:
        holder["error"] = _failure(holder["error"])
    return row | {"data": json.dumps(value, ensure_ascii=False)} if holders else row


def _failure(error: object) -> dict[str, object] | None:
    if not isinstance(error, dict):
        return {"message": error} if isinstance(error, str) else None
    details = error["data"] if isinstance(error.get("data"), dict) else error
    return {
        "type": error.get("name") or error.get("type"),
        "message": details.get("message"),
        "status": details.get("statusCode") or details.get("status"),
    }


def with_parts(entry: Entry, parts: list[Part]) -> Entry:
    """A 1.x message, whose words are all in its parts."""
    entry.content = parts
    if entry.type == "user":
        typed = (part.text or part.prompt for part in parts if not part.synthetic and not part.ignored)
        entry.text = "\n\n".join(filter(None, typed))
        entry.files = [
            Attachment(part.filename, part.mime, part.url) for part in parts if part.type == "file"
        ]
        if marker := next((part for part in parts if part.type == "compaction"), None):
            entry.type, entry.reason = "compaction", "auto" if marker.auto else "manual"
    return entry
