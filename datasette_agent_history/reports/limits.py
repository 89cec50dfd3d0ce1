"""`limits`: how much of each plan's allowance is used, and whether it will last."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from operator import itemgetter

from agent_history_ingest.model import periods, times
from agent_history_ingest.model.errors import BadValueError

from ..base.capabilities import capability
from ..base.formatting import in_minutes, money
from ..base.history import History
from ..base.parameters import FILTERS, NOW, checked
from ..base.records import Record
from ..questions.macros import expand
from ..questions.plans import WHOSE, whose
from . import limit_spending
from .limit_spending import BLOCK
from .limit_windows import Account, Owner, Window, accounts, moment
from .limit_wording import share

LIMIT_FILTERS = {name: FILTERS[name] for name in ("since", "until", *WHOSE)}
_PAST, _PRESENT, _STRAY_FOR = timedelta(days=30), timedelta(days=8), timedelta(hours=5)
_HOUR, _MINUTE, _MILLISECOND = timedelta(hours=1), timedelta(minutes=1), timedelta(milliseconds=1)
# The first few responses of a window say nothing of the rest, unless they have used much of it.
_LEAST_PASSED, _MUCH_USED = 0.05, 0.25
_LATEST_WORK = "select max(min(updated_at, :now)) from chosen where started_at <= :now"
_HAS_STRAYS = """
    select 1 from limit_samples where ts between ? and ? and thread_id not in (select thread_id from threads) limit 1
