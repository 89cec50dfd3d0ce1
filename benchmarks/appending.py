"""Growing a transcript by one turn, as its agent would."""

import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from .processes import BenchmarkError

Record = dict[str, Any]
RUNTIMES = ("claude", "codex")
_ANSWER = "Done: the tests pass."


def append_turn(path: Path, prompt: str) -> None:
    last: Record = {}
    leaf = reply = last
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):  # Real files have a few torn lines.
                last = json.loads(line)
            leaf = last if "uuid" in last else leaf
            reply = last if last.get("type") == "assistant" else reply
    if not (reply or "payload" in last):
        raise BenchmarkError(f"No turn can be added to {path.name}, which holds no response.")
    records = _claude_turn(leaf, reply, prompt) if reply else _codex_turn(last, prompt)
    with path.open("a", encoding="utf-8") as file:
        file.write("" if line.endswith(b"\n") else "\n")
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def _new_id() -> str:
    return str(uuid.uuid4())


def _claude_turn(leaf: Record, reply: Record, prompt: str) -> list[Record]:
    last = reply | {"timestamp": leaf["timestamp"]}
    asked = {key: value for key, value in last.items() if key != "requestId"} | {
        "type": "user",
        "uuid": _new_id(),
        "parentUuid": leaf["uuid"],
        "promptId": _new_id(),
        "message": {"role": "user", "content": prompt},
    }
    message = last["message"] | {"id": f"msg_{_new_id()}", "content": [{"type": "text", "text": _ANSWER}]}
    ids = {"uuid": _new_id(), "parentUuid": asked["uuid"], "requestId": f"req_{_new_id()}"}
    return [asked, last | ids | {"message": message}]


def _codex_turn(last: Record, prompt: str) -> list[Record]:
    turn = {"turn_id": _new_id()}

    def message(role: str, part: str, text: str) -> tuple[str, Record]:
        content = [{"type": part, "text": text}]
        return "response_item", {"type": "message", "id": _new_id(), "role": role, "content": content}

    asked = {"type": "UserMessage", "id": _new_id(), "content": [{"type": "text", "text": prompt}]}
    is_paginated = "ordinal" in last
    typed = {"type": "item_completed", "item": asked, **turn}
    lines = [
        ("event_msg", {"type": "task_started", **turn}),
        message("user", "input_text", prompt),
        ("event_msg", typed if is_paginated else {"type": "user_message", "message": prompt}),
        message("assistant", "output_text", _ANSWER),
        ("event_msg", {"type": "task_complete", "last_agent_message": _ANSWER, **turn}),
    ]
    return [
        {"timestamp": last["timestamp"], "type": kind, "payload": payload}
        | ({"ordinal": last["ordinal"] + number} if is_paginated else {})
        for number, (kind, payload) in enumerate(lines, 1)
    ]
