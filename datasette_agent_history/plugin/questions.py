"""Questions as canned queries. Datasette serves their JSON; the page and the CSV are ours."""

import re
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.parameters import FILTERS
from ..base.records import Record
from ..base.spreadsheet import as_csv
from ..questions.answers import values_for
from ..questions.asking import capability_of
from ..questions.question import Question
from ..questions.summaries import condensed
from ..sessions.listing import suggestions
from .served import Served, histories, registry_of
from .web import STRICT_POLICY, View, Visit, error_json, links_to, route, run_on, status_of

_MOST_ROWS_ON_A_PAGE = 300
# Vega compiles its expressions with Function(), and adds style elements.
_CHART_POLICY = STRICT_POLICY.replace("script-src 'self'", "script-src 'self' 'unsafe-eval'").replace(
    "style-src 'self'", "style-src 'self' 'unsafe-inline'"
)
_JSON_PATH = re.compile(r"/([^/]+)/(\w+)\.json$")


def _by_route(datasette: Any) -> dict[str, Served]:
    return {links_to(datasette, history).route: history for history in histories(datasette).values()}


def routes(datasette: Any) -> list[tuple[str, View]]:
    if not (served := "|".join(map(re.escape, _by_route(datasette)))):
        return []
    names = "|".join(registry_of(datasette))
    return [(rf"^/(?P<database>{served})/(?P<query>{names})(\.(?P<format>csv))?$", route(_question))]


async def _question(visit: Visit) -> Response:
    question = registry_of(visit.datasette)[visit.request.url_vars["query"]]
    if visit.format == "csv":
        answer = (await visit.ask(capability_of(question)))["_answer"]
        return visit.send(as_csv(answer.columns, answer.rows), "text/csv")
    context: Record = {"question": question, "filters": FILTERS, "suggestions": await visit.run(suggestions)}
    try:
        found = await visit.ask(capability_of(question), _MOST_ROWS_ON_A_PAGE)
    except BadInputError as error:
        return await visit.html("question.html", context | {"error": str(error)}, status=400)
    context |= _shown(question, found, visit)
    policy = _CHART_POLICY if context["chart"] else STRICT_POLICY
    return await visit.html("question.html", context, policy=policy)


def _shown(question: Question, found: Record, visit: Visit) -> Record:
    shown, notes = condensed(found["_answer"])
    chart = None
    if question.chart and shown.rows:
        vega = import_module("datasette_vega")
        assets = {"scripts": vega.extra_js_urls(), "styles": vega.extra_css_urls()}
        chart = {kind: [visit.links.base + url[1:] for url in urls] for kind, urls in assets.items()}
    return {"answer": shown, "notes": notes + found["warnings"], "chart": chart}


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
