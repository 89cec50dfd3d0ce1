"""When agents were at work, as stretches of the clock, so that time can be cut at an edge and counted only once."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from ...base.records import Record

Span = tuple[int, int]
"""A start and an end, in milliseconds since 1970."""
_STEPS = "select ts from items where turn_id = ? and ts > ? and ts < ? order by ts"


def instant(ts: str) -> int:
    return round(datetime.fromisoformat(ts).timestamp() * 1000)


def spans_of(db: sqlite3.Connection, turn: Record) -> list[Span]:
    """They add up to the turn's `active_ms`. What that leaves out is taken from its longest silences."""
    start, end = instant(turn["started_at"]), instant(turn["ended_at"])
    if (idle := end - start - turn["active_ms"]) <= 0:
        return [(start, end)]
    steps = db.execute(_STEPS, [turn["turn_id"], turn["started_at"], turn["ended_at"]])
    gaps = pairwise([start, *(instant(ts) for (ts,) in steps), end])
    spans = []
    for before, after in sorted(gaps, key=lambda gap: gap[0] - gap[1]):
        taken = min(idle, after - before)
        spans.append((before, after - taken))
        idle -= taken
    return spans


def within(spans: Iterable[Span], since: str | None, until: str | None) -> list[Span]:
    """In order, with each moment once."""
    if since or until:
        least, most = since and instant(since), until and instant(until)
        spans = ((max(start, least or start), min(end, most or end)) for start, end in spans)
    return list(_joined((start, end) for start, end in spans if start < end))


def _joined(spans: Iterable[Span]) -> Iterator[Span]:
    """Each moment once."""
    reached = None
    for start, end in sorted(spans):
        if reached is None or end > reached:
            yield start if reached is None or start > reached else reached, end
            reached = end


def length(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in _joined(spans))


def length_by_day(spans: Iterable[Span], zone: tzinfo | None) -> dict[str, int]:
    days: dict[str, int] = {}
    name, midnight = "", 0
    for start, end in _joined(spans):
        while start < end:
            if not name or start >= midnight:
                day = datetime.fromtimestamp(start / 1000, zone).date()
                name, midnight = day.isoformat(), _end_of(day, zone, start)
            stop = min(end, midnight)
            days[name] = days.get(name, 0) + stop - start
            start = stop
    return days


def _end_of(day: date, zone: tzinfo | None, after: int) -> int:
    """Where the clocks go back across midnight, it comes twice."""
    midnights = (datetime.combine(day + timedelta(days=1), time(fold=fold), zone) for fold in (0, 1))
    return next(at for each in midnights if (at := round(each.timestamp() * 1000)) > after)
