"""The store of releases before 1.2: a JSON file for each session, message and part."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...reader_api import Claim, Reading, Revisits, first_text, lenient, whole_json, whole_text
from .conversation import rows_of
from .records import Entry, Part, Session, with_parts, without_http_details

# A session's file also holds the address and the secret of its shared page.
_OF_A_SESSION = ("id", "parentID", "directory", "location", "title", "version", "time", "agent", "fork")


def described(session: object) -> str:
    return (
        json.dumps({name: session.get(name) for name in _OF_A_SESSION}) if isinstance(session, dict) else ""
    )


def _files(session: Path) -> Iterator[tuple[str, str]]:
    storage = session.parents[2]
    yield "session", described(whole_json(session))
    for message in sorted((storage / "message" / session.stem).glob("[!.]*.json")):
        for path in (message, *sorted((storage / "part" / message.stem).glob("[!.]*.json"))):
            key = message.stem if path is message else f"{message.stem}/{path.stem}"
            yield key, str(without_http_details({"data": whole_text(path)})["data"])


def read(reading: Reading) -> None:
    read_documents(reading, reading.documents(lambda: _files(reading.path)), Path(reading.unit.path).stem)


def read_documents(reading: Reading, found: Iterable[tuple[str, str]], session_id: str = "") -> None:
    """A key is `session`, a message's id, or that and a part's after a slash."""
    documents, entries, parts = sorted(found), [], defaultdict(list)
    about = lenient.embedded(dict(documents).get("session", ""))
    session = _session(about if isinstance(about, dict) else {}, session_id)
    revisits = Revisits(reading)
    if visit := revisits.begin(session.id, documents):
        for key, text in documents:
            visit.lines += 1
            if not isinstance(value := lenient.embedded(text), dict):
                visit.problems.append(f"{key}: not a readable JSON object")
            elif "/" in key:
                parts[key.partition("/")[0]].append(lenient.coerce(value, Part))
            elif key != "session":
                entry = lenient.coerce(value, Entry)
                entry.id, entry.created = key, entry.time.created
                entry.type = entry.role or first_text(value, "type") or ""
                entries.append(entry)
        entries.sort(key=lambda entry: entry.created or 0)
        entries = [with_parts(each, parts[each.id]) if each.role else each for each in entries]
        reading.emit(rows_of(session, entries, _claims(session), visit))
    revisits.finish()


def _session(about: dict[str, Any], session_id: str) -> Session:
    when = about["time"] if isinstance(about.get("time"), dict) else {}
    named = {f"time_{name}": when.get(name) for name in ("created", "archived")} | {
        "id": session_id or first_text(about, "id"),
        "parent_id": first_text(about, "parentID"),
        "fork_session_id": first_text(about.get("fork"), "sessionID"),
        "directory": first_text(about, "directory") or first_text(about.get("location"), "directory"),
    }
    return lenient.coerce(about | named, Session)


def _claims(session: Session) -> Iterator[Claim]:
    if session.fork_session_id:
        yield Claim(session.id, session.fork_session_id, "fork", "fork")
    elif session.parent_id:
        yield Claim(session.id, session.parent_id, "subagent", "parentID")
