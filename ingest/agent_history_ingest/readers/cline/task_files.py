"""A task's folder, as the editor extensions of Cline and Roo Code write it, made into the documents that are archived.

`ui_messages.json` has what the person saw, with times and tokens. A call's result is only in the next request.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...reader_api import UnreadableError, exchanges, first_text, lenient, whole_json
from .documents import ABOUT

_FOLDER = re.compile(r"^# Current (?:Working|Workspace) Directory \((.+)\) Files", re.M)
_MODEL = re.compile(r"^<model>(.+)</model>", re.M)
_REMINDERS = re.compile(
    r"\s*(?:<environment_details>|^# (?:task_progress|Todo List|TODO LIST)).*", re.S | re.M
)


def documents(path: Path) -> Iterator[tuple[str, str]]:
    if not isinstance(messages := whole_json(path), list):
        raise UnreadableError("it is not a whole JSON list. If the extension is writing it, sync again")
    item, requests = lenient.at(whole_json(path.with_name("history_item.json"))), _requests(path)
    models = exchanges.listed(whole_json(path.with_name("task_metadata.json")), "model_usage")
    about = {"cwd": first_text(item, "workspace"), "parent": first_text(item, "parentTaskId")}
    found: dict[str, Any] = {}
    for number, message in enumerate(messages, 1):
        at = _time(message)
        if first_text(message, "say") == "api_req_started":
            facts = lenient.at(lenient.embedded(first_text(message, "text") or ""))
            following = requests[bisect_left(requests, (at, "")) :][:1]
            sent = first_text(facts, "request") or "".join(text for _, text in following)
            about["cwd"] = about["cwd"] or next(iter(_FOLDER.findall(sent)), None)
            named = [
                first_text(each, "model_id") for each in models if _time(each) <= at + 1000
            ] + _MODEL.findall(sent)
            message = message | {"text": "", "request": facts | {"request": _REMINDERS.sub("", sent)}}
            message.setdefault("modelInfo", {"modelId": named[-1] if named else None})
        # Two messages can share a millisecond.
        found[f"{at}-{number}" if str(at) in found else str(at)] = message
    yield ABOUT, json.dumps(about)
    yield from ((name, json.dumps(message)) for name, message in found.items())


def _time(value: object) -> int:
    return lenient.integer(lenient.at(value).get("ts")) or 0


def _requests(path: Path) -> list[tuple[int, str]]:
    """Later releases of Roo Code leave a request's text out of its message."""
    sent = whole_json(path.with_name("api_conversation_history.json"))
    own = (each for each in sent if first_text(each, "role") == "user") if isinstance(sent, list) else ()
    return sorted((_time(each), _text(each["content"])) for each in own if "content" in each)


def _text(content: Any) -> str:
    if isinstance(content, list):
        inner = (first_text(block, "text") or _text(lenient.at(block).get("content")) for block in content)
        return "\n\n".join(filter(None, inner))
    return content if isinstance(content, str) else ""
