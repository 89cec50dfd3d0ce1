"""Reading `7d`, a date or a time as a person means it, in their time zone."""

import re
from calendar import monthrange
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import TypeVar

from . import times
from .errors import BadValueError

Day = TypeVar("Day", bound=date)
_BOUNDS = ("since", "until", "before")
_AGO = re.compile(r"([0-9]{1,6}) ?(min|mo|[mhdwy])")
_MONTHS = {"mo": 1, "y": 12}
_UNITS = {"m": "minutes", "min": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_OFFSET = re.compile(r"(?:UTC|GMT)?([+ −-])([0-9]{1,2})(?::?(00|15|30|45))?")
_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
_WEEK = re.compile(r"([0-9]{4})-?w([0-9]{2})")
_DATE = re.compile(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}")


@lru_cache(maxsize=64)
def time_zone(name: str) -> tzinfo | None:
    """The zone with this name or offset. None, for an empty name, stands for the machine's own."""
    if not name:
        return None
    if name.upper() in ("UTC", "Z"):
        return UTC
    # A + in a URL arrives as a space.
    if (match := _OFFSET.fullmatch(name)) and int(match[2]) <= 14:
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] in "+ " else -offset)
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadValueError(
            "tz", f"tz must be a time zone such as Europe/Paris, UTC or +05:30, not {name!r}."
        ) from None


def moment(text: str, zone: tzinfo | None, name: str) -> str | None:
    """The stored form of a `since` or `until`, or None if it is empty.

    A day, a week or a month as `until` includes all of itself. Times are rounded down to the quarter hour,
    which is the grain of the usage rollup.
    """
    if not (text := text.strip()):
        return None
    try:
        point = _point(text.lower(), zone, after=name == "until").astimezone(UTC)
        return times.stamp(point.replace(minute=point.minute // 15 * 15, second=0, microsecond=0))
    except (ValueError, OverflowError, OSError):
        raise BadValueError(
            name,
            f"{name} must be like 7d, 12h, 3mo, 1y, today, last-week, this-month, 2026-W14, 2026-03, "
            f"2026-03-31 or 2026-03-31T14:00, not {text!r}.",
        ) from None


def calendar_span(text: str, zone: tzinfo | None) -> tuple[str, date, date] | None:
    """If the text names a day, a week or a month: which of those, its first day, and the day after its last.

    Weeks start on Monday. Raises ValueError for one that the calendar does not have.
    """
    text, today = text.strip().lower(), datetime.now(zone).date()
    if text in ("today", "yesterday"):
        unit, first = "day", today - timedelta(days=text == "yesterday")
    elif text in ("this-week", "last-week"):
        unit, first = "week", today - timedelta(days=today.weekday(), weeks=text == "last-week")
    elif text in ("this-month", "last-month"):
        unit, first = "month", months_later(today.replace(day=1), -(text == "last-month"))
    elif match := _WEEK.fullmatch(text):
        unit, first = "week", date.fromisocalendar(int(match[1]), int(match[2]), 1)
    elif _MONTH.fullmatch(text):
        unit, first = "month", date.fromisoformat(f"{text}-01")
    elif _DATE.fullmatch(text):
        unit, first = "day", date.fromisoformat(text)
    else:
        return None
    days = {"day": 1, "week": 7, "month": monthrange(first.year, first.month)[1]}[unit]
    return unit, first, first + timedelta(days=min(days, (date.max - first).days))


def months_later(day: Day, months: int) -> Day:
    """The same day of that month, or its last if it is shorter."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def read_as_minutes(given: Mapping[str, object]) -> list[str]:
    """A warning for each bound such as `3m`, by which many people mean months."""
    matches = {name: _AGO.fullmatch(str(given.get(name) or "").strip().lower()) for name in _BOUNDS}
    return [
        f"{name} {match[0]} was read as minutes. Write {match[1]}mo for months, or {match[1]}min for minutes."
        for name, match in matches.items()
        if match and match[2] == "m"
    ]


def _point(text: str, zone: tzinfo | None, after: bool) -> datetime:
    if match := _AGO.fullmatch(text):
        count, unit = int(match[1]), match[2]
        if unit in _MONTHS:
            return months_later(datetime.now(UTC), -count * _MONTHS[unit])
        return datetime.now(UTC) - timedelta(**{_UNITS[unit]: count})
    span = calendar_span(text, zone)
    point = datetime.fromisoformat((span[2] if after else span[1]).isoformat() if span else text.upper())
    return point if point.tzinfo or zone is None else point.replace(tzinfo=zone)
