"""The overview: a period's spend against the one before, and what needs a look."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime, timedelta

from agent_history_ingest.model.periods import time_zone

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter, checked
from ..base.records import Record, record, records
from ..base.uncounted import BILLED_RUNTIMES, with_uncounted
from ..notes.tags import PIN, annotate
from ..questions.answers import ask
from ..questions.macros import expand
from ..questions.plans import this_month
from ..questions.registry import built_in
from ..sessions.activity import revision
from ..sessions.listing import described, list_sessions
from ..sessions.spending import SPENT, WORKED
from . import holdings
from .advice import entries
from .chosen_period import PERIOD, chosen_period
from .comparing import period_before
from .limits import open_limits

CALENDAR_WEEKS = 26
# Advice on more responses than this would take longer than the rest of the page.
_FEW_RESPONSES = 5_000
_SPENT = f"{BILLED_RUNTIMES.format('used')}, {SPENT}"
_WORK = f"""
    select count(distinct lineage_id) as sessions, coalesce(sum((
        select sum(turns.prompts) from turns
        where turns.thread_id = chosen.thread_id and turns.origin <> 'copied-context' and in_period(turns.started_at)
    )), 0) as prompts
    from chosen where {WORKED}
"""
_RESPONSES = "select total(response_count) from usage_totals where in_period(ts)"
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
    PERIOD,
    Parameter("advise", "Whether to give the top piece of advice. Default: only if that is quick.", "yes|no"),
    filters=FILTERS,
    route="",
)
def overview(history: History, filters: Mapping[str, str], period: str, advise: str = "") -> Record:
    """Show a period's spend against the one before, and what needs a look."""
    db, filters = history.db, checked(FILTERS, filters, "The overview")
    everything = holdings.totals(db)
    today = datetime.now(time_zone(filters["tz"])).date()
    _, now, _, last = chosen = chosen_period(filters, period, everything)
    before = period_before(now)
    untimed = filters | {"since": "", "until": ""}
    calendar_end = min(today, last)
    calendar_start = calendar_end - timedelta(days=calendar_end.weekday() + 7 * (CALENDAR_WEEKS - 1))
    calendar = {"since": calendar_start.isoformat(), "until": calendar_end.isoformat()}
    findings = ask(db, built_in()["detectors"], untimed, 20).records
    running = records(db, expand(_RUNNING), untimed | {"now": ""})
    annotate(db, running, "thread", "thread_id")
    current = _totals(db, now)
    responses = db.execute(expand(_RESPONSES), now).fetchone()[0]
    is_advised = advise == "yes" or (not advise and responses <= _FEW_RESPONSES)
    recent = list_sessions(history, now if current["sessions"] else untimed, "recent", 8, 1)
    return {
        "period": chosen.document,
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
        "advice": entries(db, now, current["usd"])[:1] if is_advised else None,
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
    spent = with_uncounted(record(db, expand(f"select {_SPENT}"), filters) or {})
    return spent | (record(db, expand(_WORK), filters) or {})


def _grouped(db: sqlite3.Connection, filters: Mapping[str, str], columns: str, groups: str) -> list[Record]:
    sql = expand(f"select {columns}, {_SPENT} group by {groups}")
    return [with_uncounted(row) for row in records(db, sql, filters)]


def _pinned(db: sqlite3.Connection) -> list[Record]:
    sql = "select lineage_id from tags join threads using (thread_id) where key = ? group by 1"
    return described(
        db,
        [lineage_id for (lineage_id,) in db.execute(f"{sql} order by max(changed_at) desc", [PIN])],
    )
