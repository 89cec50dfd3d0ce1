"""What models were told and answered, in the shapes of both the Responses and the Chat Completions API."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ...reader_api import Action, MessageKind, Timeline, ToolCall, first_text, input_text, lenient

# Shorter ids are a counter or a placeholder, and say nothing about which run they are from.
_SHORTEST_MARK = 20
_HOSTED: dict[str, Action] = {
    "web_search_call": "web",
    "file_search_call": "search",
    "code_interpreter_call": "run",
    "image_generation_call": "other",
    "mcp_call": "mcp",
}
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("shell", "local_shell", "exec_command"), "run"),
    "apply_patch": "edit",
}


class Said(Struct, omit_defaults=True):
    kind: MessageKind
    text: str


class HostedCall(Struct):
    """A tool that ran on the model's server, which has no span."""

    tool: str
    action: Action
    input: str | None
    output: str | None
    failed: bool
    server: str | None


class Answer(Struct, omit_defaults=True):
    said: list[Said] = []
    hosted: list[HostedCall] = []
    call_mark: str | None = None
    message_mark: str | None = None


def objects(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (first_text(part, "text", "refusal") for part in objects(content))))


def newest_prompt(history: object) -> str | None:
    if isinstance(history, str):
        return history
    asked = [item for item in objects(history) if item.get("role") == "user"]
    return text_of(asked[-1].get("content")) if asked else None


def _items(output: object) -> Iterator[dict[str, Any]]:
    for entry in objects(output):
        if "choices" in entry:
            for choice in objects(entry["choices"])[:1]:
                yield from objects(choice.get("message"))
        elif isinstance(entry.get("output"), list):
            yield from objects(entry["output"])
        else:
            yield entry


def _mark(item: dict[str, Any], name: str) -> str | None:
    mark = first_text(item, name)
    return mark if mark and len(mark) >= _SHORTEST_MARK else None


def answer_in(output: object) -> Answer:
    answer = Answer()
    for item in _items(output):
        kind = str(item.get("type"))
        thought = first_text(item, "reasoning_content", "reasoning")
        if kind == "reasoning":
            thought = text_of(item.get("summary")) or text_of(item.get("content"))
        if thought:
            answer.said.append(Said("reasoning", thought))
        if item.get("role") == "assistant":
            answer.message_mark = answer.message_mark or _mark(item, "id")
            if text := text_of(item.get("content")) or text_of(item.get("refusal")):
                answer.said.append(Said("message", text))
        elif kind in _HOSTED:
            answer.hosted.append(_hosted(kind, item))
        marks = [_mark(item, "call_id"), *(_mark(call, "id") for call in objects(item.get("tool_calls")))]
        answer.call_mark = answer.call_mark or next(filter(None, marks), None)
    return answer


def _hosted(kind: str, item: dict[str, Any]) -> HostedCall:
    asked = next((item[name] for name in ("arguments", "action", "queries", "code") if item.get(name)), None)
    return HostedCall(
        first_text(item, "name") or kind.removesuffix("_call"),
        _HOSTED[kind],
        input_text(lenient.embedded(asked)),
        first_text(item, "output", "error"),
        item.get("status") == "failed" or bool(item.get("error")),
        first_text(item, "server_label"),
    )


def run_key(answers: list[Answer]) -> str | None:
    """What a run has in common in a trace and in a session, between which the SDK stores no key."""
    marks = [*(each.call_mark for each in answers), *(each.message_mark for each in answers)]
    return next((f"agents-sdk:{mark}" for mark in marks if mark), None)


def call(timeline: Timeline, native_id: str, ts: str | None, tool: str, given: object) -> ToolCall:
    arguments = lenient.embedded(given)
    action = _ACTIONS.get(tool, "other")
    command = first_text(arguments, "command", "cmd") if action == "run" else None
    return timeline.call(native_id, ts, tool, action, input_text(arguments), command)
