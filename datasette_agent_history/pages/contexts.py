"""What a template needs besides its capability's answer, whether a server or a static site shows it."""

import json
from datetime import date, timedelta
from itertools import groupby

from ..base.formatting import period_name
from ..base.query import parse
from ..base.records import Record
from ..questions.question import Chart
from ..reports.comparing import days_of, whole_span
from . import charts
from .drilling import Drill
from .links import Links
from .plots import plot

_SPEND = Chart("bar", "day", "usd", "runtime")


def of_answer(answer: Record) -> Record:
    """A template gets `_given` as `given`."""
    return {key.lstrip("_"): value for key, value in answer.items()}


def overview(answer: Record, links: Links) -> Record:
    drill = Drill(links, answer["_scope"])
    first, last = (date.fromisoformat(answer["period"][name]) for name in ("since", "until"))
    span = whole_span(answer["_scope"])
    last = span[2] - timedelta(days=1) if span else last
    return {
        "drill": drill,
        "dates": period_name(first, last),
        "dates_before": answer["_before"] and period_name(*days_of(answer["_before"])),
        "spend": plot(_SPEND, answer["by_day"], drill, (first, last)),
        "activity": charts.calendar_cells(answer["calendar"]),
    }


def questions(answer: Record) -> Record:
    groups = groupby(answer["results"], lambda question: question["group"])
    return {"groups": [(name, list(each)) for name, each in groups]}


def session(answer: Record, query: str = "") -> Record:
    return {
        "cwd": answer["record"]["cwd"],
        "chart": charts.usage_lines(answer["usage"]) if len(answer["usage"]) > 1 else None,
        "terms": json.dumps([term.words for term in parse(query).terms]),
    }
