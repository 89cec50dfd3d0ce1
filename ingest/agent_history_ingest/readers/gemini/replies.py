"""The messages that follow a prompt, in their last version, as items and responses."""

import re

from ...reader_api import Response, Timeline, TurnStatus, attribute, plain, times
from . import tools
from .records import Line, parts_of, text_of

_UUID_LENGTH = 36
_STEERING = re.compile(r"User steering update:\n<user_input>\n(.*)\n</user_input>", re.S)
_ESCAPE = re.compile(r"\\(?=\])|(?<=<)\\(?=/)")


def copy_key(message: Line) -> str | None:
    """Ids that are not UUIDs are derived from the message's place, and recur in every session."""
    return f"gemini:{message.id}:{message.timestamp}" if len(message.id or "") == _UUID_LENGTH else None


def is_snapshot(message: Line) -> bool:
    """Whether this is the summary with which a compression begins."""
    text = text_of(message.content).rstrip() if message.type == "user" else ""
    return text.startswith("<state_snapshot>") or text.endswith("</state_snapshot>")


def steering(message: Line) -> str:
    """What the person typed while the agent worked, without the CLI's instructions and escapes."""
    parts = parts_of(message.content) if message.type == "user" else []
    hints = (found[1] for part in parts if (found := _STEERING.match(part.text or "")))
    return _ESCAPE.sub("", "\n".join(hints))


def add(timeline: Timeline, native_id: str, message: Line) -> None:
    ts, text, key = times.normalised(message.timestamp), text_of(message.content), copy_key(message)
    if message.type == "gemini":
        _reply(timeline, native_id, ts, message)
    elif typed := steering(message):
        timeline.say(native_id, ts, "prompt", typed, key, "queued")
    elif is_snapshot(message):
        timeline.say(native_id, ts, "compaction", text, key)
        event = timeline.event(native_id, ts, "compaction", key)
        event.tokens_before = timeline.response.input_tokens if timeline.response else None
    elif text:
        timeline.say(native_id, ts, "context" if message.type == "user" else "notice", plain(text), key)
        turn = timeline.turn
        if message.type == "error" and text.startswith("[API Error"):
            timeline.event(native_id, ts, "api_error", key).message = text
        if message.type == "error" and turn and turn.status == "running":
            timeline.advance(ts, "failed")
            turn.error = text
        elif message.type == "info" and text.startswith("Request cancelled"):
            timeline.event(native_id, ts, "interrupt", key)
            timeline.advance(ts, "interrupted")


def finish_late(timeline: Timeline, native_id: str, message: Line) -> None:
    """Take the results from a message that was written again after later ones."""
    for number, record in enumerate(message.tool_calls, 1):
        if call := timeline.open_calls.get(f"{native_id}:call{number}"):
            tools.finish(timeline, call, record)


def _reply(timeline: Timeline, native_id: str, ts: str | None, message: Line) -> None:
    response = _response(timeline, native_id, ts, message)
    thoughts = [f"**{each.subject}** {each.description}".removeprefix("**** ") for each in message.thoughts]
    said = []
    if any(thoughts):
        said.append(timeline.say(f"{native_id}:thoughts", ts, "reasoning", "\n\n".join(thoughts)))
    if (text := text_of(message.content)).strip():
        said.append(timeline.say(native_id, ts, "message", text))
    timeline.advance(ts, "running" if message.tool_calls else "completed")
    for number, record in enumerate(message.tool_calls, 1):
        call = tools.start(timeline, f"{native_id}:call{number}", ts, record)
        tools.finish(timeline, call, record)
        if response:
            attribute(call, response)
        if call.status != "running":
            ends: TurnStatus | None = "interrupted" if call.status == "aborted" else None
            if record.name == "complete_task" and call.status == "ok":
                ends = "completed"
            timeline.advance(times.normalised(record.timestamp), ends)
    if response:
        for item in said:
            attribute(item, response)


def _response(timeline: Timeline, native_id: str, ts: str | None, message: Line) -> Response | None:
    if (tokens := message.tokens) is None:
        return None
    key = copy_key(message)
    return timeline.add_response(
        Response(
            timeline.thread_id,
            native_id if key else f"{timeline.thread_id}:{native_id}",
            ts,
            message.model,
            copy_key=key,
            input_tokens=max(tokens.input + tokens.tool, tokens.cached),
            cached_input_tokens=tokens.cached,
            output_tokens=tokens.output + tokens.thoughts,
            reasoning_output_tokens=tokens.thoughts,
        )
    )
