"""The columns that the store works out from the readers' rows."""

from typing import Annotated

from .columns import Count, Real, Settled, Spend, Stamp, Text, Time, Work
from .rules import DIALOGUE, FULL, KEEP, NAME, Policy

_Relation = Annotated[Text, "How it descends from its parent (subagent, fork or continued).", KEEP]


class Thread(Work, Stamp):
    """One row per conversation or sub-agent. Totals are the thread's own, without children or copied history."""

    thread_id: Annotated[
        str, "The agent's own id. A short Claude sub-agent id is prefixed with its session's.", KEEP
    ]
    title: Annotated[Text, "The title it was given, else the start of its first prompt.", DIALOGUE]
    title_source: Annotated[Text, "Where the title came from (custom, generated, summary or prompt).", KEEP]
    started_at: Annotated[Time, "When its first own turn started (UTC).", KEEP]
    model: Annotated[Text, "The model that gave most of its responses.", NAME]
    role: Annotated[str, "main, or for a sub-agent its type or role.", NAME]
    parent_thread_id: Annotated[Text, "The thread it descends from, which may never have been seen.", KEEP]
    relation: _Relation
    lineage_depth: Annotated[int, "Steps from the session's first thread, which has 0.", KEEP]
    repo: Text
    git_branch: Text
    cwd: Text
    folder: Text
    runtime_version: Text
    originator: Text
    archived: bool
    opening_hash: Annotated[
        Text, "A hash of the first prompt, ignoring case and spacing.", Policy("replace", stand_in="opening")
    ]
    in_window: Annotated[bool, "1 if it was active since its source's window_cutoff.", KEEP]
    source_gone: Annotated[bool, "1 if its files have vanished. Its rows are kept.", KEEP]


class SessionTotals(Work):
    """The stored rows behind the sessions view."""

    title: Annotated[Text, "The first thread's title."]
    git_branch: Annotated[Text, "The first thread's git branch."]
    model: Annotated[Text, "The model that the first thread used most."]
    thread_count: Annotated[int, "Threads in the session."]
    subagent_count: Annotated[int, "Threads that are sub-agents."]
    depth: Annotated[int, "The greatest lineage_depth of its threads."]
    active_ms: Annotated[
        Count, "Milliseconds of work, without gaps over 30 minutes. Sub-agents' time is not added."
    ]
    source_gone: Annotated[bool, "1 if the files of all its threads have vanished."]
    source_id: str


class TurnTotals(Settled):
    seq: int
    undone: Annotated[bool, "1 if it was later rewound or rolled back. Its spend still counts.", KEEP]
    tool_ms: Annotated[Count, "The summed duration of its tool calls, in milliseconds.", KEEP]
    peak_input_tokens: Annotated[Count, "The largest input of any one of its responses.", KEEP]
    prompts: int
    tool_calls: int
    tool_errors: int
    response_count: int
    unpriced_responses: int
    input_tokens: Count
    cached_input_tokens: Count
    output_tokens: Count
    usd: Real
    missing_output_tokens: Count
    missing_usd: Real


class UsageTotals(Spend):
    """usage_events summed by thread, quarter hour, model, basis, reasoning effort and branch."""

    thread_id: str
    ts: Annotated[Time, "The start of the quarter hour (UTC)."]
    model: Text
    basis: str
    reasoning_effort: Text
    git_branch: Text


class _ThreadSums:
    thread_id: str
    first_at: Annotated[Time, "The time of the first (UTC). Null if one of them has no time."]
    last_at: Annotated[Time, "The time of the last (UTC)."]


class CommandTotals(_ThreadSums):
    """The shell commands of a thread that made many calls, by turn and outcome. Other threads have no rows here."""

    turn_id: Text
    status: Text
    exit_code: Count
    commands: Annotated[int, "How many commands."]
    with_reported_duration: Annotated[int, "How many of them the agent timed itself."]
    zero_duration: Annotated[int, "How many of them it timed at zero."]


class StepTotals(_ThreadSums):
    """The responses of a thread that had many, by model, branch, action and place. Others have no rows here."""

    model: Text
    git_branch: Text
    action: Text
    is_start: Annotated[bool, "1 if no response came before them."]
    from_position: Annotated[
        Count,
        "Their range of `turn_position` starts here. 0 if unknown, null for side requests and whole turns.",
    ]
    responses: Annotated[int, "How many responses."]
    priced: Annotated[int, "How many of them have a price."]
    usd: Real
    missing_usd: Real
    input_tokens: Count
    cached_input_tokens: Count
    output_tokens: Count
    with_input: Annotated[int, "How many of them counted their input."]
    uncached_tokens: Annotated[Count, "The input that was not read from the cache, where both were counted."]
    with_uncached: Annotated[int, "How many of them counted both."]
    growth_tokens: Annotated[
        Count, "How much the input grew over that of the response before, where it did not shrink."
    ]
    with_growth: Annotated[int, "For how many of them it did not shrink."]


class CallTotals(_ThreadSums):
    """The tool calls of a thread that made many, summed by tool and program. Other threads have no rows here."""

    tool: Text
    mcp_server: Text
    skill: Text
    action: Text
    command_program: Text
    calls: Annotated[int, "How many calls."]
    commands: Annotated[int, "How many of them ran a shell command: all or none."]
    repeats: Annotated[int, "How many ran the very same command again within one turn."]
    finished: Annotated[int, "How many have ended."]
    errors: Annotated[int, "How many failed, were denied or were aborted."]
    truncated: Annotated[Count, "How many outputs the model was shown only in part."]
    total_ms: Annotated[Count, "Their summed duration, in milliseconds."]
    durations: Annotated[Text, "The duration of each, in milliseconds, separated by commas."]


class Priced:
    pricing_version: str


class Cost(Priced):
    usd: Real


class Shortfall(Settled):
    missing_output_tokens: Count
    missing_usd: Real


class Item(Settled):
    """One row per message or tool call. Search also covers the input and output in item_blobs."""

    id: Annotated[int, "Its row number in the search index. It can change, so refer to item_id.", KEEP]


class ItemBlob:
    """The whole input, output and diff of each tool call, as plain text."""

    item_id: str
    input: Annotated[Text, "The call's arguments.", FULL]
    diff: Annotated[Text, "The diff of all the files that the call changed.", FULL]
    output: Annotated[
        Text,
        "The call's result, without terminal colours or base64. Null while it is in archived_outputs.",
        FULL,
    ]


class ForkEdge(Stamp):
    """Each thread's link to its parent, with the evidence for it."""

    child_thread_id: Annotated[str, "The thread that descends.", KEEP]
    parent_thread_id: str
    kind: _Relation
    evidence: str
    ambiguous: Annotated[
        bool, "1 if only shared rows show the link, so that its direction is inferred.", KEEP
    ]
    shared_rows: Annotated[int, "Turns, responses and events that both threads hold.", KEEP]


class ModelRate:
    """The usual rates in force for each model name in the history, overrides included."""

    model: Annotated[str, "The model, as the agent names it.", NAME]
    priced_as: Annotated[Text, "The model whose rate applies. Null when unpriced.", NAME]
    source: Text
    input: Real
    output: Real
    cache_read: Real
    cache_write: Real
    cache_write_1h: Real
    context_window: Count
