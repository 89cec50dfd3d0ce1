"""`advice`: the savings of a period, added up by kind and put in words."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from agent_history_ingest.machine.database import is_published

from ..base.capabilities import capability
from ..base.formatting import counted, money, percent, period_name
from ..base.history import History
from ..base.parameters import FILTERS, checked
from ..base.records import Record, record
from ..questions.macros import expand
from ..sessions.listing import described
from ..sessions.spending import SPENT
from . import holdings
from .chosen_period import PERIOD, chosen_period
from .replay import BRIEF_TOKENS, ENOUGH_OUTPUT_TOKENS, REREAD_TOKENS, Saving
from .savings import savings

_LEAST_USD, _LEAST_SHARE = 0.10, 0.01
_WORST = 3


class _Words(NamedTuple):
    title: str
    how: str
    action: str
    would_have_helped: str
    """In place of the action in a published copy, whose reader did not do the work."""
    counts: str
    """What one saving is."""
    question: str


_WORDS = {
    "expired_caches": _Words(
        "Caches expired during pauses",
        "After a pause, the whole context had to be sent at full price again. This is what that cost, "
        "less what reading it from the cache would have cost.",
        "Finish or compact a large session before you step away. After a long break, start a fresh one "
        "from its brief: `agent-history brief SESSION`.",
        "Finishing or compacting large sessions before a break would have helped.",
        "pause",
        "cache_misses",
    ),
    "long_sessions": _Words(
        "Sessions went on after a fresh one was cheaper",
        "Each session is replayed with a fresh start at every prompt that found the context past its model's "
        "break-even size. This is the cache reads that are saved, less the cost of each start: "
        f"a brief of {BRIEF_TOKENS:,} tokens, and {REREAD_TOKENS:,} read again.",
        "When the task changes, start a new session. To carry on, paste in what `agent-history brief SESSION` prints.",
        "Starting a new session for each new task would have helped.",
        "fresh start",
        "handoff_threshold",
    ),
    "large_outputs": _Words(
        "Tools returned huge outputs",
        f"What each call returned beyond {ENOUGH_OUTPUT_TOKENS:,} tokens, priced once as it entered the context "
        "and again for every response that read it before the next compaction.",
        "Tell the agent, in its instructions file, to read large files in parts and to filter long output.",
        "Having the agent read large files in parts and filter long output would have helped.",
        "output",
        "context_peaks",
    ),
    "repeated_reads": _Words(
        "Files were read again, unchanged",
        "Reads that returned as much text as an earlier read of that file, which was still in the context. "
        "Each is priced once as it entered, and again for every response before the next compaction.",
        "Tell the agent, in its instructions file, not to read a file again unless it has changed.",
        "Telling the agent not to read an unchanged file again would have helped.",
        "read",
        "edit_churn",
    ),
    "unused_tools": _Words(
        "Tools were offered and never used",
        "The definitions of tools that no session of the period called, at the price of a cache read "
        "for every response that they were sent with.",
        "Turn those tools or MCP servers off in the agent's settings, except in projects that need them.",
        "Turning those tools or MCP servers off would have helped.",
        "",
        "tool_calls",
    ),
    "dear_subagents": _Words(
        "Sub-agents that made no edit ran on a dear model",
        "Their cost, less that of the same tokens on the cheapest model that this history has for that agent. "
        "It holds only where that model would do as well, which for a review is doubtful.",
        "Give the sub-agents that search and read a cheaper model, in their definitions.",
        "A cheaper model for the sub-agents that search and read would have helped.",
        "sub-agent",
        "subagent_economics",
    ),
}


@capability("advice", PERIOD, filters=FILTERS, example="agent-history advice --period last-month")
def advice(history: History, filters: Mapping[str, str], period: str = "") -> Record:
    """List what would have saved most, with the worst sessions and one thing to do about each.

    The dollars are estimates at list prices. None is claimed twice, so the entries add up.
    """
    db, everything = history.db, holdings.totals(history.db)
    chosen = chosen_period(checked(FILTERS, filters, "advice"), period, everything)
    spent = record(db, expand(f"select {SPENT}"), chosen.filters) or {}
    results = entries(db, chosen.filters, spent["usd"])
    saving = round(sum(each["usd"] for each in results), 8)
    return {
        "period": chosen.document,
        "spent_usd": spent["usd"] and round(spent["usd"], 8),
        "unpriced_responses": spent["unpriced_responses"],
        "saving_usd": saving,
        "results": results,
        "_dates": period_name(chosen.first, chosen.last),
        "_summary": _summary(spent, saving),
        "_everything": everything,
        "_scope": {name: value for name, value in chosen.filters.items() if value},
    }


def entries(db: sqlite3.Connection, filters: Mapping[str, str], spent: float | None) -> list[Record]:
    """The largest first, without trifles."""
    if not spent:
        return []
    by_kind = _grouped(savings(db, filters), lambda each: each.kind)
    least = max(_LEAST_USD, _LEAST_SHARE * spent)
    return [_entry(db, found, spent) for found in by_kind.values() if _usd(found) >= least]


def _usd(found: Iterable[Saving]) -> float:
    return round(sum(each.usd for each in found), 8)


def _grouped(found: Iterable[Saving], by: Callable[[Saving], str]) -> dict[str, list[Saving]]:
    """The largest saving first."""
    groups = defaultdict[str, list[Saving]](list)
    for each in found:
        groups[by(each)].append(each)
    return dict(sorted(groups.items(), key=lambda group: (-_usd(group[1]), group[0])))


def _entry(db: sqlite3.Connection, found: list[Saving], spent: float) -> Record:
    words = _WORDS[found[0].kind]
    lineages = dict(db.execute("select thread_id, lineage_id from threads").fetchall())
    by_session = _grouped(found, lambda each: lineages[each.thread_id])
    worst = [lineage_id for lineage_id, own in by_session.items() if _usd(own) > 0][:_WORST]
    causes = list(_grouped(found, lambda each: each.subject).items())[:_WORST]
    return {
        "kind": found[0].kind,
        "title": words.title,
        "usd": _usd(found),
        "share": _usd(found) / spent,
        "how": words.how,
        "action": words.would_have_helped if is_published(db) else words.action,
        "count": len(found) if words.counts else None,
        "count_of": words.counts or None,
        "causes": [{"name": name, "usd": _usd(own)} for name, own in causes if name],
        "session_count": len(by_session),
        "sessions": [_session(each, by_session[each["id"]]) for each in described(db, worst)],
        "question": words.question,
    }


def _session(session: Record, own: list[Saving]) -> Record:
    largest = max(own, key=lambda each: each.usd)
    kept = {name: session[name] for name in ("id", "title", "project")}
    return kept | {"usd": _usd(own), "thread_id": largest.thread_id, "place_id": largest.place_id}


def _summary(spent: Record, saving: float) -> str:
    if not spent["usd"]:
        return "Nothing with a known price was spent in this period."
    found = f"up to {money(saving)} ({percent(saving / spent['usd'])}) could have been saved"
    unpriced = f" That leaves out {counted(spent['unpriced_responses'], 'response')} with no known price."
    return (
        f"Of {money(spent['usd'])} at list prices, {found if saving else 'no saving is worth the trouble'}."
        + unpriced * bool(spent["unpriced_responses"])
    )


def extent(entry: Record) -> str:
    sessions = counted(entry["session_count"], "session")
    return f"{counted(entry['count'], entry['count_of'])} in {sessions}" if entry["count"] else sessions
