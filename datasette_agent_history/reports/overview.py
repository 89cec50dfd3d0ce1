"""The overview: a period's spend against the one before, and what needs a look."""

import sqlite3
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from agent_history_ingest.model.periods import moment, time_zone

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter, checked
from ..base.records import Record, record, records
from ..notes.tags import PIN, annotate
from ..questions.answers import ask
from ..questions.macros import expand
from ..questions.registry import built_in
from ..sessions.activity import revision
from ..sessions.listing import described, list_sessions
from . import holdings

PERIODS = {"7d": 7, "30d": 30, "90d": 90, "1y": 365, "all": None}
CALENDAR_WEEKS = 26
_TOTALS = """
    sum(used.usd) as usd, sum(used.input_tokens) as input_tokens, sum(used.output_tokens) as output_tokens,
    1.0 * sum(used.cached_input_tokens) / nullif(sum(used.input_tokens), 0) as cache_share,
    sum(used.missing_output_tokens) as missing_output_tokens, sum(used.missing_usd) as missing_usd,
    coalesce(sum(used.unpriced_responses), 0) as unpriced_responses
    from usage_totals as used join chosen using (thread_id) where in_period(used.ts)
"""
_WORK = """
    select count(distinct lineage_id) as sessions, coalesce(sum(turns.prompts), 0) as prompts
    from turns join chosen using (thread_id) where turns.origin <> 'copied-context' and in_period(turns.started_at)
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
    order by updated_at desc limit 10
"""


@capability(
    "overview",
    Parameter(
        "period", "Unless since or until is given. Default: 30d, if it holds any work.", "|".join(PERIODS)
    ),
    filters=FILTERS,
    route="",
)
def overview(history: History, filters: Mapping[str, str], period: str) -> Record:
    """Show a period's spend against the one before, and what needs a look."""
    db, filters = history.db, checked(FILTERS, filters, "The overview")
    everything = holdings.totals(db)
    today = datetime.now(time_zone(filters["tz"])).date()
    name, first, last = _period(period, filters, everything, today)
    now = filters | {"since": first.isoformat(), "until": last.isoformat()}
    start = date.fromordinal(max(first.toordinal() - (last - first).days - 1, 2))
    before = filters | {
        "since": start.isoformat(),
        "until": max(first - timedelta(days=1), start).isoformat(),
    }
    untimed = filters | {"since": "", "until": ""}
    calendar_end = min(today, _local_date(everything["last_at"], filters) or today) if name == "all" else last
    calendar_start = calendar_end - timedelta(days=calendar_end.weekday() + 7 * (CALENDAR_WEEKS - 1))
    calendar = {"since": calendar_start.isoformat(), "until": calendar_end.isoformat()}
    findings = ask(db, built_in()["detectors"], untimed, 20).records
    running = records(db, expand(_RUNNING), untimed | {"now": ""})
    annotate(db, running, "thread", "thread_id")
    return {
        "period": {"name": name, "since": now["since"], "until": now["until"]},
        "current": _totals(db, now),
        "previous": None if name == "all" else _totals(db, before),
        "by_day": _grouped(db, now, "local_day(used.ts) as day, runtime", "1, 2 order by 1, 2"),
        "by_project": _grouped(db, now, "project", "1 order by usd desc, 1"),
        "by_model": _grouped(db, now, "used.model", "1 order by usd desc, 1"),
        "calendar": calendar | {"days": records(db, expand(_CALENDAR), filters | calendar)},
        "recent": list_sessions(history, untimed, "recent", 8, 1)["results"],
        "pinned": _pinned(db),
        "running": running,
        "findings": findings,
        "failing_tools": records(db, expand(_FAILING), now),
        "everything": everything,
        "health": holdings.problems(db),
        "last_sync": holdings.last_sync(db),
        "_revision": revision(db),
    }


def _local_date(ts: str | None, filters: Mapping[str, str]) -> date | None:
    return (
        datetime.fromisoformat(max(ts, "1970-01-02T00:00Z")).astimezone(time_zone(filters["tz"])).date()
        if ts
        else None
    )


def _period(name: str, filters: Mapping[str, str], everything: Record, today: date) -> tuple[str, date, date]:
    earliest = min(_local_date(everything["first_at"], filters) or today, today)
    latest = _local_date(everything["last_at"], filters) or today
    if filters["since"] or filters["until"]:
        since, until = (moment(filters[key], time_zone(filters["tz"]), key) for key in ("since", "until"))
        just_before = (
            until
            and (datetime.fromisoformat(max(until, "1970-01-02T00:00Z")) - timedelta(seconds=1)).isoformat()
        )
        last = _local_date(just_before, filters) or today
        return "custom", min(_local_date(since, filters) or earliest, last), last
    name = name or ("30d" if (today - latest).days < 30 else "all")
    return (
        (name, today - timedelta(days=days - 1), today)
        if (days := PERIODS[name])
        else (name, earliest, max(latest, earliest))
    )


def _totals(db: sqlite3.Connection, filters: Mapping[str, str]) -> Record:
    return (record(db, expand(f"select {_TOTALS}"), filters) or {}) | (
        record(db, expand(_WORK), filters) or {}
    )


def _grouped(db: sqlite3.Connection, filters: Mapping[str, str], columns: str, groups: str) -> list[Record]:
    return records(db, expand(f"select {columns}, {_TOTALS} group by {groups}"), filters)


def _pinned(db: sqlite3.Connection) -> list[Record]:
    sql = "select lineage_id from tags join threads using (thread_id) where key = ? group by 1"
    return described(
        db,
        [lineage_id for (lineage_id,) in db.execute(f"{sql} order by max(changed_at) desc limit 20", [PIN])],
    )
