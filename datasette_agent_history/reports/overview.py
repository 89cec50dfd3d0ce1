"""The overview: a period's spend against the one before, and what needs a look."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime, timedelta

from agent_history_ingest.model.periods import time_zone

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter, checked
from ..base.records import Record, record, records
from ..notes.tags import PIN, annotate
from ..questions.answers import ask
from ..questions.macros import expand
from ..questions.plans import this_month
from ..questions.registry import built_in
from ..sessions.activity import revision
from ..sessions.listing import described, list_sessions
from ..sessions.spending import SPENT, WORKED
from . import holdings
from .comparing import bounds_of, days_of, local, period_before
from .limits import open_limits

PERIODS = ("this-week", "this-month", "7d", "30d", "90d", "1y", "all")
_PAST_PERIODS = ("last-week", "last-month")
CALENDAR_WEEKS = 26
_WORK = f"""
    select count(distinct lineage_id) as sessions, coalesce(sum((
        select sum(turns.prompts) from turns
        where turns.thread_id = chosen.thread_id and turns.origin <> 'copied-context' and in_period(turns.started_at)
    )), 0) as prompts
    from chosen where {WORKED}
"""
_CALENDAR = """
    select local_day(turns.started_at) as day, count(*) as turns
    from turns join chosen using (thread_id)
    where turns.origin <> 'copied-context' and role = 'main' and in_period(turns.started_at) group by 1 order by 1
"""
_FAILING = """
    select tool, error_class, count(*) as failures, max(ts) as last_at, item_id
    from items indexed by items_not_ok cross join chosen using (thread_id)
    where status <> 'ok' and status in ('failed', 'denied') and items.origin <> 'copied-context' and in_period(ts)
    group by 1, 2 order by failures desc, 1, 2 limit 6
"""
_RUNNING = """
    select thread_id, title, project, updated_at from chosen
    where updated_at >= minutes_ago(5) and role = 'main' and exists (
        select 1 from turns
        where turns.thread_id = chosen.thread_id and status = 'running' and ended_at >= minutes_ago(5)
    )
    order by updated_at desc
"""


@capability(
    "overview",
    Parameter(
        "period",
        "Unless since or until is given. Default: 30d, if it holds any work.",
        "|".join(_PAST_PERIODS + PERIODS),
    ),
    filters=FILTERS,
    route="",
)
def overview(history: History, filters: Mapping[str, str], period: str) -> Record:
    """Show a period's spend against the one before, and what needs a look."""
    db, filters = history.db, checked(FILTERS, filters, "The overview")
    everything = holdings.totals(db)
    today = datetime.now(time_zone(filters["tz"])).date()
    earliest, latest = (
        local(ts, filters).date() if (ts := everything[key]) else today for key in ("first_at", "last_at")
    )
    if filters["since"] or filters["until"]:
        name, now = "custom", filters
    else:
        name = period or ("30d" if (today - latest).days < 30 else "all")
        now = filters | bounds_of(name)
    first, last = days_of(now)
    last = last or (latest if name == "all" else max(today, latest))
    first = min(first or earliest, last)
    before = period_before(now)
    untimed = filters | {"since": "", "until": ""}
    calendar_end = min(today, last)
    calendar_start = calendar_end - timedelta(days=calendar_end.weekday() + 7 * (CALENDAR_WEEKS - 1))
    calendar = {"since": calendar_start.isoformat(), "until": calendar_end.isoformat()}
    findings = ask(db, built_in()["detectors"], untimed, 20).records
    running = records(db, expand(_RUNNING), untimed | {"now": ""})
    annotate(db, running, "thread", "thread_id")
    current = _totals(db, now)
    recent = list_sessions(history, now if current["sessions"] else untimed, "recent", 8, 1)
    return {
        "period": {"name": name, "since": first.isoformat(), "until": last.isoformat()},
        "current": current,
        "previous": before and _totals(db, filters | before),
        "by_day": _grouped(db, now, "local_day(used.ts) as day, runtime", "1, 2 order by 1, 2"),
        "by_project": _grouped(db, now, "project", "1 order by usd desc, 1"),
        "by_model": _grouped(db, now, "used.model", "1 order by usd desc, 1"),
        "by_branch": _grouped(db, now, "project, used.git_branch as branch", "1, 2 order by usd desc, 1, 2"),
        "calendar": calendar | {"days": records(db, expand(_CALENDAR), filters | calendar)},
        "recent": recent["results"],
        "pinned": _pinned(db),
        "running": running,
        "limits": open_limits(db, filters),
        "plans": this_month(db, filters) if history.config.plans else [],
        "findings": findings,
        "failing_tools": records(db, expand(_FAILING), now),
        "everything": everything,
        "health": holdings.problems(db),
        "last_sync": holdings.last_sync(db),
        "_revision": revision(db),
        "_recent_spent": recent["_spent_by_id"],
        "_scope": {key: value for key, value in now.items() if value},
        "_before": before and filters | before,
    }


def _totals(db: sqlite3.Connection, filters: Mapping[str, str]) -> Record:
    return (record(db, expand(f"select {SPENT}"), filters) or {}) | (record(db, expand(_WORK), filters) or {})


def _grouped(db: sqlite3.Connection, filters: Mapping[str, str], columns: str, groups: str) -> list[Record]:
    return records(db, expand(f"select {columns}, {SPENT} group by {groups}"), filters)


def _pinned(db: sqlite3.Connection) -> list[Record]:
    sql = "select lineage_id from tags join threads using (thread_id) where key = ? group by 1"
    return described(
        db,
        [lineage_id for (lineage_id,) in db.execute(f"{sql} order by max(changed_at) desc", [PIN])],
    )
