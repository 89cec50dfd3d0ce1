"""The events of events.jsonl. One `Data` has the fields of every kind that is read."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer

_UUID_LENGTH = 36


class Usage(Struct, rename="camel"):
    """Input includes the cache, and output includes reasoning."""

    model: str | None = None
    api_call_id: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    reasoning_effort: str | None = None
    time_to_first_token_ms: float | None = None
    max_prompt_tokens: Count | None = None


class Requests(Struct):
    count: Count = 0


class Metrics(Struct):
    requests: Requests = field(default_factory=Requests)
    usage: Usage = field(default_factory=Usage)


class Context(Struct):
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None


class ToolRequest(Struct, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Any = None
    mcp_server_name: str | None = None


class Result(Struct, rename="camel"):
    content: str | None = None
    detailed_content: str | None = None
    kind: str = ""
    """Of a permission, with `feedback`."""
    feedback: str | None = None


class ShellExecution(Struct, rename="camel"):
    exit_code: Integer | None = None


class Attachment(Struct, rename="camel"):
    mime_type: str = ""
    data: str = ""


class Data(Context, rename="camel"):
    session_id: str | None = None
    copilot_version: str | None = None
    start_time: str | None = None
    context: Context | None = None
    model: str | None = None
    selected_model: str | None = None
    new_model: str | None = None
    reasoning_effort: str | None = None
    content: str = ""
    source: str | None = None
    delivery: str | None = None
    is_autopilot_continuation: bool = False
    attachments: list[Attachment] = []
    reasoning_text: str | None = None
    api_call_id: str | None = None
    output_tokens: Count | None = None
    usage: Usage | None = None
    model_metrics: dict[str, Metrics] = {}
    tool_requests: list[ToolRequest] = []
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    mcp_server_name: str | None = None
    arguments: Any = None
    success: bool = True
    result: Result | None = None
    error: Any = None
    shell_execution: ShellExecution | None = None
    agent_name: str | None = None
    trigger: str | None = None
    summary: str | None = None
    summary_content: str | None = None
    pre_compaction_tokens: Count | None = None
    post_compaction_tokens: Count | None = None
    compaction_tokens_used: Usage | None = None
    info_type: str | None = None
    error_type: str | None = None
    status_code: Integer | None = None
    message: Any = None
    reason: str | None = None


class Event(Struct, rename="camel"):
    type: str | None = None
    id: str = ""
    timestamp: str | None = None
    agent_id: str | None = None
    data: Data = field(default_factory=Data)

    @property
    def key(self) -> str:
        """A fork's copy keeps both the id and the time. An id that is no UUID may recur in other sessions."""
        return f"copilot:{self.id}" if len(self.id) == _UUID_LENGTH else f"copilot:{self.id}:{self.timestamp}"
