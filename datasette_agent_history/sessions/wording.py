"""The words for a thread's speakers, relations and figures, on every surface."""

from ..base.formatting import compact, counted, duration, money, shortfall
from ..base.records import Record

_SPEAKERS = {
    "prompt": "You",
    "brief": "Task from the parent agent",
    "message": "Agent",
    "reasoning": "Reasoning",
    "compaction": "Summary of earlier work",
    "context": "Added context",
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
DESCENTS = {"subagent": "A sub-agent of", "fork": "Forked from", "continued": "Continues"}
_CAUSES = {
    "task": "a background task",
    "hook": "a hook",
    "shell": "a shell command",
    "review": "a review",
    "compaction": "a compaction",
    "system": "the agent itself",
    "agent": "another agent",
    "parent": "its parent",
    "person": "you",
}


def cause_of(turn: Record) -> str:
    return f"Started by {_CAUSES.get(turn['started_by'], turn['started_by'])}"


def inheritance(thread: Record, parent: Record) -> str:
    """What an export says of the history that its thread began with."""
    name = f"“{parent['title']}” ({parent['thread_id']})" if parent["title"] else parent["thread_id"]
    start = f"{DESCENTS.get(thread['relation'], 'Follows')} {name}."
    if count := parent["inherited_turns"]:
        return f"{start} It inherited {counted(count, 'turn')}, marked below and billed there."
    if thread["relation"] == "subagent":
        return start
    where = "Export that session to read it" if parent["seen"] else "That session was never synced"
    return f"{start} It inherited that conversation up to then, which is not repeated here. {where}."


def speaker(item: Record) -> str:
    return _FORMS.get((item["kind"], item["form"])) or _SPEAKERS.get(item["kind"], "Message")


def facts_of(thread: Record) -> list[str]:
    facts = [thread["runtime"], thread["model"], thread["project"], thread["git_branch"]]
    return [
        *filter(None, facts),
        *usage_of(thread),
        *filter(None, [usage_caveat(thread)]),
        *[f"{duration(thread['active_ms'])} active"] * bool(thread["active_ms"]),
    ]


def usage_caveat(thread: Record) -> str:
    """What to say beside a thread's or a session's figures, if its agent's are not what they seem."""
    from agent_history_ingest.readers import known_reader

    if not (runtime := thread.get("runtime")) or (thread.get("input_tokens") or thread.get("usd")) is None:
        return ""
    reader = known_reader(runtime)
    return reader.usage_caveat if reader else ""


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
