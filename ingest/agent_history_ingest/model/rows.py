"""The typed rows that every reader yields. Each field declares a column, in the way that `columns.py` shows.

Names and their order are public, and stored checkpoints use them, so a new field goes last and has a default.
A row is identified by its key and may be yielded again as more becomes known: the store keeps the fullest version.

`copy_key` is what a row has in common with its copies in other threads, so it must be unique in the
world. A row without one belongs to whichever thread owns its turn.
"""

from typing import Annotated, Literal

from msgspec import Struct

from .columns import Count, Real, Text, Time
from .rules import BRANCH, DIALOGUE, FULL, GREATEST, KEEP, NAME, USAGE, Merge, Policy

Origin = Literal["file", "database", "server"]
Relation = Literal["subagent", "fork", "continued"]
Certainty = Literal["stated", "traced", "ancestor", "hint"]
TitleSource = Literal["custom", "generated", "summary"]
StartedBy = Literal["person", "parent", "task", "hook", "shell", "review", "compaction", "system", "agent"]
TurnStatus = Literal["running", "completed", "interrupted", "failed", "abandoned"]
MessageKind = Literal["prompt", "brief", "message", "reasoning", "compaction", "context", "notice", "unknown"]
Form = Literal[
    "queued",
    "refusal",
    "approval",
    "answer",
    "shell",
    "command",
    "channel",
    "plan",
    "question",
    "hook",
    "agent",
]
CallStatus = Literal["ok", "failed", "denied", "aborted", "running"]
Action = Literal["read", "edit", "run", "search", "web", "delegate", "wait", "plan", "skill", "mcp", "other"]
Basis = Literal["record", "counter", "side_request", "turn", "estimate"]
EventKind = Literal["compaction", "interrupt", "api_error", "cost_snapshot", "undo", "counter_decrease"]

_SERVER, _REF = Policy("redact", stand_in="server"), Policy("replace", stand_in="ref")
_WITH_TITLE = Merge("iif(excluded.title is null, {0}, excluded.{0})")
_UNLESS_TALK = Merge("iif(excluded.{0} = 'talk', {0}, excluded.{0})")


class Sighting(Struct, gc=False):
    """What each file says about a thread. A row of threads is worked out from these."""

    thread_id: Annotated[str, "The thread, or an anchor of it."]
    holds: Annotated[
        bool, "1 if the file holds the thread's content, 0 if it only mentions the thread.", GREATEST
    ] = False
    title: Annotated[Text, "The title that the file gives."] = None
    title_source: Annotated[
        TitleSource | None, "The kind of title (custom, generated or summary).", _WITH_TITLE
    ] = None
    cwd: Text = None
    repo: Text = None
    git_branch: Text = None
    runtime_version: Text = None
    originator: Text = None
    role: Annotated[Text, "A sub-agent's type or role."] = None
    archived: bool | None = None
    opened_at: Annotated[Time, "When the transcript was opened (UTC)."] = None
    last_at: Time = None
    listed_turns: Annotated[Count, "Turns according to the agent's own index, as a cross-check."] = None
    listed_tokens: Annotated[Count, "Tokens according to the agent's own index, as a cross-check."] = None
    runtime: Annotated[Text, "The thread's agent, where that is not the source's own."] = None
    stand_in: Annotated[
        int,
        "Above 0, the file tells of the thread at second hand, and counts only while none with a lower number does.",
    ] = 0
    deleted: Annotated[bool | None, "1 if the file is still there, but no longer has the thread."] = None

    def seen_at(self, ts: str | None) -> None:
        """Move last_at on to this time. An earlier time, or none, leaves it."""
        self.last_at = max(filter(None, (ts, self.last_at)), default=None)


class Anchor(Struct, gc=False):
    """Other names by which a file can refer to a thread."""

    anchor: Annotated[str, "The other name."]
    thread_id: str
    position: Annotated[int, "Its place in the thread. A later anchor's title wins."] = 0


class Claim(Struct, gc=False):
    """All the evidence of descent that was found. fork_edges is worked out from it."""

    thread_id: Annotated[str, "The thread that descends."]
    parent_thread_id: str
    kind: Annotated[Relation, "How it descends from its parent (subagent, fork or continued)."]
    evidence: str
    position: Annotated[int, "Of equal evidence, the highest position is the nearest ancestor."] = 0
    certainty: Annotated[
        Certainty,
        "stated (the parent), traced (the nearest ancestor with a trace), ancestor (any) or hint (only if "
        "rows are shared).",
    ] = "stated"


