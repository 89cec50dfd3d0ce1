"""Questions as canned queries. Datasette serves their JSON; the page and the CSV are ours."""

import json
import re
import sqlite3
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.parameters import Parameter
from ..base.records import Record
from ..base.spreadsheet import as_csv
from ..pages import question_page
from ..questions.answers import values_for
from ..questions.asking import capability_of
from ..questions.question import Question
from ..questions.summaries import command_line
from ..sessions.listing import suggestions
from .forms import ask_leniently
from .served import Served, config_of, histories, registry_of
from .web import STRICT_POLICY, View, Visit, error_json, links_to, route, run_on, status_of

_PAGE = Parameter("_page", "Which page of the table.", "integer", "1")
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
    context = question_page.introduction(question) | {"suggestions": await visit.run(suggestions)}
    try:
        found = await ask_leniently(visit, capability_of(question), question_page.MOST_ROWS)
    except BadInputError as error:
        return await visit.html("question.html", context | {"error": str(error)}, status=400)
    context |= await visit.run(lambda db: _shown(db, question, found, visit))
    return await visit.html(
        "question.html", context, policy=_VEGA_POLICY if context["vega"] else STRICT_POLICY
    )


def _shown(db: sqlite3.Connection, question: Question, found: Record, visit: Visit) -> Record:
    given = {name: value for name, value in visit.args.items() if value and name in question.parameters}
    try:
        page = _PAGE.value(visit.request.args.get("_page"), "_page")
    except BadInputError as error:
        page, found["warnings"] = 1, [*found["warnings"], f"{error} This is the first page."]
    vega = None
    if visit.request.args.get("_vega") and found["_answer"].rows:
        plugin = import_module("datasette_vega")
        assets = {"scripts": plugin.extra_js_urls(), "styles": plugin.extra_css_urls()}
        vega = {kind: [visit.links.base + url[1:] for url in urls] for kind, urls in assets.items()}
    shown = question_page.shown(db, question, found, given, visit.links, page, with_chart=not vega)
    return shown | {"vega": vega, "command": command_line(question, given, _named_file(visit))}


def _named_file(visit: Visit) -> Path | None:
    """What the command needs as --db. Whoever reads a published copy is not told where its server keeps it."""
    path = visit.history.path
    if visit.history.published_level:
        return Path(path.name)
    return None if path == config_of(visit.datasette).database().absolute() else path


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
