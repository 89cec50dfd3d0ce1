"""The parts of Claude Code's lines that we use. The decoder skips the rest without building it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct, field

from ...reader_api import Count, Integer, Lines, Response

CHAIN_TYPES = frozenset(["user", "assistant", "attachment", "system", "progress"])
# Known, and holding nothing that is not also in a line we do read.
BOOKKEEPING_TYPES = frozenset(
    [
        "api-request-blob",
        "api-request-route",
        "last-prompt",
        "call-started",
        "tools-used",
        "file-history-snapshot",
        "file-history-delta",
        "mode",
        "permission-mode",
        "atis-latch",
        "agent-name",
        "agent-setting",
        "relocated",
        "worktree-state",
        "bridge-session",
        "frame-link",
        "artifact-autoreact-ledger",
        "artifact-comment-monitor",
        "agent-color",
        "launched",
        "started",
        "result",
    ]
)
_SHORTEST_UNIQUE_AGENT_ID = 16
_BESIDE: dict[str | None, str] = {"advisor_message": "advise", "compaction": "compact"}
_FALLBACK = "fallback_message"


class Source(Struct, gc=False):
    data: Raw = Raw()


class Part(Struct, gc=False):
    """A block inside a tool result."""

    type: str = ""
    text: str | None = None
    source: Source | str | None = None
    tool_name: str | None = None
    title: str | None = None
    url: str | None = None


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    source: Source | str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: str | list[Part] | Part | None = None
    is_error: bool | None = None
    to: Any = None
    """Of a fallback: the model that took over."""


class CacheTiers(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class OutputDetails(Struct, gc=False):
    thinking_tokens: Count | None = None


class ServerTools(Struct, gc=False):
    web_search_requests: Count | None = None


class Usage(Struct, gc=False):
    type: str | None = None
    """This and `model` are those of an iteration."""
    model: str | None = None
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_creation: CacheTiers | None = None
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    iterations: "list[Usage] | None" = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None

    @property
    def full_input(self) -> int | None:
        parts = (self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens)
        return None if parts == (None, None, None) else sum(filter(None, parts))

    def apply_to(self, response: Response) -> None:
        read, written = self.cache_read_input_tokens, self.cache_creation_input_tokens
        if (full_input := self.full_input) is not None:
            response.input_tokens = full_input
        response.cached_input_tokens, response.cache_write_input_tokens = read, written
        response.output_tokens = self.output_tokens
        # A fork of a compacted session zeroes the totals but leaves their parts filled.
        if self.cache_creation and (hour := self.cache_creation.ephemeral_1h_input_tokens) is not None:
            response.cache_write_1h_input_tokens = min(hour, written or 0)
        if (
            self.output_tokens_details
            and (thinking := self.output_tokens_details.thinking_tokens) is not None
        ):
            response.reasoning_output_tokens = min(thinking, self.output_tokens or 0)
        if self.iterations:
            is_retried = not any(each.type in _BESIDE or each.type == _FALLBACK for each in self.iterations)
            retries = self.iterations[:-1] if is_retried else []
            response.wasted_output_tokens = sum(each.output_tokens or 0 for each in retries)
        if self.server_tool_use and (searches := self.server_tool_use.web_search_requests) is not None:
            response.web_searches = max(searches, response.web_searches or 0)
        response.speed, response.service_tier = self.speed, self.service_tier
        response.inference_geo = self.inference_geo or None

    def billed_apart(self) -> "Iterator[tuple[int, str, Usage]]":
        """The iterations that the counts at the top leave out, each with its number and what it did."""
        iterations = self.iterations or []
        fell_back_at = max((n for n, each in enumerate(iterations) if each.type == _FALLBACK), default=0)
        for number, each in enumerate(iterations):
            if each.type in _BESIDE:
                yield number, _BESIDE[each.type], each
            elif number < fell_back_at and each.output_tokens:
                yield number, "declined", each


class ApiMessage(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None
    stop_reason: str | None = None


class Hunk(Struct, rename="camel", gc=False):
    old_start: Integer = 0
    old_lines: Integer = 0
    new_start: Integer = 0
    new_lines: Integer = 0
    lines: list[str] = []


class Commit(Struct, gc=False):
    sha: str | None = None
    branch: str | None = None


class PullRequest(Struct, gc=False):
    url: str | None = None


class GitOperation(Struct, gc=False):
    commit: Commit | None = None
    pr: PullRequest | None = None


class ToolResult(Struct, rename="camel", gc=False):
    structured_patch: list[Hunk] | None = None
    agent_id: str | None = None
    git_operation: GitOperation | None = None
    persisted_output_path: str | None = None
    interrupted: bool | None = None
    background_task_id: str | None = None
    stdout: Raw = Raw()
    answers: Any = None
    annotations: Any = None
    search_count: Count | None = None
    results: Raw = Raw()
    plan: Any = None


class ModelCall(Struct, rename="camel", gc=False):
    model: str | None = None
    request_id: str | None = None
    usage: Usage | None = None


class PromptOrigin(Struct, gc=False):
    kind: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: str | list[Block] | None = None
    command_mode: str | None = None
    content: Any = None
    source: Any = None
    sent: ModelCall | None = None
    came: ModelCall | None = None
    origin: PromptOrigin | None = None
    is_meta: bool | None = None
    stderr: Any = None
    blocking_error: Any = None


class Rendered(Struct, gc=False):
    content: Any = None


class Compaction(Struct, rename="camel", gc=False):
    trigger: str | None = None
    pre_tokens: Count | None = None
    post_tokens: Count | None = None


class ForkedFrom(Struct, rename="camel", gc=False):
    session_id: str | None = None


class Shape(Struct, gc=False):
    system: Any = None
    tools: list[dict[str, Any]] = []


class Progress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str | None = None
    message: "Line | str | None" = None


class Line(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    process_session_id: str | None = field(default=None, name="session_id")
    is_sidechain: bool | None = None
    agent_id: str | None = None
    cwd: str | None = None
    version: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    message: ApiMessage | None = None
    request_id: str | None = None
    request_ref: str | None = None
    request_session_id: str | None = None
    forked_from: ForkedFrom | None = None
    effort: str | None = None
    attribution_skill: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    api_error_status: Integer | None = None
    error: Any = None
    origin: PromptOrigin | None = None
    tool_use_result: ToolResult | str | list[Raw] | None = None
    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    attachment: Attachment | None = None
    rendered: list[Rendered] | None = None
    subtype: str | None = None
    content: Any = None
    compact_metadata: Compaction | None = None
    summary: str | None = None
    leaf_uuid: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    pr_url: str | None = None
    continued_in_session_id: str | None = None
    parent_session_id: str | None = None
    total_cost_usd: float | None = field(default=None, name="totalCostUSD")
    start_time: Integer | None = None
    id: str | None = None
    shape_hash: str | None = None
    shape: Shape | None = None
    operation: str | None = None
    hook_errors: list[Any] | None = None
    data: Progress | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")


LINES = Lines(
    Line, lambda value: "type" in value and not value.keys().isdisjoint(["sessionId", "uuid", "leafUuid"])
)


def agent_thread_id(agent_id: str, session_id: str | None) -> str:
    """Short agent ids collide between sessions."""
    return (
        f"{session_id}:{agent_id}" if session_id and len(agent_id) < _SHORTEST_UNIQUE_AGENT_ID else agent_id
    )