"""
# An answer of bounded size would otherwise lose the present to make room for the past.
_PAST_FOR_AGENTS = 12
_NAMES = {300: "5 hours", 1440: "Day", 10_080: "Week", 43_200: "30 days"}


@capability(
    "limits",
    NOW,
    filters=LIMIT_FILTERS,
    example="agent-history limits --runtime codex",
    more="Call again with since and until for earlier windows.",
)
def limits(history: History, filters: Mapping[str, str], now: str) -> Record:
    """Show how much of each rate limit is used, when it resets, and whether it will last at this pace.

    `results` has the latest window of each limit, with the sessions that used it. `windows` and `hits` cover the
    period: by default the last 30 days, or those up to the latest work. For an agent with no samples, `estimates`
    and `blocks` have five-hour blocks of spend instead.
    """
    db, given = history.db, checked(LIMIT_FILTERS, filters, "limits")
    values = _values(given, now)
    (latest,) = db.execute(expand(_LATEST_WORK), values).fetchone()
    end = latest if latest and latest < _before(values["now"], _PAST) else values["now"]
    zone = periods.time_zone(given["tz"])
    since, until = (periods.moment(given[name], zone, name) for name in ("since", "until"))
    until = min(until or (values["now"] if since else end), values["now"])
    since = min(since or _before(until, _PAST), until)
    values["from"] = _before(min(since, _before(end, _PAST)), _PRESENT)
    found = accounts(db, values)
    current = _current(found, moment(values["now"]))
    unsampled = _unsampled(limit_spending.blocks(db, values), found)
    windows = [_past(account, window) for account in found for window in account.windows if window.resets]
    windows = _within(windows, "resets_at", since, until)
    blocks = _within([each for own in unsampled.values() for each in own], "ends_at", since, until)
    past = {"hits": _hits(windows, blocks), "windows": windows, "blocks": blocks}
    most = _PAST_FOR_AGENTS if history.most_rows else None
    return {
        "now": values["now"],
        "period": {"since": since, "until": until},
        "results": [row | _spent(db, values, account, window, found) for account, window, row in current],
        "estimates": [_estimate(db, values, owner, own) for owner, own in unsampled.items()],
        **{name: [_without_points(row) for row in rows[:most]] for name, rows in past.items()},
        "truncated": any(rows[:most] != rows for rows in past.values()),
        "warnings": [
            *_left_out(db, values),
            *(
                f"A limit is the whole account's, so the filter {name} was ignored."
                for name, value in given.items()
                if value and name not in LIMIT_FILTERS
            ),
        ],
        "_windows": windows,
    }


def _left_out(db: sqlite3.Connection, values: Mapping[str, str]) -> Iterator[str]:
    if db.execute(_HAS_STRAYS, [_before(values["now"], _STRAY_FOR), values["now"]]).fetchone():
        yield (
            "Some limits are left out, because the sessions whose status line showed them are not in the history. "
            "`agent-history sources` lists the folders that are read."
        )


def open_limits(db: sqlite3.Connection, filters: Mapping[str, str]) -> list[Record]:
    """The windows that have yet to reset, without their sessions."""
    values = _values(filters, "")
    values["from"] = _before(values["now"], _PRESENT)
    current = _current(accounts(db, values), moment(values["now"]))
    return [row | {"as_of": values["now"]} for *_, row in current if row["state"] != "reset"]


def _values(given: Mapping[str, str], now: str) -> dict[str, str]:
    if not (stored := times.normalised(now) if now else times.now()):
        raise BadValueError("now", f"now must be a UTC time such as 2026-03-31T14:00Z, not {now!r}.")
    return dict.fromkeys(FILTERS, "") | whose(given) | {"now": stored}


def _before(ts: str, span: timedelta) -> str:
    return times.stamp(moment(max(ts, "1971-01-01T00:00Z")) - span)


def _within(rows: list[Record], end: str, since: str, until: str) -> list[Record]:
    kept = (row for row in rows if row[end] > since and row["started_at"] < until)
    return sorted(kept, key=lambda row: row["started_at"], reverse=True)


def _without_points(row: Record) -> Record:
    return {name: value for name, value in row.items() if name != "points"}


def _hits(windows: list[Record], blocks: list[Record]) -> list[Record]:
    """In a block, it is known only that the agent was refused, and not by which limit."""
    hits = [row for row in windows if row["hit_at"]]
    hits += [
        block | {"window": None, "resets_at": None}
        for block in blocks
        if block["hit_at"]
        and not any(
            (row["runtime"], row["user"]) == (block["runtime"], block["user"])
            and row["hit_at"] < block["ends_at"]
            and block["hit_at"] < row["resets_at"]
            for row in hits
        )
    ]
    return sorted(hits, key=lambda row: row["hit_at"], reverse=True)


def _identity(account: Account, window: Window) -> Record:
    minutes = window.minutes
    return account.owner._asdict() | {
        "plan": account.plan,
        "limit_id": account.limit_id,
        "window": _NAMES.get(minutes) or in_minutes(minutes * 60_000),
        "window_minutes": minutes,
        "started_at": window.start and times.stamp(window.start),
        "resets_at": window.resets and times.stamp(window.resets),
        "hit_at": window.hit_at,
    }


def _past(account: Account, window: Window) -> Record:
    """A window of more than a day has `points` for the chart: how it filled, by the hour."""
    row = _identity(account, window) | {"peak_share": max(each.percent for each in window.readings) / 100}
    if window.minutes > 1440:
        points = sorted(
            (ts, each.percent / 100) for each in window.readings for ts in (each.first_at, each.last_at)
        )
        row["points"] = [points[0], *{ts[:13]: (ts, share) for ts, share in points}.values()]
    return row


def _current(found: Sequence[Account], now: datetime) -> list[tuple[Account, Window, Record]]:
    """The account sampled last comes first. Another is listed only while it has a window open."""
    latest = {
        account: [
            max(own, key=lambda each: each.latest.last_at) for _, own in sorted(account.by_length.items())
        ]
        for account in found
    }
    last_at = {account: max(each.latest.last_at for each in windows) for account, windows in latest.items()}
    listed: Counter[object] = Counter()
    current = []
    for account in sorted(found, key=last_at.__getitem__, reverse=True):
        rows = {window: _standing(window, now) for window in latest[account]}
        is_open = {window: row["state"] != "reset" for window, row in rows.items()}
        if listed[key := (account.owner, account.limit_id)] and not any(is_open.values()):
            continue
        listed[key] += 1
        which = {
            "account": listed[key],
            "model": max((each.latest for each in rows), key=itemgetter(0)).model,
        }
        current += [
            (account, window, _identity(account, window) | which | row)
            for window, row in rows.items()
            if is_open[window] or window.latest.last_at == last_at[account]
        ]
    return current


def _standing(window: Window, now: datetime) -> Record:
    """The pace is the window's average up to its last sample. The outlook is for going on at it from now."""
    latest, length = window.latest, timedelta(minutes=window.minutes)
    used, sampled = latest.percent / 100, moment(latest.last_at)
    row: Record = {
        "used_share": used,
        "sampled_at": latest.last_at,
        "sample_age_ms": (now - sampled) // _MILLISECOND,
    }
    row |= dict.fromkeys(("passed_share", "pace_share_per_hour", "projected_share", "runs_out_at"))
    if now >= (window.resets or sampled + length):
        outlook = f"It was at {share(used)}, and has reset since. There is no newer sample."
        return row | {"used_share": None, "state": "reset", "outlook": outlook}
    if window.start:
        row["passed_share"] = round(max((now - window.start) / length, 0), 6)
    if latest.is_hit:
        return row | {"state": "reached", "outlook": "The limit is reached."}
    if not window.start or not window.resets:
        return row | {
            "state": "unknown",
            "outlook": "The agent did not say when it resets, so there is no pace.",
        }
    passed = sampled - window.start
    if passed < (_MINUTE if used >= _MUCH_USED else length * _LEAST_PASSED):
        return row | {
            "state": "unknown",
            "outlook": "The last sample came too early in the window to tell the pace.",
        }
    pace = used / (passed / _HOUR)
    projected = round(used + pace * ((window.resets - now) / _HOUR), 6)
    row |= {"pace_share_per_hour": round(pace, 6), "projected_share": projected}
    if projected <= 1:
        return row | {
            "state": "lasts",
            "outlook": f"At this pace it lasts, and ends at {share(projected)}.",
        }
    left = timedelta(seconds=round(3600 * (1 - used) / pace))
    early = window.resets - now - left
    outlook = f"At this pace it runs out in {_span(left)}, which is {_span(early)} before it resets."
    return row | {"state": "runs out", "runs_out_at": times.stamp(now + left), "outlook": outlook}


