"""The messages of transcripts and of the command line's store, which have no ids and few times."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any

from msgspec import Struct

from ...reader_api import Message, Response, Timeline, ToolCall, Turn, attribute, times
from . import tools

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?([AP]M)? "
    r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>\s*"
)
# What Cursor leaves where it withheld the model's reasoning.
_WITHHELD = re.compile(r"^\[REDACTED\]\s*$", re.M)
_IMAGES = ("image", "image_url", "file")


class Block(Struct, rename="camel", omit_defaults=True):
    type: str = ""
    text: str | None = None
    name: str | None = None
    input: Any = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    args: Any = None
    result: Any = None
    is_error: bool | None = None


class Said(Struct, omit_defaults=True):
    role: str | None = None
    content: str | list[Block] | None = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content or []

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.text)


def time_in(text: str) -> str | None:
    if not (match := _TIMESTAMP.search(text.partition("<user_query>")[0])):
        return None
    month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    hour = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    try:
        zone = timezone(-offset if sign == "-" else offset)
        moment = datetime(int(year), _MONTHS.index(month) + 1, int(day), hour, int(minute), tzinfo=zone)
        return times.normalised(moment.isoformat())
    except (ValueError, OverflowError):
        return None


def open_turn(
    timeline: Timeline, native_id: str, ts: str | None, position: int, key: str | None = None
) -> Turn:
    """Cursor marks few ends of turns: one that another follows is over."""
    if timeline.turn and timeline.turn.status == "running":
        timeline.turn.status = "completed"
    is_subagent = timeline.sighting.role == "subagent"
    turn = timeline.start_turn(native_id, ts, "parent" if is_subagent else "person", position, key)
    turn.duration_ms = turn.active_ms = None
    return turn


def prompt(timeline: Timeline, native_id: str, position: int, said: Said) -> None:
    text, sighting = said.text, timeline.sighting
    ts = time_in(text) or (timeline.turn.started_at if timeline.turn else sighting.opened_at)
    sighting.opened_at = sighting.opened_at or ts
    sighting.seen_at(ts)
    open_turn(timeline, native_id, ts, position)
    before, tag, rest = text.partition("<user_query>")
    typed, _, after = rest.rpartition("</user_query>") if "</user_query>" in rest else (rest, "", "")
    if not tag:
        before, typed = "", _TIMESTAMP.sub("", text, 1)
    if injected := (_TIMESTAMP.sub("", before) + after).strip():
        timeline.say(f"{native_id}:context", ts, "context", injected)
    message = timeline.say(native_id, ts, "brief" if sighting.role == "subagent" else "prompt", typed.strip())
    message.image_count = sum(block.type in _IMAGES for block in said.blocks) or None


def reply(
    timeline: Timeline, said: Said, model: str | None, unknown: Callable[[str], None]
) -> list[tuple[Block, ToolCall]]:
    """Returns its calls. Everything is dated by the prompt, which alone has a time."""
    ts, calls = timeline.turn.started_at if timeline.turn else None, []
    response_id = f"{timeline.thread_id}:{timeline.next_id('response')}"
    response = timeline.add_response(Response(timeline.thread_id, response_id, ts, model))
    response.gap_ms = None
    for block in said.blocks:
        item: Message | ToolCall
        if block.type in ("tool_use", "tool-call"):
            name, arguments = block.name or block.tool_name, block.input or block.args
            item = tools.start(timeline, timeline.next_id("call"), ts, name, arguments)
            calls.append((block, item))
        elif block.type in ("text", "reasoning", "thinking"):
            if not (text := _WITHHELD.sub("", block.text or "").strip()):
                continue
            native_id = timeline.next_id(block.type)
            item = timeline.say(native_id, ts, "message" if block.type == "text" else "reasoning", text)
        else:
            if block.type not in (*_IMAGES, "redacted-reasoning"):
                unknown(f"block/{block.type}")
            continue
        attribute(item, response)
    timeline.advance(None, "running" if calls else "completed")
    return calls
