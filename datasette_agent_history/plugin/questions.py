"""Questions as canned queries. Datasette serves their JSON; the page and the CSV are ours."""

import json
import math
import re
import sqlite3
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.formatting import heading
from ..base.parameters import FILTERS, Parameter
from ..base.records import Record
from ..base.spreadsheet import as_csv
from ..pages.answer_table import table_of
from ..pages.drilling import Drill
from ..pages.plots import plot
from ..questions.answers import Answer, values_for
from ..questions.asking import capability_of
from ..questions.question import Question
from ..questions.summaries import command_line, condensed
from ..sessions.listing import suggestions
from .forms import ask_leniently
from .served import Served, config_of, histories, registry_of
from .web import STRICT_POLICY, View, Visit, error_json, links_to, route, run_on, status_of

_ROWS_ON_A_PAGE, _MOST_ROWS = 200, 100_000
_PAGE = Parameter("_page", "Which page of the table.", "integer", "1")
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
# Vega compiles its expressions with Function(), and adds style elements.
_VEGA_POLICY = STRICT_POLICY.replace("script-src 'self'", "script-src 'self' 'unsafe-eval'").replace(
    "style-src 'self'", "style-src 'self' 'unsafe-inline'"
)
_JSON_PATH = re.compile(r"/([^/]+)/(\w+)\.json$")


def _by_route(datasette: Any) -> dict[str, Served]:
    return {links_to(datasette, history).route: history for history in histories(datasette).values()}


def routes(datasette: Any) -> list[tuple[str, View]]:
    if not (served := "|".join(map(re.escape, _by_route(datasette)))):
        return []
    names = "|".join(registry_of(datasette))
    return [
        (rf"^/(?P<database>{served})/(?P<query>{names})(\.(?P<format>csv|rows\.json))?$", route(_question))
    ]


async def _question(visit: Visit) -> Response:
    question = registry_of(visit.datasette)[visit.request.url_vars["query"]]
    if visit.format != "html":
        answer = (await visit.ask(capability_of(question)))["_answer"]
        if visit.format == "csv":
            return visit.send(as_csv(answer.columns, answer.rows), "text/csv")
        # For datasette-vega. Datasette's own JSON stops at max_returned_rows, and a chart would not say so.
        return visit.send(json.dumps(answer.records, default=str), "application/json")
    visit.has_form = True
    context: Record = {"question": question, "filters": FILTERS, "suggestions": await visit.run(suggestions)}
    context["about"] = re.sub(
        r"`(\w+)`",
        lambda name: (
            _quoted_heading(name[1]) if name[1] in (*question.columns, *question.parameters) else name[0]
        ),
        question.about,
    )
    try:
        found = await ask_leniently(visit, capability_of(question), _MOST_ROWS)
    except BadInputError as error:
        return await visit.html("question.html", context | {"error": str(error)}, status=400)
    context |= await visit.run(lambda db: _shown(db, question, found, visit))
    return await visit.html(
        "question.html", context, policy=_VEGA_POLICY if context["vega"] else STRICT_POLICY
    )


def _quoted_heading(column: str) -> str:
    return f"“{heading(column)}”"


def _shown(db: sqlite3.Connection, question: Question, found: Record, visit: Visit) -> Record:
    whole = found["_answer"]
    shown, notes = condensed(whole, _quoted_heading)
    given = {name: value for name, value in visit.args.items() if value and name in question.parameters}
    drill = Drill(visit.links, {k: v for k, v in given.items() if question.parameters[k] is FILTERS.get(k)})
    pages = max(math.ceil(len(shown.rows) / _ROWS_ON_A_PAGE), 1)
    try:
        page = min(_PAGE.value(visit.request.args.get("_page"), "_page"), pages)
    except BadInputError as error:
        page, found["warnings"] = 1, [*found["warnings"], f"{error} This is the first page."]
    rows = shown.rows[(page - 1) * _ROWS_ON_A_PAGE : page * _ROWS_ON_A_PAGE]
    chart, vega, warnings = None, None, found["warnings"]
    if visit.request.args.get("_vega") and rows:
        plugin = import_module("datasette_vega")
        assets = {"scripts": plugin.extra_js_urls(), "styles": plugin.extra_css_urls()}
        vega = {kind: [visit.links.base + url[1:] for url in urls] for kind, urls in assets.items()}
    elif wanted := question.drawn:
        if lacking := sorted({wanted.x, wanted.y, wanted.color, wanted.size} - {"", *whole.columns}):
            warnings.append(f"There is no chart, since the answer has no column `{lacking[0]}`.")
        elif wanted.y and (wanted.x or wanted.is_ranking):
            chart = plot(wanted, whole.records, drill)
            if rows and not chart and wanted.measure:
                warnings.append(
                    f"There is no chart, since no row has a figure for {_quoted_heading(wanted.measure)}."
                )
    return {
        "answer": shown,
        "table": table_of(db, Answer(shown.columns, rows), drill),
        "page": page,
        "pages": pages,
        "notes": notes,
        "warnings": warnings,
        "chart": chart,
        "vega": vega,
        "total": _total(question, whole),
        "drill": drill,
        "limit": _limit_reached(question, given, whole),
        "command": command_line(question, given, _named_file(visit)),
    }


def _limit_reached(question: Question, given: Mapping[str, str], answer: Answer) -> int | None:
    """The question's own `limit`, if the answer stops there."""
    limit = question.parameters.get("limit")
    most = limit and limit.kind == "integer" and (given.get("limit") or limit.default)
    return int(most) if most and len(answer.rows) == int(most) else None


def _named_file(visit: Visit) -> Path | None:
    """What the command needs as --db. Whoever reads a published copy is not told where its server keeps it."""
    path = visit.history.path
    if visit.history.published_level:
        return Path(path.name)
    return None if path == config_of(visit.datasette).database().absolute() else path


def _total(question: Question, answer: Answer) -> Record | None:
    """The cost of all rows, where each dollar that passes the filters is in just one of them."""
    if question.name not in _WHOLE_COST or answer.truncated:
        return None
    total = {name: sum(row.get(name) or 0 for row in answer.records) for name in ("usd", "missing_usd")}
    return total | {"is_partly_unpriced": any(row.get("unpriced_share") for row in answer.records)}


async def refusal(datasette: Any, scope: Any) -> Response | None:
    """Refuse a bad parameter before Datasette runs a question for its JSON."""
    match = _JSON_PATH.search(scope["path"])
    served = _by_route(datasette) if match else {}
    if not match or match[1] not in served or not (question := registry_of(datasette).get(match[2])):
        return None
    # Reversed, because of a repeated name Datasette takes the first.
    pairs = reversed(parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True))
    given = {name: value for name, value in pairs if not name.startswith("_")}
    try:
        await run_on(datasette, served[match[1]], lambda db: values_for(db, question, given))
    except HistoryError as error:
        # Permission is yet to be checked, so the answer must not list titles.
        return error_json(getattr(error, "summary", str(error)), status_of(error))
    return None
