"""The typed rows that every reader yields.

A field is the column of the same name, which `metadata.yaml` describes. A row is identified by its key
and may be yielded again as more becomes known: the store keeps the fullest version.

`copy_key` is what a row has in common with its copies in other threads, so it must be unique in the
world. A row without one belongs to whichever thread owns its turn.
"""

from typing import Literal

from msgspec import Struct

Origin = Literal["file", "database", "server"]
Relation = Literal["subagent", "fork", "continued"]
# The parent itself; the nearest ancestor that left a trace; some ancestor; true only if rows are shared.
Certainty = Literal["stated", "traced", "ancestor", "hint"]
TitleSource = Literal["custom", "generated", "summary"]
StartedBy = Literal["person", "parent", "task", "hook", "shell", "review", "compaction", "system"]
TurnStatus = Literal["running", "completed", "interrupted", "failed", "abandoned"]
MessageKind = Literal["prompt", "brief", "message", "reasoning", "compaction", "context", "notice", "unknown"]
CallStatus = Literal["ok", "failed", "denied", "aborted", "running"]
Action = Literal["read", "edit", "run", "search", "web", "delegate", "wait", "plan", "skill", "mcp", "other"]
Basis = Literal["record", "counter", "side_request", "turn"]
EventKind = Literal["compaction", "interrupt", "api_error", "cost_snapshot", "undo", "counter_decrease"]


class Sighting(Struct, gc=False):
    """What one unit says about a thread. The thread exists once some unit `holds` its content."""

    thread_id: str
    holds: bool = False
    title: str | None = None
    title_source: TitleSource | None = None
    cwd: str | None = None
    repo: str | None = None
    git_branch: str | None = None
    runtime_version: str | None = None
    originator: str | None = None
    role: str | None = None
    archived: bool | None = None
    opened_at: str | None = None
    last_at: str | None = None
    listed_turns: int | None = None
    listed_tokens: int | None = None
    runtime: str | None = None
    """Where that is not the source's own, as when one program drives another."""


class Anchor(Struct, gc=False):
    """Another name under which a sighting can reach a thread."""

    anchor: str
    thread_id: str
    position: int = 0


class Claim(Struct, gc=False):
    """Evidence that a thread descends from another. Of equal evidence, the highest position is nearest."""

    thread_id: str
    parent_thread_id: str
    kind: Relation
    evidence: str
    position: int = 0
    certainty: Certainty = "stated"


class Turn(Struct, gc=False):
    turn_id: str
    thread_id: str
    position: int
    started_by: StartedBy
    started_at: str | None
    ended_at: str | None
    copy_key: str | None
    status: TurnStatus = "running"
    duration_ms: int | None = None
    active_ms: int | None = None
    first_token_ms: int | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    context_window: int | None = None
    error: str | None = None
    steps: int = 0


class Response(Struct, gc=False):
    thread_id: str
    response_id: str
    ts: str | None
    model: str | None
    basis: Basis = "record"
    copy_key: str | None = None
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    cache_write_input_tokens: int | None = None
    cache_write_1h_input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_output_tokens: int | None = None
    wasted_output_tokens: int | None = None
    web_searches: int | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    reasoning_effort: str | None = None
    shape_id: str | None = None
    action: str = "talk"
    turn_id: str | None = None
    turn_position: int | None = None
    gap_ms: int | None = None
    previous_input_tokens: int | None = None
    previous_model: str | None = None
    previous_shape_id: str | None = None


class Message(Struct, gc=False):
    """An item that is text."""

    item_id: str
    thread_id: str
    turn_id: str | None
    seq: int
    ts: str | None
    kind: MessageKind
    text: str
    copy_key: str | None = None
    response_id: str | None = None
    image_count: int | None = None
    image_tokens: int | None = None


class ToolCall(Struct, gc=False):
    """An item that is a call, together with its result."""

    item_id: str
    thread_id: str
    turn_id: str | None
    seq: int
    ts: str | None
    tool: str
    action: Action
    status: CallStatus | None = "running"
    """None where the store never records results."""
    copy_key: str | None = None
    response_id: str | None = None
    text: str | None = None
    path: str | None = None
    mcp_server: str | None = None
    skill: str | None = None
    command: str | None = None
    command_program: str | None = None
    command_pipe: str | None = None
    exit_code: int | None = None
    error_class: str | None = None
    duration_ms: int | None = None
    reported_duration_ms: int | None = None
    output_chars: int | None = None
    output_truncated: bool | None = None
    lines_added: int | None = None
    lines_deleted: int | None = None
    image_count: int | None = None
    image_tokens: int | None = None
    spawned_thread_id: str | None = None
    enclosing_item_id: str | None = None
    input: str | None = None
    output: str | None = None
    diff: str | None = None


class FileTouch(Struct, gc=False):
    item_id: str
    path: str
    access: Literal["read", "write"]
    thread_id: str
    ts: str | None
    lines_added: int | None = None
    lines_deleted: int | None = None


class GitRef(Struct, gc=False):
    ref_id: str
    thread_id: str
    item_id: str | None
    ts: str | None
    kind: Literal["commit", "pull_request"]
    copy_key: str
    sha: str | None = None
    branch: str | None = None
    number: int | None = None
    url: str | None = None
    repo: str | None = None


class TokenCount(Struct, gc=False):
    thread_id: str
    sample_id: str
    turn_id: str | None
    ts: str | None
    total_input_tokens: int | None = None
    total_output_tokens: int | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    limit_id: str | None = None
    primary_window_minutes: int | None = None
    primary_used_percent: float | None = None
    secondary_window_minutes: int | None = None
    secondary_used_percent: float | None = None
    limit_reached: str | None = None
    credit_balance: float | None = None
    plan: str | None = None


class Event(Struct, gc=False):
    event_id: str
    thread_id: str
    turn_id: str | None
    ts: str | None
    kind: EventKind
    copy_key: str | None = None
    cause: str | None = None
    message: str | None = None
    tokens_before: int | None = None
    tokens_after: int | None = None
    usd: float | None = None
    since: str | None = None
    from_position: int | None = None
    to_position: int | None = None


class Log(Struct, gc=False):
    log_id: str
    thread_id: str | None
    ts: str | None
    level: str
    target: str | None
    message: str | None


class RequestShape(Struct, gc=False):
    shape_id: str
    tool_names: str
    tool_count: int
    tools_chars: int
    system_chars: int


Row = (
    Sighting
    | Anchor
    | Claim
    | Turn
    | Response
    | Message
    | ToolCall
    | FileTouch
    | GitRef
    | TokenCount
    | Event
    | Log
    | RequestShape
)
