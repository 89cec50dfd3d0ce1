"""A date in a query, such as "in March" or "last week". It is a hint, not a filter: memory is often off."""

import math
import re
from calendar import monthrange
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from .scope import Scope

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_UNIT = "|".join(_DAYS_IN)
_MONTH = "|".join([*_MONTHS, *(name[:3] for name in _MONTHS), "sept"])
_ORDINAL = r"(?:st|nd|rd|th)?"
_HINT = re.compile(
    rf"""(?<![^\s(])(?:(?P<lead>in|on|during|around|from|since|last|this|early|late|mid)\s+)?(?:
        (?P<iso>20\d\d-\d\d(?:-\d\d)?)
        | (?:(?P<day>\d\d?){_ORDINAL}\s+(?:of\s+)?)?(?P<month>{_MONTH})
          (?:\s+(?P<day_after>\d\d?){_ORDINAL}\b)?(?:,?\s*(?P<year>20\d\d))?
        | (?P<whole_year>20\d\d) | (?P<weekday>{"|".join(_WEEKDAYS)}) | (?P<unit>week|month|year)
        | (?P<near>today|yesterday) | (?P<count>\d\d?|{"|".join(_NUMBERS)}|a\ few)\s+(?P<ago>{_UNIT})s?\s+ago
    )(?=[?.,!;)]*(?:\s|$))""",
    re.I | re.X,
)
_FADING_DAYS = 7


class Hint(NamedTuple):
    text: str
    first: date
    last: date

    def nearness_of(self, scope: Scope) -> dict[str, float]:
        """For each session, 1 if it was worked in on the days named, and less with each day between."""
        found: dict[str, float] = {}
        for thread_id, times in scope.times.items():
            first, last = (date.fromisoformat(each[:10]) for each in times)
            near = math.exp(-max((self.first - last).days, (first - self.last).days, 0) / _FADING_DAYS)
            found[scope.lineages[thread_id]] = max(near, found.get(scope.lineages[thread_id], 0))
        return found


def hint_in(text: str, zone: tzinfo | None) -> Hint | None:
    """The first date outside quotes."""
    today = datetime.now(zone).date()
    for match in _HINT.finditer(re.sub(r'["“”][^"“”]*["“”]', '""', text)):
        parts = {name: value.lower() for name, value in match.groupdict("").items()}
        try:
            if days := _days(parts, today):
                return Hint(match[0], days[0], max(days[1], today) if parts["lead"] == "since" else days[1])
        except ValueError:
            continue  # The calendar has no such day, so these are ordinary words.
    return None


def _days(parts: dict[str, str], today: date) -> tuple[date, date] | None:
    lead = parts["lead"]
    if parts["iso"]:
        return _month_or_day(*map(int, parts["iso"].split("-")))
    if parts["month"]:
        month = [name[:3] for name in _MONTHS].index(parts["month"][:3]) + 1
        day = int(parts["day"] or parts["day_after"] or 0)
        is_to_come = (month, day) > (today.month, today.day) or (lead == "last" and month == today.month)
        # Alone, "may" and "march" are words like any other.
        is_date = day or parts["year"] or (lead and (lead, month) != ("this", 5))
        return _month_or_day(int(parts["year"] or today.year - is_to_come), month, day) if is_date else None
    if parts["whole_year"] and lead:
        return date(int(parts["whole_year"]), 1, 1), date(int(parts["whole_year"]), 12, 31)
    if parts["ago"]:
        count = parts["count"]
        number = int(count) if count.isdigit() else _NUMBERS.index(count) + 1 if count in _NUMBERS else 3
        length = _DAYS_IN[parts["ago"]]
        middle, slack = today - timedelta(number * length), timedelta(length // 2)
        return middle - slack, middle + slack
    if parts["near"]:
        return (today - timedelta(parts["near"] == "yesterday"),) * 2
    if parts["weekday"] and lead:
        return (today - timedelta((today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7 or 7),) * 2
    if parts["unit"] and lead in ("this", "last"):
        start = _start_of(parts["unit"], today)
        before = start - timedelta(1)
        return (start, today) if lead == "this" else (_start_of(parts["unit"], before), before)
    return None


def _month_or_day(year: int, month: int, day: int = 0) -> tuple[date, date]:
    return date(year, month, day or 1), date(year, month, day or monthrange(year, month)[1])


def _start_of(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1) if unit == "month" else day.replace(month=1, day=1)
