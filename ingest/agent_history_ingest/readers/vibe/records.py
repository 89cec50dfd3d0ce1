"""A Vibe session's entries, and what is kept of the session itself."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Count, Integer, digest

_SUMMARIES = ("You are continuing a trajectory after a context compaction", "Another language model")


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
    # Only before 3.0:
    started_at: str | None = None
    ended_at: str | None = None
    uncounted_steps: Integer = 0
    """How many prompts and replies it has from before its total began."""
    opens_with_summary: bool = False
    children: dict[str, str] = {}
    """Sub-agents, by the call that started each."""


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


# What follows is of the releases before 3.0.


class Stats(Struct):
    steps: Count = 0
    session_prompt_tokens: Count = 0
    session_cached_tokens: Count | None = None
    session_completion_tokens: Count = 0


class Environment(Struct):
    working_directory: str | None = None


class Child(Struct):
    session_id: str = ""
    tool_call_id: str = ""


class Meta(Struct):
    session_id: str | None = None
    parent_session_id: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    title: str | None = None
    title_source: str = "auto"
    git_branch: str | None = None
    archived_at: str | None = None
    total_messages: Count = 0
    environment: Environment = field(default_factory=Environment)
    stats: Stats = field(default_factory=Stats)
    child_sessions: list[Child] = []
    import_provenance: Any = None
    agent_profile: Any = None
    config: Any = None
    agent_config: Any = None


class Function(Struct):
    name: str = ""
    arguments: Any = None


class Call(Struct):
    id: str = ""
    function: Function = field(default_factory=Function)


class Message(Struct):
    role: str = ""
    content: str = ""
    input_text: str | None = None
    reasoning_content: str | None = None
    injected: bool = False
    context_boundary: str | None = None
    message_id: str | None = None
    tool_calls: list[Call] = []
    tool_call_id: str = ""

    @property
    def words(self) -> str:
        return digest(self.role, self.content, self.tool_call_id, [call.id for call in self.tool_calls])

    @property
    def is_step(self) -> bool:
        """As `Stats.steps` counts them."""
        return self.role in ("user", "assistant") and not self.injected

    @property
    def is_summary(self) -> bool:
        return bool(self.context_boundary) or (self.injected and self.content.startswith(_SUMMARIES))
