"""The lines of a Gemini CLI chat file. An older session is one such record, holding all its messages."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count


class Result(Struct):
    response: Any = None


class InlineData(Struct, rename="camel"):
    mime_type: str = ""
    data: str = ""


class Part(Struct, rename="camel"):
    text: str | None = None
    thought: bool | None = None
    function_response: Result | None = None
    inline_data: InlineData | None = None


Content = str | Part | list[Part | str] | None


def parts_of(content: Content) -> list[Part]:
    pieces = content if isinstance(content, list) else [content] if content else []
    return [Part(piece) if isinstance(piece, str) else piece for piece in pieces]


def text_of(content: Content) -> str:
    return "\n".join(part.text for part in parts_of(content) if part.text and not part.thought)


def pictures_in(content: Content) -> list[str]:
    inline = (part.inline_data for part in parts_of(content))
    return [each.data for each in inline if each and each.mime_type.startswith("image/")]


class Tokens(Struct):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class Thought(Struct):
    subject: str = ""
    description: str = ""


class Display(Struct, rename="camel"):
    file_path: str | None = None
    file_diff: str | None = None


class Call(Struct, rename="camel"):
    name: str = "unknown"
    args: Any = None
    status: str = ""
    timestamp: str | None = None
    display_name: str = ""
    result: Content = None
    result_display: Display | str | list[Any] | None = None
    agent_id: str | None = None


class Patch(Struct, rename="camel"):
    remove_ids: list[str] = []


class Line(Struct, rename="camel"):
    session_id: str | None = None
    project_hash: str | None = None
    start_time: str | None = None
    kind: str | None = None
    directories: list[str] = []
    summary: str | None = None
    messages: "list[Line] | None" = None
    id: str | None = None
    timestamp: str | None = None
    type: str | None = None
    content: Content = None
    display_content: Content = None
    model: str | None = None
    tokens: Tokens | None = None
    thoughts: list[Thought] = []
    tool_calls: list[Call] = []
    update: "Line | None" = field(default=None, name="$set")
    patch: Patch | None = field(default=None, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")


def is_line(value: dict[str, Any]) -> bool:
    return {"id", "timestamp", "type"} <= value.keys() or any(
        key in value for key in ("projectHash", "$set", "$patch", "$rewindTo")
    )