def _span(span: timedelta) -> str:
    return in_minutes(span / _MILLISECOND)


def _spent(
    db: sqlite3.Connection,
    values: Mapping[str, str],
    account: Account,
    window: Window,
    found: Sequence[Account],
) -> Record:
    if not (start := window.start) or not (end := window.resets):
        return limit_spending.by_session(db, []) | {"usd": None}
    spent = limit_spending.responses(db, values, account.owner, start, end)
    first, last = times.stamp(start), times.stamp(end)
    rivals = [
        other
        for other in found
        if other is not account
        and other.owner == account.owner
        and any(first <= each.last_at < last for own in other.windows for each in own.readings)
    ]
    return limit_spending.by_session(
        db, limit_spending.on_account(spent, account, rivals) if rivals else spent
    )


def _unsampled(blocks: Mapping[Owner, list[Record]], found: Sequence[Account]) -> dict[Owner, list[Record]]:
    """The blocks of each agent that was not sampled in its latest one, the latest used first."""
    sampled_at: dict[Owner, str] = {}
    for account in found:
        last_at = max(window.latest.last_at for window in account.windows)
        sampled_at[account.owner] = max(sampled_at.get(account.owner, ""), last_at)
    by_use = sorted(blocks.items(), key=lambda item: item[1][-1]["started_at"], reverse=True)
    return {owner: own for owner, own in by_use if sampled_at.get(owner, "") < own[-1]["started_at"]}


def _estimate(
    db: sqlite3.Connection, values: Mapping[str, str], owner: Owner, blocks: list[Record]
) -> Record:
    *earlier, block = blocks
    start, now = moment(block["started_at"]), moment(values["now"])
    spent = limit_spending.responses(db, values, owner, start, start + BLOCK)
    row = block | limit_spending.by_session(db, spent) | {"is_open": now < start + BLOCK}
    row |= {"usd_per_hour": None, "projected_usd": None}
    row["largest_usd"] = max((each["usd"] for each in earlier), default=None)
    passed = now - moment(min((each["ts"] for each in spent), default=values["now"]))
    outlook = [] if row["is_open"] else ["This block is over."]
    if row["is_open"] and row["usd"] and passed >= BLOCK * _LEAST_PASSED:
        pace = row["usd"] / (passed / _HOUR)
        projected = row["usd"] + pace * ((start + BLOCK - now) / _HOUR)
        row |= {"usd_per_hour": round(pace, 6), "projected_usd": round(projected, 6)}
        outlook.append(f"At {money(pace)} an hour it ends at {money(projected)}.")
    if row["largest_usd"]:
        outlook.append(f"The largest block before it was {money(row['largest_usd'])}.")
    return row | {"outlook": " ".join(outlook)}
