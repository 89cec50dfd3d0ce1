"""Where a value falls on a chart, in percent of its width or height, and how the axis is labelled."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from agent_history_ingest.model.periods import months_later

from ..base.formatting import cell

COLOURS = 6
UNNAMED = "Not recorded"
_MOST_TICKS, _MOST_BARS = 6, 110
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


class Tick(NamedTuple):
    at: float
    label: str


def label(column: str, value: object) -> str:
    if column == "weekday" and isinstance(value, str):
        return re.sub(r"^[1-7] (?=\w)", "", value)  # The number is there to sort by.
    return UNNAMED if value in (None, "") else cell(column, value)


def untitled(thread_id: object) -> str:
    """A copy that holds only facts has no titles at all, so the id must tell them apart."""
    return f"Untitled {str(thread_id or '')[:13]}".rstrip()


class Amounts:
    """From zero, or below it, to a round number."""

    def __init__(self, column: str, values: Sequence[float]) -> None:
        low, high = min([0, *values]), max([0, *values])
        step = self._round(column, (high - low) / 4 or 0.25)
        if all(isinstance(value, int) for value in values):
            step = math.ceil(step)
        first = math.floor(low / step)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        self.low, self.high = first * step, last * step
        self.ticks = [Tick(self.at(n * step), self._label(column, n * step)) for n in range(first, last + 1)]

    def at(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)

    @staticmethod
    def _round(column: str, least: float) -> float:
        if column.endswith("_ms") and 1000 < least <= 1000 * _ROUND_SECONDS[-1]:
            return next(1000 * seconds for seconds in _ROUND_SECONDS if 1000 * seconds >= least)
        power = 10 ** max(math.floor(math.log10(least)), -2)
        return float(next(size * power for size in (1, 2, 5, 10) if size * power >= least))

    @staticmethod
    def _label(column: str, value: float) -> str:
        text = cell(column, round(value) if value == round(value) else value)
        return re.sub(r"\.0+(?!\d)| 0[hms]$", "", text) if value else "0"


class Categories:
    """Each value has an equal share of the axis."""

    def __init__(self, column: str, values: Iterable[Any]) -> None:
        found = list(dict.fromkeys(values))
        if all(isinstance(value, int | float) for value in found):
            found = list(range(24)) if column == "hour" and set(found) <= set(range(24)) else sorted(found)
        self.places, self.count = {value: n for n, value in enumerate(found)}, len(found)
        self.all_ticks = [Tick(self.at(value), label(column, value)) for value in found]
        room = max(72 // (2 + max(len(tick.label) for tick in self.all_ticks)), 1)
        self.ticks = self.all_ticks[:: math.ceil(self.count / room)]

    def at(self, value: Any) -> float:
        return 100 * (self.places[value] + 0.5) / self.count


class Calendar:
    """Every day from the first to the last. Too many to draw are gathered into weeks, or months."""

    def __init__(self, first: date, last: date, finest: str = "day", may_gather: bool = True) -> None:
        units = ("day", "week", "month")
        for self.unit in units[units.index(finest) :]:
            back = {"day": 0, "week": first.weekday(), "month": first.day - 1}[self.unit]
            self.start = first - timedelta(days=back)
            self.count = self.place(last) + 1
            if self.count <= _MOST_BARS or not may_gather:
                break
        self.ticks = self._ticks(first, last)

    def place(self, day: date) -> int:
        if self.unit == "month":
            return (day.year - self.start.year) * 12 + day.month - self.start.month
        return (day - self.start).days // (7 if self.unit == "week" else 1)

    def days(self, place: int) -> tuple[date, date]:
        """The first and the last in that place."""
        if self.unit == "month":
            return months_later(self.start, place), months_later(self.start, place + 1) - timedelta(days=1)
        length = 7 if self.unit == "week" else 1
        first = self.start + timedelta(days=place * length)
        return first, first + timedelta(days=length - 1)

    def at(self, value: date) -> float:
        """A day is in the middle of its place, and a time as far along as it is."""
        if not isinstance(value, datetime):
            return 100 * (self.place(value) + 0.5) / self.count
        first, last = self.days(place := self.place(value.date()))
        passed = (value - datetime(first.year, first.month, first.day)) / (last - first + timedelta(days=1))
        return 100 * (place + passed) / self.count

    def name(self, place: int) -> str:
        first = self.days(place)[0]
        return {
            "day": f"{first:%a} {first.day} {first:%b %Y}",
            "week": f"Week of {first.day} {first:%b %Y}",
            "month": f"{first:%B %Y}",
        }[self.unit]

    def _ticks(self, first: date, last: date) -> list[Tick]:
        if self.unit != "month" and (last - first).days <= 130:
            step = math.ceil(self.count / (_MOST_TICKS + 1))
            days = (self.days(place)[0] for place in range(step // 2, self.count, step))
            return [Tick(self.at(day), f"{day.day} {day:%b}") for day in days]
        start = months_later(first.replace(day=1), self.unit != "month" and first.day > 1)
        count = (last.year - start.year) * 12 + last.month - start.month + 1
        step = next((n for n in (1, 2, 3, 6) if count <= n * (_MOST_TICKS + 1)), 12 * math.ceil(count / 84))
        months = (months_later(start, n) for n in range(-(start.month - 1) % step, count, step))
        return [Tick(self.at(month), f"{month:%b %Y}") for month in months]


class Series:
    """The colours of a chart. Past the largest few, the rest share the last."""

    def __init__(self, column: str, weighted: Iterable[tuple[Any, float]]) -> None:
        weights: Counter[str] = Counter()
        for value, weight in weighted:
            weights[label(column, value)] += abs(weight)  # type: ignore[assignment]
        named = [name for name, _ in weights.most_common() if name != UNNAMED]
        is_crowded = len(weights) > COLOURS
        # By name, so that a series keeps its colour from one period to the next.
        kept = sorted(named[: COLOURS - is_crowded])
        self._column, self._colours = column, {name: n for n, name in enumerate(kept)}
        self.names = dict(enumerate(kept))
        if is_crowded or UNNAMED in weights:
            self.names[COLOURS - 1] = f"{len(weights) - len(kept)} others" if is_crowded else UNNAMED
        if not named:
            self._colours, self.names = {UNNAMED: 0}, {}

    def colour(self, value: Any) -> int:
        return self._colours.get(label(self._column, value), COLOURS - 1)
