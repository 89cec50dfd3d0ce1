"""The period that the overview and the advice look at."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import NamedTuple

from agent_history_ingest.model.periods import time_zone

from ..base.parameters import Parameter
from ..base.records import Record
from .comparing import bounds_of, days_of, local

PERIODS = ("this-week", "this-month", "7d", "30d", "90d", "1y", "all")
PERIOD = Parameter(
    "period",
    "Unless since or until is given. Default: 30d, if it holds any work.",
    "|".join(("last-week", "last-month", *PERIODS)),
)


class Period(NamedTuple):
    name: str
    filters: dict[str, str]
    first: date
    last: date

    @property
    def document(self) -> Record:
        return {"name": self.name, "since": self.first.isoformat(), "until": self.last.isoformat()}


def chosen_period(filters: Mapping[str, str], name: str, everything: Record) -> Period:
    """`everything` has the history's `first_at` and `last_at`."""
    today = datetime.now(time_zone(filters["tz"])).date()
    earliest, latest = (
        local(ts, filters).date() if (ts := everything[key]) else today for key in ("first_at", "last_at")
    )
    if filters["since"] or filters["until"]:
        name, bounded = "custom", dict(filters)
    else:
        name = name or ("30d" if (today - latest).days < 30 else "all")
        bounded = {**filters, **bounds_of(name)}
    first, last = days_of(bounded)
    last = last or (latest if name == "all" else max(today, latest))
    return Period(name, bounded, min(first or earliest, last), last)
