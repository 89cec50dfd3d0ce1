"""The lines of an agent's `wire.jsonl`."""

import re
from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer

_FOLDER = re.compile(r"^The current working directory is `(.+?)`\. ", re.M)


class Usage(Struct, rename="camel"):
    """The three inputs do not overlap."""

    input_other: Count = 0
    input_cache_read: Count = 0
    input_cache_creation: Count = 0
    output: Count = 0


class Part(Struct, rename="camel"):
    type: str = ""
    text: str = ""
    think: str = ""
    image_url: Any = None


class Origin(Struct, rename="camel"):
    kind: str = "user"
    phase: str = ""
    trigger: str = ""
    skill_name: str = ""
    skill_args: str = ""


class Result(Struct, rename="camel"):
    output: list[Part] | str = ""
    is_error: bool = False
    duration_ms: Count | None = None


class Step(Struct, rename="camel"):
    type: str = ""
    uuid: str = ""
    part: Part = field(default_factory=Part)
    tool_call_id: str = ""
    name: str = ""
    args: Any = None
    display: Any = None
    result: Result = field(default_factory=Result)
    finish_reason: str = ""
    llm_first_token_latency_ms: Count | None = None


class Said(Struct):
    content: list[Part] = []
    origin: Origin = field(default_factory=Origin)


class Line(Struct, rename="camel"):
    type: str = ""
    time: Integer | None = None
    input: list[Part] = []
    origin: Origin = field(default_factory=Origin)
    message: Said = field(default_factory=Said)
    event: Step = field(default_factory=Step)
    kind: str = ""
    model: str | None = None
    thinking_effort: str | None = None
    usage: Usage | None = None
    usage_scope: str = ""
    reason: str = ""
    target: str = ""
    error: Any = None
    subagent_id: str = ""
    parent_tool_call_id: str = ""
    source: str | None = None
    summary: str = ""
    tokens_before: Count | None = None
    tokens_after: Count | None = None
    count: Count = 0
    system_prompt: str = ""
    cwd: str | None = None


def folder_in(line: Line) -> str | None:
    """The first releases have no folder in `state.json`, and tell it only to the model."""
    return line.cwd or (told[1] if (told := _FOLDER.search(line.system_prompt)) else None)


def text_of(parts: list[Part] | str) -> str:
    return parts if isinstance(parts, str) else "\n".join(part.text for part in parts if part.text)
