"""The file that `opencode export` writes, or in 2.x `opencode session export`: one session, with its messages."""

import json
from collections.abc import Iterator
from pathlib import Path

from ...reader_api import Reading, UnreadableError, first_text, lenient, whole_text
from .json_store import described, read_documents
from .records import without_http_details


def read(reading: Reading) -> None:
    read_documents(reading, reading.documents(lambda: _documents(reading.path)))


def _documents(path: Path) -> Iterator[tuple[str, str]]:
    """As the JSON store would hold them."""
    # Some releases print a line of progress first.
    whole = lenient.embedded("".join(whole_text(path).partition("{")[1:]))
    if not isinstance(whole, dict):
        raise UnreadableError("it is not whole JSON. Export the session again, straight into a file")
    if not first_text(whole.get("info"), "id") or not isinstance(whole.get("messages"), list):
        raise UnreadableError("it is no export of a session, which has `info` and `messages`")
    yield "session", described(whole["info"])
    for number, message in enumerate(whole["messages"]):
        is_split = isinstance(message, dict) and "info" in message
        entry = message["info"] if is_split else message
        name = (first_text(entry, "id") or f"message-{number}").replace("/", "-")
        parts = message["parts"] if is_split and isinstance(message.get("parts"), list) else []
        for key, value in [(name, entry), *((f"{name}/{n:06}", part) for n, part in enumerate(parts))]:
            yield key, str(without_http_details({"data": json.dumps(value)})["data"])
