"""The words for a thread's speakers, relations and figures, on every surface."""

from ..base.formatting import compact, counted, duration, money, shortfall
from ..base.records import Record

_SPEAKERS = {
    "prompt": "You",
    "brief": "Brief",
    "message": "Agent",
    "reasoning": "Reasoning",
    "compaction": "Summary of earlier work",
    "context": "Injected context",
    "notice": "Notice",
    "unknown": "Unknown speaker",
}
_FORMS = {
    ("prompt", "queued"): "You, during the turn",
    ("prompt", "refusal"): "You, refusing",
    ("prompt", "approval"): "You, approving",
    ("prompt", "answer"): "Your answer",
    ("prompt", "shell"): "You, in the shell",
    ("prompt", "command"): "Your command",
    ("prompt", "channel"): "You, through a channel",
    ("prompt", "plan"): "The plan that you accepted",
    ("message", "plan"): "Agent's plan",
    ("message", "question"): "Agent's question",
    ("notice", "hook"): "Hook",
    ("notice", "agent"): "Another agent",
}
RELATIONS = {"subagent": "Sub-agent", "fork": "Fork", "continued": "Continuation"}


def speaker(item: Record) -> str:
    return _FORMS.get((item["kind"], item["form"])) or _SPEAKERS.get(item["kind"], "Message")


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
    return [
        f"{compact(row['input_tokens'])} in, {compact(row['output_tokens'])} out",
        *cost,
        *unpriced,
        *filter(None, [shortfall(row)]),
    ]
