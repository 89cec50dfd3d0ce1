"""The overview: a period's spend against the one before, and what needs a look."""

import json
import sqlite3
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from agent_history_ingest.model.periods import moment, time_zone

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter, checked
from ..base.records import Record
from ..base.uncounted import BILLED_RUNTIMES, with_uncounted
from ..notes.tags import PIN, annotate
from ..questions.answers import ask, filtered
from ..questions.macros import dialect_for, expand
from ..questions.plans import this_month
from ..questions.registry import built_in
from ..sessions.activity import revision
from ..sessions.listing import described, newest
from ..sessions.spending import SPENT, WORKED
from . import holdings
from .advice import entries
from .breakdowns import breakdowns
from .chosen_period import PERIOD, chosen_period
from .comparing import period_before
from .limits import open_limits

CALENDAR_WEEKS = 26
# Advice on more responses than this would take longer than the rest of the page.
_FEW_RESPONSES = 5_000
_SPENT = f"{BILLED_RUNTIMES.format('used')}, {SPENT}"
_WORK = f"""
    select count(distinct lineage_id) as sessions, (
        select coalesce(sum(prompts), 0) from turns
        where prompts > 0 and origin <> 'copied-context' and in_period(turns.started_at)
            and is_of_chosen(thread_id)
            and (is_any_usage() or thread_id in (select thread_id from chosen where {WORKED}))
    ) as prompts
    from chosen where {WORKED}
"""
_RESPONSES = f"""
    select total(response_count) from (select * from usage_totals where in_period(ts) limit {_FEW_RESPONSES + 1})
"""
_CALENDAR = """
    select key as day, (
        select count(*) from turns indexed by turns_started
        where started_at >= json_extract(value, '$[0]') and started_at < json_extract(value, '$[1]')
            and origin <> 'copied-context' and is_of_chosen(thread_id)
            and thread_id not in (select thread_id from threads where role <> 'main')
    ) as turns
    from json_each(:days)
"""
_FAILING = """
    select tool, error_class, count(*) as failures, max(ts) as last_at, item_id
    from items indexed by items_not_ok
    where status <> 'ok' and status in ('failed', 'denied') and origin <> 'copied-context' and in_period(ts)
        and is_of_chosen(thread_id)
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
    findings = ask(db, built_in()["detectors"], untimed, 20, dialect_for(filters)).records
    running = filtered(db, _RUNNING, untimed | {"now": ""})
    annotate(db, running, "thread", "thread_id")
    spent = breakdowns(db, now)
    current = spent.pop("whole")[0] | filtered(db, _WORK, now)[0]
    responses = db.execute(expand(_RESPONSES), now).fetchone()[0]
    is_advised = advise == "yes" or (not advise and responses <= _FEW_RESPONSES)
    recent, recent_spent = newest(db, now if current["sessions"] else untimed, 8)
    return {
        "period": chosen.document,
        "current": current,
        "previous": before and _totals(db, filters | before),
        **spent,
        "calendar": calendar | {"days": _turns_by_day(db, untimed, calendar_start, calendar_end)},
        "recent": recent,
        "pinned": _pinned(db),
        "running": running,
        "limits": open_limits(db, filters),
        "plans": this_month(db, filters) if history.config.plans else [],
        "advice": entries(db, now, current["usd"])[:1] if is_advised else None,
        "findings": findings,
        "failing_tools": filtered(db, _FAILING, now),
        "everything": everything,
        "health": holdings.problems(db),
        "last_sync": holdings.last_sync(db),
        "_revision": revision(db),
        "_recent_spent": recent_spent,
        "_scope": {key: value for key, value in now.items() if value},
        "_before": before and filters | before,
    }


def _totals(db: sqlite3.Connection, filters: Mapping[str, str]) -> Record:
    return with_uncounted(filtered(db, f"select {_SPENT}", filters)[0]) | filtered(db, _WORK, filters)[0]


def _turns_by_day(
    db: sqlite3.Connection, filters: Mapping[str, str], first: date, last: date
) -> list[Record]:
    zone = time_zone(filters["tz"])
    days = (str(first + timedelta(days=number)) for number in range((last - first).days + 1))
    bounds = {day: [moment(day, zone, name) for name in ("since", "until")] for day in days}
    found = filtered(db, _CALENDAR, {**filters, "days": json.dumps(bounds)})
    return [day for day in found if day["turns"]]


def _pinned(db: sqlite3.Connection) -> list[Record]:
    sql = "select lineage_id from tags join threads using (thread_id) where key = ? group by 1"
    return described(
        db,
        [lineage_id for (lineage_id,) in db.execute(f"{sql} order by max(changed_at) desc", [PIN])],
    )
