"""How a column is declared: as an annotated field of a class, whose table `store/tables.py` names.

    plan: Annotated[str | None, "The subscription plan.", NAME] = None

After the type come the meaning, then a `Policy` if the column may leave the machine, and a `Merge` if a newer
version of its row does not simply replace it. A field that has only a type is the column of that name in `Common`.
"""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from .rules import BRANCH, DIALOGUE, DROP, KEEP, NAME, PROJECT, SOURCE, USAGE, Merge, Policy

Text = str | None
Count = int | None
Real = float | None
Time = Annotated[str | None, datetime]


class Column(NamedTuple):
    type: type
    """str, int, float, bool, or datetime for a time that is stored as text."""
    meaning: str
    policy: Policy
    merge: Merge | None

    @property
    def is_text(self) -> bool:
        return self.type in (str, datetime)


class Settled:
    """The base of columns that the store works out, in a table that readers fill."""


class Stamp:
    source_id: Annotated[str, "The source that this was read from.", SOURCE]
    origin: Annotated[
        str,
        "Where it came from: file, database, server, or copied-context for another thread's history, "
        "which totals and search leave out.",
        KEEP,
    ]


class Spend:
    response_count: Annotated[int, "Billed API responses.", KEEP]
    unpriced_responses: Annotated[int, "Responses with no known rate or usage, which usd leaves out.", KEEP]
    usd: Annotated[Real, "Dollars at API list prices. Null when unpriced.", KEEP, USAGE]
    input_tokens: Annotated[Count, "All input tokens, cache reads and writes included.", KEEP, USAGE]
    cached_input_tokens: Annotated[Count, "Input tokens read from the cache.", KEEP, USAGE]
    cache_write_input_tokens: Annotated[
        Count, "Input tokens written to the cache, in either tier.", KEEP, USAGE
    ]
    cache_write_1h_input_tokens: Annotated[
        Count, "The part of the cache writes that went to the one-hour tier.", KEEP, USAGE
    ]
    output_tokens: Annotated[Count, "All output tokens, reasoning included.", KEEP, USAGE]
    reasoning_output_tokens: Annotated[Count, "The part of the output spent on reasoning.", KEEP, USAGE]
    missing_output_tokens: Annotated[
        Count, "An estimate of the output that the agent failed to count. Null if none.", KEEP, USAGE
    ]
    missing_usd: Annotated[Real, "What missing_output_tokens would add to usd.", KEEP, USAGE]


class Work(Spend):
    """What a thread and a session both have."""

    lineage_id: Annotated[str, "The first thread of the session.", KEEP]
    runtime: Annotated[str, "The agent that wrote the history, such as claude or codex.", KEEP]
    project: Annotated[
        Text, "The repository, else the checkout's name, unless the config file names it.", PROJECT
    ]
    started_at: Annotated[Time, "When it started (UTC).", KEEP]
    updated_at: Annotated[Time, "When it was last active (UTC).", KEEP]
    active_ms: Annotated[Count, "Milliseconds of work within turns, without gaps over 30 minutes.", KEEP]
    turn_count: Annotated[int, "Turns, without copied ones.", KEEP]
    prompts: Annotated[int, "Prompts that a person wrote.", KEEP]
    tool_calls: Annotated[int, "The model's tool calls, without those nested in a script.", KEEP]
    tool_errors: Annotated[int, "Those of the tool calls that ended failed, denied or aborted.", KEEP]


class Common(Stamp, Work):
    """The columns that mean the same in several tables."""

    thread_id: Annotated[str, "The thread it belongs to.", KEEP]
    turn_id: Annotated[Text, "The turn it belongs to.", KEEP]
    item_id: Annotated[str, "The tool call.", KEEP]
    parent_thread_id: Annotated[str, "The thread it descends from.", KEEP]
    evidence: Annotated[str, "What in the files shows the link.", KEEP]
    seq: Annotated[int, "Its order in the thread, from 1.", KEEP]
    ts: Annotated[Time, "When it happened (UTC).", KEEP]
    duration_ms: Annotated[Count, "Milliseconds from its start to its end.", KEEP]
    copy_key: Annotated[Text, "What this row has in common with its copies in other threads.", KEEP]
    model: Annotated[Text, "The model, as the agent names it.", NAME]
    reasoning_effort: Annotated[Text, "The reasoning effort asked for.", NAME]
    context_window: Annotated[Count, "The size of the model's context window, in tokens.", KEEP]
    pricing_version: Annotated[Text, "The date and hash of the rates in force.", KEEP, USAGE]
    lines_added: Annotated[Count, "Lines added.", KEEP]
    lines_deleted: Annotated[Count, "Lines deleted.", KEEP]
    repo: Annotated[Text, "The repository, as owner/name.", PROJECT]
    git_branch: Annotated[Text, "The git branch it worked on.", BRANCH]
    cwd: Annotated[Text, "The working directory.", DIALOGUE]
    folder: Annotated[Text, "The working directory, with a worktree folded into its main checkout.", DIALOGUE]
    runtime_version: Annotated[Text, "The release of the agent.", NAME]
    originator: Annotated[Text, "The client or entry point that started the agent.", NAME]
    archived: Annotated[bool, "1 if it was archived in the agent.", KEEP]
    last_at: Annotated[Time, "The latest time in the file (UTC)."]
    ingester_version: Annotated[Text, "The release of agent-history that synced.", KEEP]


def columns_of(*classes: type, like: type = Common) -> dict[str, Column]:
    """A field without a meaning takes its declaration from another of the classes, else from `like` or `Common`."""
    known = {name: column for each in (Common, like, *classes) for name, column in _described(each).items()}
    try:
        return {name: known[name] for each in classes for name in get_type_hints(each)}
    except KeyError as name:
        raise TypeError(f'Say what the column {name} holds: Annotated[its type, "Its meaning."].') from None


@cache
def _described(declared: type) -> dict[str, Column]:
    found = {}
    for name, hint in get_type_hints(declared, include_extras=True).items():
        kind, *notes = get_args(hint) if get_origin(hint) is Annotated else [hint]
        said: dict[type, Any] = {type(note): note for note in notes}
        if str in said:
            number = next((each for each in (bool, int, float) if each in (kind, *get_args(kind))), str)
            found[name] = Column(said.get(type, number), said[str], said.get(Policy, DROP), said.get(Merge))
    return found
