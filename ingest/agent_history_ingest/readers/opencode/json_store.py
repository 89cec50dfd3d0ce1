"""The store of releases before 1.2: a JSON file for each session, message and part."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...reader_api import Claim, Reading, Revisits, first_text, lenient, limits, open_utf8
from .conversation import rows_of
from .records import Entry, Part, Session, with_parts, without_http_details

# A session's file also holds the address and the secret of its shared page.
_OF_A_SESSION = ("parentID", "directory", "title", "version", "time")


def _text_of(path: Path) -> str:
    with open_utf8(path) as file:
        return file.read(limits.LINE_BYTES).decode("utf-8-sig", "replace")


def _files(session: Path) -> Iterator[tuple[str, str]]:
    storage, described = session.parents[2], lenient.embedded(_text_of(session))
    is_sound = isinstance(described, dict)
    yield "session", json.dumps({name: described.get(name) for name in _OF_A_SESSION}) if is_sound else ""
    for message in sorted((storage / "message" / session.stem).glob("[!.]*.json")):
        for path in (message, *sorted((storage / "part" / message.stem).glob("[!.]*.json"))):
            key = message.stem if path is message else f"{message.stem}/{path.stem}"
            yield key, str(without_http_details({"data": _text_of(path)})["data"])


def read(reading: Reading) -> None:
    session, entries, parts = Session(Path(reading.unit.path).stem), [], defaultdict(list)
    documents = sorted(reading.documents(lambda: _files(reading.path)))
    revisits = Revisits(reading)
    if visit := revisits.begin(session.id, documents):
        for key, text in documents:
            visit.lines += 1
            if not isinstance(value := lenient.embedded(text), dict):
                visit.problems.append(f"{key}: not a readable JSON object")
            elif "/" in key:
                parts[key.partition("/")[0]].append(lenient.coerce(value, Part))
            elif key == "session":
                when = value["time"] if isinstance(value["time"], dict) else {}
                named = {f"time_{name}": when.get(name) for name in ("created", "archived")}
                named |= {"id": session.id, "parent_id": first_text(value, "parentID")}
                session = lenient.coerce(value | named, Session)
            else:
                entry = lenient.coerce(value, Entry)
                entry.id, entry.type, entry.created = key, entry.role, entry.time.created
                entries.append(entry)
        entries = [with_parts(each, parts[each.id]) for each in sorted(entries, key=lambda e: e.created or 0)]
        claims = [Claim(session.id, session.parent_id, "subagent", "parentID")] if session.parent_id else []
        reading.emit(rows_of(session, entries, claims, visit))
    revisits.finish()
