"""`report`: what was done in a period, by project."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache

from agent_history_ingest.model.periods import time_zone

from ...base.capabilities import capability
from ...base.formatting import period_name
from ...base.history import History
from ...base.parameters import FILTERS, On, Parameter, checked
from ...base.records import Record
from ...redaction.teaching import redactor_for
from ...sessions.selection import values_of, warnings_about
from ..comparing import bounds_of, days_of, local
from . import tally
from .accounts import Accounts
from .markdown import as_markdown

PERIODS = ("yesterday", "today", "last-week", "this-week", "last-month", "this-month", "7d", "30d", "all")
DETAILS = ("full", "titles", "totals")
_TIMES = ("since", "until", "tz")


@capability(
    "report",
    Parameter("period", "Unless since or until is given.", "|".join(PERIODS), "7d"),
    Parameter(
        "detail",
        "How much the Markdown says: everything, one line for each session, or only totals by project and day.",
        "|".join(DETAILS),
        "full",
        mcp=On(default="titles"),
    ),
    filters=FILTERS,
    example="agent-history report --period last-week --project shop",
    redacts=True,
    more="Call again with a shorter period, one project, or less detail.",
)
def report(history: History, filters: Mapping[str, str], period: str, detail: str) -> Record:
    """Report what was done in a period, by project, for a stand-up or an invoice.

    It gives sessions and how they ended, commits, pull requests, active time, cost and what was left unfinished, as
    redacted Markdown that is made without a model.
    """
    db, scope = history.db, checked(FILTERS, filters, "report")
    if not (scope["since"] or scope["until"]):
        scope |= bounds_of(period)
    values = tally.fixed(values_of(db, scope, "report"))
    works = tally.work_in(db, values)
    clean = cache(redactor_for(history).clean if history.clean is str else history.clean)
    accounts = Accounts(db, values, clean)
    sessions = sorted(accounts.of(works), key=lambda each: each["first_at"] or "")
    found = tally.totals(works) | {"by_day": tally.by_day(db, works, values), "results": sessions}
    for project in found["projects"]:
        project["project"] = accounts.name(project["project"])
    found = {"period": _period(values, found["by_day"])} | found
    stated = {name: clean(scope[name]) for name in FILTERS if scope[name] and name not in _TIMES}
    if scope["project"]:
        stated["project"] = accounts.name(scope["project"]) or ""
    return found | {
        "markdown": as_markdown(found, stated, detail, time_zone(values["tz"])),
        "warnings": [*_runs_on(scope), *warnings_about(db, values)],
        "_scope": {name: value for name, value in scope.items() if value},
    }


def _period(values: Mapping[str, str], days: list[Record]) -> Record:
    """An open end is named after today, and an open start after the first day of work."""
    first, last = days_of(values)
    worked = [datetime.fromisoformat(row["day"]).date() for row in days if row["day"]]
    last = last or max([datetime.now(time_zone(values["tz"])).date(), *worked, *filter(None, [first])])
    first = first or min(worked, default=None)
    name = period_name(min(first, last), last) if first else f"Up to {period_name(last, last)}"
    edges = {
        word: local(values[end], values) for word, end in (("from", "since"), ("to", "until")) if values[end]
    }
    if odd := [f"{word} {at:%H:%M}" for word, at in edges.items() if at.hour or at.minute]:
        name += f", {' '.join(odd)}"
    return {"name": name, "since": values["since"] or None, "until": values["until"] or None}


def _runs_on(scope: Mapping[str, str]) -> Iterator[str]:
    """An invoice for last month must not quietly hold this month too."""
    if (name := scope["since"].strip().lower()) in ("last-week", "last-month") and not scope["until"]:
        words = name.replace("-", " ")
        yield f"This runs from the start of {words} up to now. For {words} alone, also set until to {name}."
