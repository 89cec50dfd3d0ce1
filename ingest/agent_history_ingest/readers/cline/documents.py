"""A command-line session's files, each of which is rewritten whole, as the documents that the archive keeps."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...reader_api import UnreadableError, exchanges, first_text, lenient, whole_json
from . import thread_of

ABOUT = "about"
_SUFFIX = ".messages.json"


def documents(path: Path) -> Iterator[tuple[str, str]]:
    whole = whole_json(path)
    if not isinstance(whole, dict) or not isinstance(whole.get("messages"), list):
        raise UnreadableError("it is not whole JSON with `messages`. If Cline is writing it, sync again")
    yield ABOUT, json.dumps(_about(path, whole))
    for number, message in enumerate(whole["messages"], 1):
        yield first_text(message, "id") or f"message {number}", json.dumps(message)


def _about(path: Path, whole: dict[str, Any]) -> dict[str, Any]:
    folder = path.parent
    manifest = lenient.at(whole_json(folder / f"{folder.name}.json"))
    details = lenient.at(manifest, "metadata")
    about = {
        "cwd": manifest.get("cwd"),
        "branch": lenient.at(details, "git").get("branch"),
        "version": lenient.at(whole, "origin").get("version"),
    }
    if path.name != folder.name + _SUFFIX:
        return about | {"parent": first_text(whole.get("origin"), "parentThreadId") or folder.name}
    # After the summary come copies of messages, with their usage.
    compaction = whole_json(folder / f"{folder.name}.compaction.json")
    kinds = (lenient.at(each, "metadata") for each in exchanges.listed(compaction, "messages"))
    return about | {
        "title": details.get("title"),
        "started_at": manifest.get("started_at"),
        "forked_from": lenient.at(details, "fork").get("forkedFromSessionId"),
        "compaction": next((each for each in kinds if each.get("kind") == "compaction_summary"), None),
        "briefs": {
            thread_of(each.as_posix()): _brief(each)
            for each in sorted(folder.glob(f"*{_SUFFIX}"))
            if each != path
        },
    }


def _brief(path: Path) -> str:
    """Nothing else ties a sub-agent to the call that started it."""
    opening = exchanges.listed(whole_json(path), "messages")[:1]
    blocks = (block for message in opening for block in exchanges.listed(message, "content"))
    return "\n".join(filter(None, (first_text(block, "text") for block in blocks)))
