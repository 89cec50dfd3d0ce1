"""The lines of a Qwen Code chat."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer


class Function(Struct):
    """A call, or its result."""

    id: str = ""
    name: str = ""
    args: Any = None
    response: Any = None


class Inline(Struct, rename="camel"):
    mime_type: str = ""
    data: str = ""


class Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_call: Function | None = None
    function_response: Function | None = None
    inline_data: Inline | None = None


class Content(Struct):
    parts: list[Part] = []


class Usage(Struct):
    input: Count | None = field(default=None, name="promptTokenCount")
    cached: Count | None = field(default=None, name="cachedContentTokenCount")
    output: Count | None = field(default=None, name="candidatesTokenCount")
    thoughts: Count | None = field(default=None, name="thoughtsTokenCount")
    total: Count | None = field(default=None, name="totalTokenCount")


class Telemetry(Struct):
    name: str = field(default="", name="event.name")
    model: str | None = None
    response_id: str | None = None
    prompt_id: str = ""
    subagent_id: str = ""
    subagent_name: str = ""
    input_token_count: Count | None = None
    cached_content_token_count: Count | None = None
    output_token_count: Count | None = None
    thoughts_token_count: Count | None = None
    total_token_count: Count | None = None
    ttft_ms: Count | None = None
    status_code: Integer | None = None
    error_message: str | None = None

    @property
    def usage(self) -> Usage:
        return Usage(
            self.input_token_count,
            self.cached_content_token_count,
            self.output_token_count,
            self.thoughts_token_count,
            self.total_token_count,
        )


class Compression(Struct, rename="camel"):
    original_token_count: Count | None = None
    new_token_count: Count | None = None
    trigger_reason: str | None = None


class Payload(Struct, rename="camel"):
    ui_event: Telemetry | None = None
    info: Compression = field(default_factory=Compression)
    compressed_history: list[Content] = []
    display_text: str = ""
    custom_title: str | None = None
    title_source: str | None = None
    phase: str = ""
    raw_command: str = ""


class Outcome(Struct, rename="camel"):
    status: str = ""
    result_display: Any = None
    duration_ms: Count | None = None


class Origin(Struct, rename="camel"):
    session_id: str | None = None


class Line(Struct, rename="camel"):
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: str | None = None
    type: str = ""
    subtype: str = ""
    provenance: str = ""
    cwd: str | None = None
    version: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    agent_name: str | None = None
    forked_from: Origin | None = None
    model: str | None = None
    message: Content = field(default_factory=Content)
    usage_metadata: Usage | None = None
    context_window_size: Count | None = None
    system_payload: Payload = field(default_factory=Payload)
    tool_call_result: Outcome = field(default_factory=Outcome)
