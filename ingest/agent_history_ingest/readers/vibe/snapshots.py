"""A session's folder as it stands: its current generation, with the journal applied."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...reader_api import (
    Reading,
    UnreadableError,
    exchanges,
    first_text,
    lenient,
    whole_json,
    whole_text,
)
from .older_files import folders_of

SESSION = "session"
_OF_META = ("title", "title_source", "git_branch", "archived_at")


def _name(value: object) -> str:
    """Of a file. What a session's files say must not lead out of its folder."""
    return Path(value).name.strip(".") if isinstance(value, str) else ""


def documents(reading: Reading) -> Iterator[tuple[str, str]]:
    """What is known of the session, and then each entry. One that cannot be read is empty."""
    folder = reading.path.parent
    generation = folder / "generations" / _name(first_text(whole_json(reading.path), "generation"))
    manifest, snapshot = (
        whole_json(generation / "manifest.json"),
        lenient.at(whole_json(generation / "projection-state.json"), "snapshot"),
    )
    if not (isinstance(manifest, dict) and snapshot):
        raise UnreadableError(
            "its current generation is missing or damaged. If Vibe is writing it, sync again"
        )
    entries, lost = exchanges.listed(snapshot.get("history"), "entries"), []
    for name in map(_name, exchanges.listed(manifest.get("projection_state"), "chunks")):
        if isinstance(chunk := whole_json(folder / "chunks" / f"{name}.json"), list):
            entries += chunk
        else:
            lost.append(f"chunks/{name}.json")
    by_id = _by_id(entries)
    journal = folder / "journal" / _name(lenient.at(manifest, "recovery_journal_segment").get("path"))
    # What follows the last line end is still being written.
    for number, line in enumerate(whole_text(journal).split("\n")[:-1] if journal.is_file() else (), 1):
        if not isinstance(record := lenient.embedded(line.strip() or "{}"), dict):
            lost.append(f"line {number} of journal/{journal.name}")
        for change in exchanges.listed(lenient.at(record, "payload"), "delta"):
            snapshot = _apply(change, by_id) or snapshot
    runtime = whole_json(generation / "runtime-state.json")
    about, source = _described(folder, snapshot, runtime), lenient.at(runtime, "import_provenance", "source")
    # Resuming a session from before 3.0 copies its words into a new one, and leaves its folder.
    if source.get("backend") == "legacy" and (older := first_text(source, "session_id")):
        about |= {"kind": "continued", "parent": older}
        if folders_of(folder.parent.parent, older):
            by_id = {name: entry for name, entry in by_id.items() if not name.startswith("imported-")}
    yield SESSION, json.dumps(about)
    yield from ((name, json.dumps(entry)) for name, entry in by_id.items())
    yield from ((name, "") for name in lost)


def _by_id(entries: list[Any]) -> dict[str, Any]:
    return {first_text(entry, "id") or f"entry {number}": entry for number, entry in enumerate(entries, 1)}


def _apply(change: Any, by_id: dict[str, Any]) -> dict[str, Any]:
    """Returns the snapshot's new envelope, if that is the change. What was removed had still been said."""
    if name := first_text(lenient.at(change, "entry"), "id"):
        by_id[name] = change["entry"]
    by_id.update(_by_id(exchanges.listed(change, "entries")))
    return lenient.at(change, "state") if first_text(change, "op") == "set_envelope" else {}


def _described(folder: Path, snapshot: dict[str, Any], runtime: Any) -> dict[str, Any]:
    """Only named fields, since the runtime's state and the settings in `meta.json` can hold keys."""
    identity, session, meta = (
        lenient.at(runtime, "identity"),
        lenient.at(snapshot, "session"),
        lenient.at(whole_json(folder / "meta.json")),
    )
    # A sub-agent names no model.
    root = meta or whole_json(
        folder.with_name(_name(identity.get("root_session_id")) or folder.name) / "meta.json"
    )
    details = lenient.at(runtime, "session_metadata")
    return {name: meta.get(name) for name in _OF_META} | {
        "kind": identity.get("kind"),
        "parent": identity.get("parent_session_id") or session.get("parentSessionId"),
        "cwd": details.get("cwd") or lenient.at(meta, "environment").get("working_directory"),
        "agent": details.get("agent_name"),
        "model": lenient.at(root, "config").get("model_name"),
        "created_at": session.get("createdAt"),
        "usage": session.get("tokenUsage"),
        "latest_turn": {
            name: lenient.at(snapshot, "latestTurn").get(name) for name in ("id", "status", "error")
        },
    }
