"""What was spent within a limit's window, and the five-hour blocks that stand in where there are no samples."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from agent_history_ingest.model import times

from ..base.records import Record, records
from ..questions.macros import expand
from ..sessions.listing import described
from .limit_windows import Account, Owner

BLOCK = timedelta(hours=5)
MOST_SESSIONS = 5
_RESPONSES = """
    select chosen.thread_id, chosen.lineage_id, used.ts, used.usd
    from chosen cross join responses as used using (thread_id)
    where runtime = :agent and os_user is :owner and updated_at >= :start and used.origin <> 'copied-context'
        and used.ts >= :start and used.ts < :end and used.ts <= :now
"""
_HOURS = """
    select
        runtime, os_user as user, substr(used.ts, 1, 13) || ':00:00.000Z' as hour, total(used.usd) as usd,
        sum(used.unpriced_responses) as unpriced_responses
    from usage_totals as used join chosen using (thread_id)
    where used.ts >= :from and used.ts <= :now group by 1, 2, 3 order by 1, 2, 3
"""
_REFUSALS = """
    select runtime, os_user, ts from chosen cross join events using (thread_id)
    where updated_at >= :from and kind = 'api_error' and events.origin <> 'copied-context' and ts <= :now and (
        message like '%usage limit%' or message like '%hit your%limit%' or message like '%hour limit reached%'
        or message like '%weekly limit reached%'
    )
    order by ts
"""


def responses(
    db: sqlite3.Connection, values: Mapping[str, str], owner: Owner, start: datetime, end: datetime
) -> list[Record]:
    within = {
        "agent": owner.runtime,
        "owner": owner.user,
        "start": times.stamp(start),
        "end": times.stamp(end),
    }
    return records(db, expand(_RESPONSES), {**values, **within})


def on_account(spent: Iterable[Record], account: Account, rivals: Sequence[Account]) -> list[Record]:
    """Of responses that several accounts may have paid for, this one's: the sample that followed each says whose."""
    seen: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for each in (account, *rivals):
        for reading in (reading for window in each.windows for reading in window.readings):
            for name in (reading.thread_id, f"session {reading.lineage_id}"):
                seen[name].append((reading.last_at, each is account))
    for samples in seen.values():
        samples.sort()

    def is_ours(response: Record) -> bool:
        samples = seen.get(response["thread_id"]) or seen.get(f"session {response['lineage_id']}")
        return bool(samples and samples[min(bisect_left(samples, (response["ts"],)), len(samples) - 1)][1])

    return list(filter(is_ours, spent))


def by_session(db: sqlite3.Connection, spent: Sequence[Record]) -> Record:
    """The cost, and the dearest sessions' shares of it. Those are not shares of the limit, which nobody is told."""
    costs: dict[str, list[float | None]] = defaultdict(list)
    for response in spent:
        costs[response["lineage_id"]].append(response["usd"])
    totals = {lineage_id: _total(each) for lineage_id, each in costs.items()}
    whole = _total([response["usd"] for response in spent])
    dearest = sorted(totals, key=lambda name: (-(totals[name]["usd"] or 0), -len(costs[name]), name))[
        :MOST_SESSIONS
    ]
    sessions = [
        {name: session[name] for name in ("id", "title", "project")}
        | (own := totals[session["id"]])
        | {"cost_share": round((own["usd"] or 0) / whole["usd"], 6) if whole["usd"] else None}
        for session in described(db, dearest)
    ]
    return whole | {"session_count": len(totals), "sessions": sessions}


def _total(costs: Sequence[float | None]) -> Record:
    priced = [usd for usd in costs if usd is not None]
    usd = round(sum(priced), 8) if priced or not costs else None
    return {"usd": usd, "unpriced_responses": len(costs) - len(priced)}


def blocks(db: sqlite3.Connection, values: Mapping[str, str]) -> dict[Owner, list[Record]]:
    """A block opens on the hour of the first response that no earlier block holds."""
    found: dict[Owner, list[Record]] = defaultdict(list)
    for hour in records(db, expand(_HOURS), values):
        own = found[owner := Owner(hour["runtime"], hour["user"])]
        if not own or hour["hour"] >= own[-1]["ends_at"]:
            ends_at = times.stamp(datetime.fromisoformat(hour["hour"]) + BLOCK)
            span = {"started_at": hour["hour"], "ends_at": ends_at, "hit_at": None}
            own.append(owner._asdict() | span | {"usd": 0.0, "unpriced_responses": 0, "is_estimate": True})
        own[-1]["usd"] = round(own[-1]["usd"] + hour["usd"], 8)
        own[-1]["unpriced_responses"] += hour["unpriced_responses"]
    for runtime, user, ts in db.execute(expand(_REFUSALS), values).fetchall():
        for block in found.get(Owner(runtime, user), ()):
            if block["started_at"] <= ts < block["ends_at"]:
                block["hit_at"] = block["hit_at"] or ts
    return found