class Turn(Struct, gc=False):
    """One row per turn, which is a prompt or other trigger and all the work that followed."""

    turn_id: Annotated[str, "The thread's id, a colon and an id within the thread.", KEEP]
    thread_id: str
    position: Annotated[int, "Where it starts in its transcript. Undo events refer to this.", KEEP]
    started_by: Annotated[
        StartedBy,
        "What started it (person, parent, task, hook, shell, review, compaction, system or another agent).",
        KEEP,
    ]
    started_at: Time
    ended_at: Annotated[Time, "When it was last active (UTC).", KEEP]
    copy_key: Text
    status: Annotated[TurnStatus, "running, completed, interrupted, failed or abandoned.", KEEP] = "running"
    duration_ms: Count = None
    active_ms: Count = None
    first_token_ms: Annotated[
        Count, "Milliseconds until the first token, where the agent records it.", KEEP
    ] = None
    model: Annotated[Text, "The model of its last response.", NAME] = None
    reasoning_effort: Text = None
    context_window: Count = None
    error: Annotated[Text, "The error that ended it.", FULL] = None
    steps: Annotated[
        int, "Records that advanced it. Of two readings of a turn, the one with more is kept.", KEEP
    ] = 0


class Response(Struct, gc=False):
    """One row per API response in each thread that holds it, copies included. Sum usage_events instead."""

    thread_id: str
    response_id: Annotated[
        str, "The API's id for the response, or one made up where the store has none.", KEEP
    ]
    ts: Time
    model: Text
    basis: Annotated[
        Basis,
        "record (its own usage), counter (from a running total), turn (one row for all the calls of a turn), "
        "estimate (the agent rounded or guessed it) or side_request (no assistant line, as in a compaction).",
        KEEP,
    ] = "record"
    copy_key: Text = None
    input_tokens: Count = None
    cached_input_tokens: Count = None
    cache_write_input_tokens: Count = None
    cache_write_1h_input_tokens: Count = None
    output_tokens: Count = None
    reasoning_output_tokens: Count = None
    wasted_output_tokens: Annotated[
        Count, "Output tokens of the attempts before the last one.", KEEP, USAGE
    ] = None
    web_searches: Annotated[Count, "Web searches that the provider ran for it.", KEEP, USAGE] = None
    speed: Annotated[Text, "The speed it was served at, such as standard or fast.", NAME, USAGE] = None
    service_tier: Annotated[Text, "The service tier, such as priority, flex or batch.", NAME, USAGE] = None
    inference_geo: Annotated[Text, "The region of inference, as the API reports it.", NAME, USAGE] = None
    reasoning_effort: Text = None
    shape_id: Annotated[Text, "The tools and system prompt that the request carried.", KEEP] = None
    action: Annotated[
        str,
        "The action of its first tool call, passing over planning. talk if it made none.",
        KEEP,
        _UNLESS_TALK,
    ] = "talk"
    turn_id: Text = None
    turn_position: Annotated[Count, "Its order among the turn's responses, from 1.", KEEP] = None
    gap_ms: Annotated[Count, "Milliseconds since the thread's previous response.", KEEP] = None
    previous_input_tokens: Annotated[Count, "The input tokens of the thread's previous response.", KEEP] = (
        None
    )
    previous_model: Annotated[Text, "The model of the thread's previous response.", NAME] = None
    previous_shape_id: Annotated[Text, "The request shape of the thread's previous response.", KEEP] = None
    git_branch: Annotated[Text, "The git branch that was checked out when it was made.", BRANCH] = None


