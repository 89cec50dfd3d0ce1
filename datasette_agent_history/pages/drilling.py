"""From a figure to the sessions behind it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

from agent_history_ingest.model.periods import calendar_span, time_zone

from ..base.parameters import FILTERS, NONE
from ..base.records import Record
from ..reports.comparing import days_of
from .links import Links

DIMENSIONS = ("day", "week", "month", "project", "branch", "model", "runtime")
"""The columns that the list of sessions can be filtered by."""
_SUBJECTS = ("item_id", "turn_id", "thread_id", "lineage_id", "sha")


class Drill:
    def __init__(self, links: Links, filters: Mapping[str, str]) -> None:
        self.links, self.filters = links, {name: filters[name] for name in FILTERS if filters.get(name)}
        self.zone, (self._first, self._last) = time_zone(filters.get("tz", "")), days_of(filters)

    def sessions(self, **narrower: object) -> str:
        return self.links.page("sessions", **(self.filters | narrower), sort="cost")

    def of_days(self, first: date, last: date, /, **narrower: object) -> str:
        """Where the period cuts these days short, so does the list."""
        if not self._first or first > self._first:
            narrower["since"] = first
        if not self._last or last < self._last:
            narrower["until"] = last
        return self.sessions(**narrower)

    def of_group(self, column: str, rows: list[Record]) -> str | None:
        """For rows that have one value in this column: its sessions, or else the subject of the only row."""
        subjects = {name: rows[0][name] for name in _SUBJECTS if name in rows[0] and len(rows) == 1}
        return self.of_row({column: rows[0][column]}) or self.of_row(subjects)

    def of_row(self, row: Record) -> str | None:
        """The row's own session if it names one, else those that share its day, project and the like."""
        shared = {name: row[name] or NONE for name in DIMENSIONS if name in row}
        if not shared.keys() & {"day", "week", "month"} or "thread_id" in row:
            for column in _SUBJECTS:
                if link := self.links.for_cell(column, row.get(column)):
                    return link
        days: tuple[date, date] | None = None
        for unit in ("month", "week", "day"):
            with suppress(ValueError, OverflowError):
                if span := calendar_span(str(shared.pop(unit, "")), self.zone):
                    days = (
                        span[1],
                        span[1] + timedelta(days=6) if unit == "week" else span[2] - timedelta(days=1),
                    )
        if days:
            return self.of_days(*days, **shared)
        return self.sessions(**shared) if shared else None
