"""The parts of Codex's lines that we use. The decoder skips the rest without building it."""

from typing import Any

from msgspec import Raw, Struct, field

from ...reader_api import Count, Integer, Lines, images


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None
    image_url: Raw = Raw()


def text_and_images(content: str | list[Part] | None) -> tuple[str, list[int | None]]:
    if not isinstance(content, list):
        return content or "", []
    shown = [images.image_tokens(memoryview(part.image_url)) for part in content if "image" in part.type]
    return "\n".join(part.text for part in content if part.text is not None), shown


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count | None = None
    output_tokens: Count = 0
    reasoning_output_tokens: Count = 0
    total_tokens: Count = 0

    @property
    def parts(self) -> tuple[int, int, int, int]:
        """What identifies a usage. `total_tokens` is left out: Codex also uses it for other things."""
        return self.input_tokens, self.cached_input_tokens, self.output_tokens, self.reasoning_output_tokens


class Counter(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None
    model_context_window: Count | None = None


class LimitWindow(Struct, gc=False):
    used_percent: float | None = None
    window_minutes: Count | None = None
    resets_at: float | str | None = None
    resets_in_seconds: float | None = None


class Credits(Struct, gc=False):
    balance: float | str | None = None


class RateLimits(Struct, gc=False):
    limit_id: str | None = None
    primary: LimitWindow | None = None
    secondary: LimitWindow | None = None
    plan_type: str | None = None
    rate_limit_reached_type: str | None = None
    credits: Credits | None = None


class Duration(Struct, gc=False):
    secs: Count = 0
    nanos: Count = 0


class FileChange(Struct, gc=False):
    type: str = ""
    unified_diff: str | None = None
    content: str | None = None


class ParsedCommand(Struct, gc=False):
    type: str = ""
    path: str | None = None


class Item(Struct, gc=False):
    """What the user interface saw. Legacy events are put into this shape too."""

    type: str = ""
    id: str | None = None
    content: str | list[Part] | None = None
    status: str | None = None
    command: str | list[str] | None = None
    parsed_cmd: list[ParsedCommand] | None = None
    source: str | None = None
    exit_code: Integer | None = None
    aggregated_output: Raw = Raw()
    duration: Duration | None = None
    changes: dict[str, FileChange] | None = None
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: Any = None
    query: str | None = None
    kind: str | None = None
    agent_thread_id: str | None = None
    receiver_thread_ids: list[str] | None = None
    user_facing_hint: str | None = None


class Git(Struct, gc=False):
    branch: str | None = None
    repository_url: str | None = None


class HistoryBase(Struct, gc=False):
    thread_id: str | None = None
    end_ordinal_exclusive: Count = 0


class Settings(Struct, gc=False):
    model: str | None = None
    reasoning_effort: str | None = None
    service_tier: str | None = None


class Passthrough(Struct, gc=False):
    content_item_kinds: list[str] | None = None


class Failure(Struct, gc=False):
    message: str | None = None
    codex_error_info: Any = None


class Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    # session_meta and turn_context
    cwd: str | None = None
    originator: str | None = None
    cli_version: str | None = None
    source: Any = None
    git: Git | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None
    history_mode: str | None = None
    agent_role: str | None = None
    model_provider: str | None = None
    model: str | None = None
    effort: str | None = None
    service_tier: str | None = None
    # response_item
    role: str | None = None
    content: str | list[Part] | None = None
    summary: str | list[Part] | None = None
    passthrough: Passthrough | None = field(default=None, name="internal_chat_message_metadata_passthrough")
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: str | None = None
    output: str | list[Part] | Part | None = None
    action: Any = None
    tools: Any = None
    author: str | None = None
    recipient: str | None = None
    # event_msg
    item: Item | None = None
    message: str | None = None
    images: list[Raw] | None = None
    local_images: list[Raw] | None = None
    info: Counter | None = None
    rate_limits: RateLimits | None = None
    model_context_window: Count | None = None
    duration_ms: Count | None = None
    time_to_first_token_ms: Count | None = None
    error: Failure | None = None
    reason: str | None = None
    thread_settings: Settings | None = None
    num_turns: Count = 0
    success: bool | None = None
    status: str | None = None
    changes: dict[str, FileChange] | None = None
    invocation: Item | None = None
    result: Any = None
    event_id: str | None = None
    thread_name: str | None = None
    kind: str | None = None
    agent_thread_id: str | None = None
    user_facing_hint: str | None = None
    # token_usage_record
    response_id: str | None = None
    usage: Usage | None = None


class Line(Struct, gc=False):
    timestamp: str | None = None
    type: str | None = None
    ordinal: Count | None = None
    payload: Payload | None = None
    id: str | None = None


LINES = Lines(Line, lambda value: "type" in value and "payload" in value)
