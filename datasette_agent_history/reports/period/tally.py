"""A period's sessions, time, cost and commits, by project. It reads no prompt and no reply."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from agent_history_ingest.model.periods import moment, time_zone

from ...base.records import Record, records
from ...base.uncounted import uncounted_by
from ...questions.macros import expand
from ...sessions.spending import COST_FIGURES, SPENT, WORKED, cost_of_all
from . import active_time
from .active_time import Span
from .deliveries import deliveries, without_copies

_THREADS = f"""
    with spent as materialized (select chosen.thread_id, {SPENT} group by 1)
    select
        chosen.thread_id, lineage_id, nullif(project, '') as project, runtime, started_at,
        relation is 'subagent' and lineage_depth > 0 as is_subagent, {WORKED} as has_worked,
        {", ".join(f"spent.{name}" for name in COST_FIGURES)}
    from chosen left join spent on spent.thread_id = chosen.thread_id order by started_at, 1
"""
_TURNS = """
    select
        thread_id, turn_id, turns.started_at, ended_at, turns.active_ms,
        in_period(turns.started_at) * turns.prompts as prompts
    from chosen cross join turns using (thread_id)
    where turns.origin <> 'copied-context'
        and (in_period(turns.started_at) or in_period(ended_at) or turns.started_at < :since and ended_at > :since)
        and (is_any_usage() or chosen.response_count = 0 or turn_id in (
            select turn_id from usage_events as used where is_chosen(used)
        ))
"""
_DAYS = f"select local_day(used.ts) as day, {SPENT} group by 1"


@dataclass
class Work:
    """One session's, in one project. The overview too gives each thread's cost to that thread's project."""

    id: str
    project: str | None
    threads: list[Record] = field(default_factory=list)
    turns: list[Record] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    active_ms: int = 0
    commits: list[Record] = field(default_factory=list)
    pull_requests: list[Record] = field(default_factory=list)

    @property
    def leading(self) -> list[str]:
        """A sub-agent works while its parent waits, so it adds no time, unless the parent is not here."""
        return [each["thread_id"] for each in self.threads if not each["is_subagent"]] or [
            each["thread_id"] for each in self.threads
        ]


def fixed(filters: Mapping[str, str]) -> dict[str, str]:
    """With exact bounds, so that `7d` is the same for every query."""
    zone = time_zone(filters["tz"])
    return dict(filters) | {name: moment(filters[name], zone, name) or "" for name in ("since", "until")}


def work_in(db: sqlite3.Connection, values: Mapping[str, str]) -> list[Work]:
    """In the order in which the sessions began. `values` holds every filter, and is `fixed`."""
    threads = records(db, expand(_THREADS), values)
    found = {
        (each["lineage_id"], each["project"]): Work(each["lineage_id"], each["project"])
        for each in threads
        if each["has_worked"]
    }
    of_thread: dict[str, Work] = {}
    for thread in threads:
        if work := found.get((thread["lineage_id"], thread["project"])):
            work.threads.append(thread)
            of_thread[thread["thread_id"]] = work
    commits, pull_requests = deliveries(db, values)
    for name, rows in (
        ("turns", records(db, expand(_TURNS), values)),
        ("commits", commits),
        ("pull_requests", pull_requests),
    ):
        for row in rows:
            if work := of_thread.get(row["thread_id"]):
                getattr(work, name).append(row)
    for works in by_project(found.values()).values():
        kept = {each["sha"] for each in without_copies([each for work in works for each in work.commits])}
        for work in works:
            work.commits = [each for each in work.commits if each["sha"] in kept]
            work.spans = active_time.within(_spans(db, work), values["since"], values["until"])
            work.active_ms = sum(end - start for start, end in work.spans)
    return list(found.values())


def _spans(db: sqlite3.Connection, work: Work) -> list[Span]:
    leading = set(work.leading)
    timed = (turn for turn in work.turns if turn["active_ms"] and turn["started_at"] and turn["ended_at"])
    return [span for turn in timed if turn["thread_id"] in leading for span in active_time.spans_of(db, turn)]


def by_project(works: Iterable[Work]) -> dict[str | None, list[Work]]:
    grouped = defaultdict(list)
    for work in works:
        grouped[work.project].append(work)
    return grouped


def figures(works: list[Work]) -> Record:
    """`active_ms` counts a moment once, however many sessions ran in it. `summed_ms` counts it for each."""
    threads = [thread for work in works for thread in work.threads]
    summed_ms = sum(work.active_ms for work in works)
    return {
        "sessions": len({work.id for work in works}),
        "prompts": sum(turn["prompts"] or 0 for work in works for turn in work.turns),
        "active_ms": active_time.length(span for work in works for span in work.spans)
        if works[1:]
        else summed_ms,
        "summed_ms": summed_ms,
        **cost_of_all(threads),
        "uncounted": uncounted_by({thread["runtime"] for thread in threads if thread["output_tokens"]}),
        "commits": len({commit["sha"] for work in works for commit in work.commits}),
        "pull_requests": len(
            {(work.project, each["number"]) for work in works for each in work.pull_requests}
        ),
    }


def totals(works: list[Work]) -> Record:
    """Of the whole, and of each project, with the one that took longest first."""
    projects: list[Record] = [{"project": name} | figures(each) for name, each in by_project(works).items()]
    projects.sort(key=lambda each: (-each["active_ms"], -(each["usd"] or 0), each["project"] or ""))
    return {"total": figures(works), "projects": projects}


def by_day(db: sqlite3.Connection, works: list[Work], values: Mapping[str, str]) -> list[Record]:
    spent = {row["day"]: row for row in records(db, expand(_DAYS), values)}
    active = active_time.length_by_day(
        (span for work in works for span in work.spans), time_zone(values["tz"])
    )
    return [
        {"day": day, "active_ms": active.get(day, 0)} | cost_of_all([spent[day]] if day in spent else [])
        for day in sorted({*spent, *active}, key=str)
    ]
