"""The words for a thread's speakers, relations and figures, on every surface."""

from ..base.formatting import compact, counted, duration, money
from ..base.records import Record

SPEAKERS = {
    "prompt": "You",
    "brief": "Brief",
    "message": "Agent",
    "reasoning": "Reasoning",
    "compaction": "Summary of earlier work",
    "context": "Injected context",
    "notice": "Notice",
    "unknown": "Unknown speaker",
}
RELATIONS = {"subagent": "Sub-agent", "fork": "Fork", "continued": "Continuation"}


def facts_of(thread: Record) -> list[str]:
    facts = [thread["runtime"], thread["model"], thread["project"], thread["git_branch"]]
    return [
        *filter(None, facts),
        *usage_of(thread),
        *[f"{duration(thread['active_ms'])} active"] * bool(thread["active_ms"]),
    ]


def usage_of(row: Record) -> list[str]:
    if row["input_tokens"] is None and row["output_tokens"] is None:
        return []
    unpriced = (
        [f"{counted(row['unpriced_responses'], 'response')} unpriced"] if row["unpriced_responses"] else []
    )
    cost = [] if row["usd"] is None else [money(row["usd"])]
    return [f"{compact(row['input_tokens'])} in, {compact(row['output_tokens'])} out", *cost, *unpriced]
