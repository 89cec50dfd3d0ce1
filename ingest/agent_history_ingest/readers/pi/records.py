"""The lines of a Pi session."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer


class Usage(Struct, rename="camel"):
    """`input` leaves the cache out, and `output` holds the reasoning."""

    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write1h: Count | None = field(default=None, name="cacheWrite1h")
    reasoning: Count | None = None


class Block(Struct):
    type: str = ""
    text: str = ""
    thinking: str = ""
    data: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None


class Said(Struct, rename="camel"):
    role: str = ""
    content: list[Block] | str = []
    timestamp: Integer | None = None
    provider: str | None = None
    model: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    error_message: str | None = None
    thinking_level: str | None = None
    tool_call_id: str = ""
    is_error: bool = False
    details: Any = None
    duration_ms: Count | None = None
    command: str = ""
    output: str = ""


class Line(Struct, rename="camel"):
    type: str = ""
    id: str | None = None
    parent_id: str | None = None
    timestamp: str | None = None
    message: Said | None = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    """What early releases called `parentSession`."""
    provider: str | None = None
    model: str | None = None
    model_id: str | None = None
    thinking_level: str | None = None
    usage: Usage | None = None
    summary: str = ""
    tokens_before: Count | None = None
    name: str | None = None
    content: list[Block] | str = []


def blocks_of(content: list[Block] | str) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content


def text_of(content: list[Block] | str) -> str:
    return "\n".join(block.text for block in blocks_of(content) if block.text)