class Message(Struct, gc=False):
    """An item that is text."""

    item_id: Annotated[str, "The thread's id, a colon and an id within the thread.", KEEP]
    thread_id: str
    turn_id: Text
    seq: int
    ts: Time
    kind: Annotated[
        MessageKind,
        "prompt, brief (a parent's instructions), message, reasoning, tool_call, compaction, context "
        "(injected), notice or unknown (dialogue whose speaker was not recorded).",
        KEEP,
    ]
    text: Annotated[str, "The message, or for a tool call a short description.", DIALOGUE]
    copy_key: Text = None
    response_id: Annotated[Text, "The response, in the same thread, that produced it.", KEEP] = None
    image_count: Annotated[Count, "Images it holds.", KEEP] = None
    image_tokens: Annotated[Count, "Tokens of those images, estimated from their dimensions.", KEEP] = None
    form: Annotated[
        Form | None,
        "Of a prompt that is not a plain one: queued (typed during a turn), channel, plan (an accepted one), "
        "refusal, approval, answer, shell or command. The last five do not count in `prompts`. Of a message: plan "
        "or question. Of a notice: hook, or agent for another agent's words.",
        KEEP,
    ] = None
    diff: Text = None
    """Where the agent makes no calls: the changes that this reply made."""


class ToolCall(Struct, gc=False):
    """An item that is a call, together with its result. `Message` and `ItemBlob` declare what it shares."""

    item_id: str
    thread_id: str
    turn_id: Text
    seq: int
    ts: Time
    tool: Annotated[str, "The tool, as the agent names it.", NAME]
    action: Annotated[
        Action,
        "What the call does (read, edit, run, search, web, delegate, wait, plan, skill, mcp or other).",
        KEEP,
    ]
    status: Annotated[
        CallStatus | None,
        "How the call ended (ok, failed, denied or aborted), or running if it has no result.",
        KEEP,
    ] = "running"
    """None where the store never records results."""
    copy_key: Text = None
    response_id: Text = None
    text: Text = None
    path: Annotated[Text, "The file that the call names, or the first that it changed.", DIALOGUE] = None
    mcp_server: Annotated[Text, "The MCP server that provides the tool.", _SERVER] = None
    skill: Annotated[Text, "The skill that was invoked.", NAME] = None
    command: Annotated[Text, "The shell command, without the login shell around it.", DIALOGUE] = None
    command_program: Annotated[Text, "The command's main program, without wrappers such as sudo.", NAME] = (
        None
    )
    command_pipe: Annotated[
        Text, "The command's first pipeline by its programs alone, such as git log | head.", NAME
    ] = None
    exit_code: Annotated[Count, "The command's exit status.", KEEP] = None
    error_class: Annotated[
        Text, "The kind of failure, guessed from the output, such as timeout, permission or not found.", KEEP
    ] = None
    duration_ms: Annotated[Count, "Milliseconds from the call to its result.", KEEP] = None
    reported_duration_ms: Annotated[
        Count, "Milliseconds that the agent itself reports for the call.", KEEP
    ] = None
    output_chars: Annotated[Count, "Characters of output.", KEEP] = None
    output_truncated: Annotated[bool | None, "1 if the model was shown only part of the output.", KEEP] = None
    lines_added: Count = None
    lines_deleted: Count = None
    image_count: Count = None
    image_tokens: Count = None
    spawned_thread_id: Annotated[Text, "The sub-agent that the call started.", KEEP] = None
    enclosing_item_id: Annotated[Text, "The script call within which this one ran.", KEEP] = None
    input: Text = None
    output: Text = None
    diff: Text = None


class FileTouch(Struct, gc=False):
    """One row per file that a tool call read or wrote."""

    item_id: str
    path: Annotated[str, "The file.", Policy("redact", "dialogue", "stand_in('file', path)")]
    access: Annotated[Literal["read", "write"], "read or write.", KEEP]
    thread_id: str
    ts: Time
    lines_added: Count = None
    lines_deleted: Count = None


class GitRef(Struct, gc=False):
    """Commits and pull requests that a thread made or linked."""

    ref_id: Annotated[str, "The thread's id, a colon and an id within the thread.", _REF]
    thread_id: str
    item_id: Annotated[Text, "The tool call that printed it.", KEEP]
    ts: Time
    kind: Annotated[Literal["commit", "pull_request"], "commit or pull_request.", KEEP]
    copy_key: Annotated[str, "What this row has in common with its copies in other threads."]
    sha: Annotated[Text, "The commit's hash, as printed.", NAME] = None
    branch: Annotated[Text, "The commit's branch.", BRANCH] = None
    number: Annotated[Count, "The pull request's number.", KEEP] = None
    url: Annotated[Text, "The pull request's address.", DIALOGUE] = None
    repo: Text = None


