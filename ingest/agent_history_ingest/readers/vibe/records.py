"""A Vibe session's entries, and what is kept of the session itself."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer


class Usage(Struct, rename="camel"):
    input_tokens: Count = 0
    cached_input_tokens: Count | None = None
    output_tokens: Count = 0


class LatestTurn(Struct):
    id: str | None = None
    status: str | None = None
    error: Any = None


class Session(Struct):
    kind: str | None = None
    parent: str | None = None
    cwd: str | None = None
    agent: str | None = None
    model: str | None = None
    title: str | None = None
    title_source: str | None = None
    git_branch: str | None = None
    archived_at: str | None = None
    created_at: Integer | None = None
    usage: Usage | None = None
    latest_turn: LatestTurn = field(default_factory=LatestTurn)


class Block(Struct):
    text: str = ""


class Detail(Struct, rename="camel"):
    tool_name: str = ""
    input: Any = None
    child_session_id: str | None = None


class Output(Struct):
    content: list[Block] = []
    structured_content: Any = None


class State(Struct, rename="camel"):
    status: str = ""
    output: Output = field(default_factory=Output)
    output_text: str = ""
    error: Any = None
    reason: str = ""
    decision: str | None = None


class Entry(Struct, rename="camel"):
    type: str = ""
    turn_id: str | None = None
    created_at: Integer | None = None
    updated_at: Integer | None = None
    role: str = ""
    source: str | None = None
    content: list[Block] = []
    text: str = ""
    detail: Detail = field(default_factory=Detail)
    state: State = field(default_factory=State)
    kind: str = ""
    message: str = ""
    details: Any = None


def text_of(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.text)
