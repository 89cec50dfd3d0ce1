"""Agent transcripts: roles and calls, without results."""

import io
import re
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from ...reader_api import Claim, Lines, Reading, Sighting, Timeline, TurnStatus, input_text, open_utf8, times
from . import dialogue, tools
from .dialogue import Block, Said

_ENDINGS: dict[str | None, TurnStatus] = {
    "error": "failed",
    "aborted": "interrupted",
    "cancelled": "interrupted",
}
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.M)
_ARGUMENT = re.compile(r"^  (\w+): ?", re.M)


class _Line(Struct):
    role: str | None = None
    message: Said | None = None
    type: str | None = None
    status: str | None = None
    error: Any = None


_LINES = Lines(
    _Line, lambda value: ("role" in value and "message" in value) or value.get("type") == "turn_ended"
)


class _Transcript:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        path = PurePosixPath(reading.unit.path or reading.unit.alias or reading.path.name)
        self._parent = path.parent.parent.name if path.parent.name == "subagents" else None
        sighting = Sighting(path.stem, role="subagent" if self._parent else None)
        self._timeline = reading.resumed(Timeline) or Timeline(sighting)

    def take(self, line: _Line) -> None:
        timeline, said = self._timeline, line.message or Said()
        if line.role == "user":
            if timeline.turn:
                self._reading.emit(timeline.take_rows())
                self._reading.checkpoint(timeline)
            position = timeline.turn.position + 1 if timeline.turn else 1
            dialogue.prompt(timeline, f"turn{position}", position, said)
        elif line.role == "assistant":
            for block, call in dialogue.reply(timeline, said, None, self._reading.unknown):
                call.status = None
                tools.touch_files(timeline, call, block.input)
            timeline.open_calls.clear()
        elif line.type in ("turn_ended", "error"):
            timeline.advance(None, _ENDINGS.get(line.status or line.type, "completed"))
            if timeline.turn and line.error:
                timeline.turn.error = input_text(line.error)
        else:
            self._reading.unknown(line.type or line.role)
        timeline.sighting.holds = timeline.items > 0

    def finish(self) -> None:
        reading, timeline, sighting = self._reading, self._timeline, self._timeline.sighting
        # The transcript of an editor chat may hold nothing but the ends of its turns.
        if sighting.holds:
            sighting.last_at = sighting.last_at or times.from_epoch_ms(reading.unit.mtime_ns // 10**6)
            reading.coverage.last_at = sighting.last_at
            if self._parent:
                timeline.rows.append(Claim(sighting.thread_id, self._parent, "subagent", "folder"))
            reading.emit(timeline.take_rows())


def read(reading: Reading) -> None:
    transcript = _Transcript(reading)
    _LINES.read(reading, transcript.take)
    transcript.finish()


def read_text(reading: Reading) -> None:
    """The older layout, in which a line that is only `user:` or `assistant:` starts a message."""
    reading.resumable = False
    transcript, role = _Transcript(reading), None
    lines: list[str] = []

    def flush() -> None:
        if role:
            text = "".join(lines)
            transcript.take(_Line(role, Said(role, text if role == "user" else _blocks(reading, text))))
        elif "".join(lines).strip():
            reading.passed_over("(no role)", record=msgspec.json.encode({"text": "".join(lines).strip()}))
        lines.clear()

    with open_utf8(reading.path, reading.damaged) as file:
        for line in io.TextIOWrapper(file, "utf-8-sig", "replace"):
            reading.coverage.lines += 1
            if line.rstrip() in ("user:", "assistant:"):
                flush()
                role = line.rstrip()[:-1]
            else:
                lines.append(line)
    flush()
    transcript.finish()


def _blocks(reading: Reading, text: str) -> list[Block]:
    opening, *pieces = _MARKER.split(text)
    blocks = [Block("text", opening)]
    for marker, piece in zip(pieces[::2], pieces[1::2], strict=True):
        section, _, prose = piece.partition("\n\n")
        if marker == "Thinking":
            blocks.append(Block("thinking", section))
        elif marker == "Tool call":
            name, *pairs = (part.strip() for part in _ARGUMENT.split(section))
            blocks.append(Block("tool_use", name=name, input=dict(zip(pairs[::2], pairs[1::2], strict=True))))
        else:
            reading.passed_over("tool result", record=msgspec.json.encode({"output": section.strip()}))
        blocks.append(Block("text", prose))
    return blocks
