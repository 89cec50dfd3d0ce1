"""Reading `7d`, a date or a time as a person means it, in their time zone."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from . import times
from .errors import BadInputError

_AGO = re.compile(r"([0-9]{1,6}) ?([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_OFFSET = re.compile(r"(?:UTC|GMT)?([+ −-])([0-9]{1,2})(?::?(00|15|30|45))?")
_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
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
        raise BadInputError(
            f"tz must be a time zone such as Europe/Paris, UTC or +05:30, not {name!r}."
        ) from None


def moment(text: str, zone: tzinfo | None, name: str) -> str | None:
    """The stored form of a `since` or `until`, or None if it is empty.

    A day or a month as `until` includes all of itself. Times are rounded down to the quarter hour, which is
    the grain of the usage rollup.
    """
    if not (text := text.strip()):
        return None
    try:
        point = _point(text.lower(), zone, after=name == "until").astimezone(UTC)
        return times.stamp(point.replace(minute=point.minute // 15 * 15, second=0, microsecond=0))
    except (ValueError, OverflowError, OSError):
        raise BadInputError(
            f"{name} must be like 7d, 12h, today, last-month, 2026-03, 2026-03-31 or 2026-03-31T14:00, "
            f"not {text!r}."
        ) from None


def _point(text: str, zone: tzinfo | None, after: bool) -> datetime:
    if match := _AGO.fullmatch(text):
        return datetime.now(UTC) - timedelta(**{_UNITS[match[2]]: int(match[1])})
    if text in ("today", "yesterday"):
        text = (datetime.now(zone).date() - timedelta(days=text == "yesterday")).isoformat()
    if text in ("this-month", "last-month"):
        first = datetime.now(zone).date().replace(day=1)
        text = f"{first - timedelta(days=text == 'last-month'):%Y-%m}"
    if _MONTH.fullmatch(text):
        point = (datetime.fromisoformat(f"{text}-01") + timedelta(days=31 * after)).replace(day=1)
    else:
        point = datetime.fromisoformat(text.upper()) + timedelta(days=after and bool(_DATE.fullmatch(text)))
    return point if point.tzinfo or zone is None else point.replace(tzinfo=zone)
