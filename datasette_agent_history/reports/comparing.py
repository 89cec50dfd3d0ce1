"""The calendar around a period: its days, the period to compare it with, and its neighbours."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

from agent_history_ingest.model.periods import calendar_span, moment, months_later, time_zone

_EARLIEST, _LATEST = "1970-01-02T00:00:00.000Z", "9998-01-01T00:00:00.000Z"
_NAMES = {"day": "{:%Y-%m-%d}", "week": "{:%G-W%V}", "month": "{:%Y-%m}"}
Filters = Mapping[str, str]


def local(ts: str, filters: Filters) -> datetime:
    """The time on the person's clock."""
    point = datetime.fromisoformat(min(max(ts, _EARLIEST), _LATEST))
    return point.astimezone(time_zone(filters.get("tz", ""))).replace(tzinfo=None)


def bounds_of(period: str) -> dict[str, str]:
    """The filters that a period's name stands for. One that is over also ends."""
    is_over = period == "yesterday" or period.startswith("last-")
    return {"since": "" if period == "all" else period, "until": period * is_over}


def _bound(filters: Filters, name: str) -> datetime | None:
    ts = moment(filters.get(name, ""), time_zone(filters.get("tz", "")), name)
    return local(ts, filters) if ts else None


def _now(filters: Filters) -> datetime:
    return local(datetime.now(UTC).isoformat(), filters)


def days_of(filters: Filters) -> tuple[date | None, date | None]:
    """The first and the last local day that the period touches, where it has such a bound."""
    since, until = _bound(filters, "since"), _bound(filters, "until")
    return since and since.date(), until and (until - timedelta(seconds=1)).date()


def whole_span(filters: Filters) -> tuple[str, date, date] | None:
    """If the period is one day, week or month of the calendar: which, its first day, and the day after it."""
    zone = time_zone(filters.get("tz", ""))
    span = calendar_span(filters.get("since", ""), zone)
    if not span or not _EARLIEST < span[1].isoformat() < _LATEST:
        return None
    if until := filters.get("until"):
        return span if calendar_span(until, zone) == span else None
    return span if span[1] <= _now(filters).date() < span[2] else None


def neighbours(filters: Filters) -> tuple[str, str | None] | None:
    """The names of the day, week or month before and after. What has not begun has no name."""
    if not (span := whole_span(filters)):
        return None
    unit, first, after = span
    name = _NAMES[unit].format
    return name(first - timedelta(days=1)), name(after) if after <= _now(filters).date() else None


def months_between(first_at: str | None, last_at: str | None, filters: Filters) -> list[date]:
    """The first day of each local month that this time touches, the latest first."""
    if not first_at or not last_at:
        return []
    first, last = (12 * at.year + at.month - 1 for at in (local(first_at, filters), local(last_at, filters)))
    return [date(number // 12, number % 12 + 1, 1) for number in range(last, first - 1, -1)]


def period_before(filters: Filters) -> dict[str, str] | None:
    """As long a time just before. A week or month that is not over is held against as much of the last one."""
    since, until, now = _bound(filters, "since"), _bound(filters, "until"), _now(filters)
    if not since:
        return None
    span, end = whole_span(filters), max(until or now, since)
    if span and span[0] == "month":
        start, so_far = months_later(since, -1), months_later(now, -1)
    else:
        length = span[2] - span[1] if span else end - since
        start = since - min(length, since - datetime(1970, 1, 1))
        so_far = start + (now - since)
    end = so_far if span and span[1] <= now.date() < span[2] else since
    return {"since": start.isoformat(timespec="minutes"), "until": end.isoformat(timespec="minutes")}
