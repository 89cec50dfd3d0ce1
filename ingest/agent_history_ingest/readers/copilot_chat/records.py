"""A chat as VS Code serializes it. Times are milliseconds since 1970."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer, first_text


def markdown(value: Any) -> str:
    """VS Code writes some texts bare, and some inside an object."""
    if isinstance(value, list):
        return "".join(map(markdown, value))
    return value if isinstance(value, str) else first_text(value, "value", "text") or ""


class CommandState(Struct, rename="camel"):
    exit_code: Integer | None = None
    timestamp: Integer | None = None
    duration: Count | None = None


class ToolData(Struct, rename="camel"):
    kind: str = ""
    command: str | None = None
    command_line: Any = None
    terminal_command_state: CommandState = field(default_factory=CommandState)
    terminal_command_output: Any = None
    todo_list: list[Any] = []
    raw_input: Any = None
    agent_name: str | None = None
    prompt: str | None = None
    result: str | None = None


class Part(Struct, rename="camel"):
    """One piece of a reply as it was shown. Text has no kind."""

    kind: str | None = None
    value: Any = None
    content: Any = None
    title: Any = None
    message: Any = None
    name: str | None = None
    inline_reference: Any = None
    uri: Any = None
    edits: Any = None
    questions: list[Any] = []
    data: Any = None
    stop_reason: str | None = None
    system_message: str | None = None
    tool_id: str = ""
    tool_call_id: str = ""
    invocation_message: Any = None
    past_tense_message: Any = None
    is_confirmed: Any = None
    source: Any = None
    tool_specific_data: ToolData = field(default_factory=ToolData)
    result_details: Any = None
    from_sub_agent: bool = False
    sub_agent_invocation_id: str | None = None


class ModelCall(Struct):
    """A tool call as the model made it."""

    id: str = ""
    name: str = ""
    arguments: Any = None


class Round(Struct, rename="camel"):
    tool_calls: list[ModelCall] = []


class Metadata(Struct, rename="camel"):
    """What the Copilot extension adds to a finished request. Its tokens are those of the last round."""

    session_id: str | None = None
    tool_call_rounds: list[Round] = []
    tool_call_results: dict[str, Any] = {}
    resolved_model: str | None = None
    prompt_tokens: Count | None = None
    output_tokens: Count | None = None
    summary: Any = None
    summaries: list[Any] = []


class Timings(Struct, rename="camel"):
    first_progress: Count | None = None
    total_elapsed: Count | None = None


class Usage(Struct, rename="camel"):
    """Of the last round."""

    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None


class Result(Struct, rename="camel"):
    usage: Usage = field(default_factory=Usage)
    timings: Timings = field(default_factory=Timings)
    metadata: Metadata = field(default_factory=Metadata)
    error_details: Any = None


class ModelState(Struct, rename="camel"):
    value: int = 0
    completed_at: Integer | None = None


class ModelTotal(Struct, rename="camel"):
    model: str | None = None
    input_tokens: Count | None = None
    cached_tokens: Count | None = None
    output_tokens: Count | None = None


class Request(Struct, rename="camel"):
    """A prompt, and all that followed it."""

    request_id: str = ""
    timestamp: Integer | None = None
    message: Any = None
    confirmation: str | None = None
    is_system_initiated: bool = False
    is_canceled: bool = False
    model_id: str | None = None
    agent: Any = None
    response: list[Any] = []
    result: Result | None = None
    model_state: ModelState = field(default_factory=ModelState)
    prompt_tokens: Count | None = None
    """Of the last round."""
    completion_tokens: Count | None = None
    """Of all rounds."""
    model_totals: list[ModelTotal] = []


class Chat(Struct, rename="camel"):
    session_id: str | None = None
    creation_date: Integer | None = None
    custom_title: str | None = None
    computed_title: str | None = None
    working_directory: str | None = None
    requests: list[Any] | None = None
