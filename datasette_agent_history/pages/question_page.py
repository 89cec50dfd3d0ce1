"""A question's answer as a page: its chart, a page of its table, and what must be said of them."""

import math
import re
import sqlite3
from collections.abc import Mapping

from ..base.formatting import heading
from ..base.parameters import FILTERS
from ..base.records import Record
from ..base.uncounted import not_recorded
from ..questions.answers import Answer
from ..questions.question import Question
from ..questions.summaries import condensed
from .answer_table import table_of
from .drilling import Drill
from .links import Links
from .plots import plot

MOST_ROWS, _ROWS_ON_A_PAGE = 100_000, 200
_WHOLE_COST = (
    "cost_by_day",
    "cost_by_month",
    "cost_by_project",
    "cost_by_branch",
    "cost_by_commit",
    "cost_by_pull_request",
    "models_and_effort",
    "spend_by_action",
)


def introduction(question: Question) -> Record:
    def named(name: re.Match[str]) -> str:
        return _quoted_heading(name[1]) if name[1] in (*question.columns, *question.parameters) else name[0]

    return {"question": question, "filters": FILTERS, "about": re.sub(r"`(\w+)`", named, question.about)}


def _quoted_heading(column: str) -> str:
    return f"“{heading(column)}”"


def shown(
    db: sqlite3.Connection,
    question: Question,
    found: Record,
    given: Mapping[str, str],
    links: Links,
    page: int,
    with_chart: bool = True,
) -> Record:
    """`found` is the answer of the question's capability to the parameters `given`."""
    whole, warnings = found["_answer"], list(found["warnings"])
    answer, notes = condensed(whole, _quoted_heading)
    drill = Drill(links, {k: v for k, v in given.items() if question.parameters[k] is FILTERS.get(k)})
    pages = max(math.ceil(len(answer.rows) / _ROWS_ON_A_PAGE), 1)
    page, chart = min(page, pages), None
    rows = answer.rows[(page - 1) * _ROWS_ON_A_PAGE : page * _ROWS_ON_A_PAGE]
    if with_chart and (wanted := question.drawn):
        if lacking := sorted({wanted.x, wanted.y, wanted.color, wanted.size} - {"", *whole.columns}):
            warnings.append(f"There is no chart, since the answer has no column `{lacking[0]}`.")
        elif wanted.y and (wanted.x or wanted.is_ranking):
            chart = plot(wanted, whole.records, drill)
            if rows and not chart and wanted.measure:
                warnings.append(
                    f"There is no chart, since no row has a figure for {_quoted_heading(wanted.measure)}."
                )
    return {
        "answer": answer,
        "table": table_of(db, Answer(answer.columns, rows), drill),
        "page": page,
        "pages": pages,
        "notes": notes + not_recorded(found["uncounted"]),
        "warnings": warnings,
        "omissions": found.get("_omissions"),
        "chart": chart,
        "total": _total(question, whole),
        "drill": drill,
        "limit": _limit_reached(question, given, whole),
    }


def _limit_reached(question: Question, given: Mapping[str, str], answer: Answer) -> int | None:
    """The question's own `limit`, if the answer stops there."""
    limit = question.parameters.get("limit")
    most = limit and limit.kind == "integer" and (given.get("limit") or limit.default)
    return int(most) if most and len(answer.rows) == int(most) else None


def _total(question: Question, answer: Answer) -> Record | None:
    """The cost of all rows, where each dollar that passes the filters is in just one of them."""
    if question.name not in _WHOLE_COST or answer.truncated:
        return None
    total = {name: sum(row.get(name) or 0 for row in answer.records) for name in ("usd", "missing_usd")}
    return total | {"is_partly_unpriced": any(row.get("unpriced_share") for row in answer.records)}