class TokenCount(Struct, gc=False):
    """Samples of the agent's running counters and rate limits. They are cumulative, so never sum them."""

    thread_id: str
    sample_id: Annotated[str, "The sample's id within the thread.", KEEP]
    turn_id: Text
    ts: Time
    total_input_tokens: Annotated[Count, "The agent's running total of input tokens.", KEEP] = None
    total_output_tokens: Annotated[Count, "The agent's running total of output tokens.", KEEP] = None
    context_tokens: Annotated[Count, "Tokens in the context at that moment.", KEEP] = None
    context_window: Count = None
    limit_id: Annotated[Text, "The rate limit that the sample reports on.", NAME] = None
    primary_window_minutes: Annotated[Count, "The length of the primary limit's window.", KEEP] = None
    primary_used_percent: Annotated[Real, "How much of the primary limit was used.", KEEP] = None
    secondary_window_minutes: Annotated[Count, "The length of the secondary limit's window.", KEEP] = None
    secondary_used_percent: Annotated[Real, "How much of the secondary limit was used.", KEEP] = None
    limit_reached: Annotated[Text, "The kind of limit that was reached, if any.", NAME] = None
    credit_balance: Annotated[Real, "Credits left on the account.", KEEP] = None
    plan: Annotated[Text, "The subscription plan.", NAME] = None
    primary_resets_at: Annotated[Time, "When the primary limit's window ends (UTC).", KEEP] = None
    secondary_resets_at: Annotated[Time, "When the secondary limit's window ends (UTC).", KEEP] = None


class LimitSample(Struct, gc=False):
    """The rate limits that an agent showed to `agent-history statusline`, since its transcripts have none."""

    thread_id: Annotated[str, "The thread that was open. Its transcript may not have been read.", KEEP]
    ts: Annotated[Time, "When they were shown (UTC).", KEEP]
    primary_window_minutes: Count
    primary_used_percent: Real
    primary_resets_at: Time
    secondary_window_minutes: Count
    secondary_used_percent: Real
    secondary_resets_at: Time


class Event(Struct, gc=False):
    """Things that happened to a thread other than messages and calls."""

    event_id: Annotated[str, "The thread's id, a colon and an id within the thread.", KEEP]
    thread_id: str
    turn_id: Text
    ts: Time
    kind: Annotated[
        EventKind, "compaction, interrupt, api_error, cost_snapshot, undo or counter_decrease.", KEEP
    ]
    copy_key: Text = None
    cause: Annotated[
        Text, "What brought it about, such as a compaction's trigger or an error's type.", NAME
    ] = None
    message: Annotated[Text, "The agent's own words.", FULL] = None
    tokens_before: Annotated[Count, "Tokens before a compaction or a counter's decrease.", KEEP] = None
    tokens_after: Annotated[Count, "Tokens after a compaction or a counter's decrease.", KEEP] = None
    usd: Annotated[Real, "For a cost snapshot, the agent's own running total in dollars.", KEEP] = None
    since: Annotated[Time, "For a cost snapshot, when that total started (UTC).", KEEP] = None
    from_position: Annotated[Count, "For an undo, the first turns.position undone.", KEEP] = None
    to_position: Annotated[
        Count, "For an undo, the last turns.position undone. Null means all up to that time.", KEEP
    ] = None


class Log(Struct, gc=False):
    """Warnings and errors from the agent's own log."""

    log_id: Annotated[str, "The log row's id.", KEEP]
    thread_id: Annotated[Text, "The thread it concerns, if any.", KEEP]
    ts: Time
    level: Annotated[str, "Its severity.", NAME]
    target: Annotated[Text, "The part of the agent that logged it.", NAME]
    message: Annotated[Text, "The logged text.", FULL]


class RequestShape(Struct, gc=False):
    """Each distinct set of tools and system prompt sent to a model, by names and sizes only."""

    shape_id: Annotated[str, "A hash that identifies the shape.", KEEP]
    tool_names: Annotated[str, "The names of the tools offered.", FULL]
    tool_count: Annotated[int, "Tools offered.", KEEP]
    tools_chars: Annotated[int, "Characters of tool definitions.", KEEP]
    system_chars: Annotated[int, "Characters of system prompt.", KEEP]
    tool_sizes: Annotated[
        Text,
        "By name, as JSON, the characters of each definition that the model reads. A deferred one is left out.",
        FULL,
    ] = None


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
    | LimitSample
    | Event
    | Log
    | RequestShape
)
