"""Our pages. Each calls one function, and answers with its result as JSON or through a template."""

import json
import re
import sqlite3
from datetime import datetime
from functools import partial
from itertools import groupby

from datasette.utils.asgi import Response

from agent_history_ingest.model.errors import BadInputError

from ..base.query import parse
from ..base.records import Record
from ..pages import charts, lineage_chart
from ..pages.cards import Room
from ..questions.registry import questions_in
from ..questions.summaries import described
from ..reports import holdings
from ..reports.health import health
from ..reports.overview import PERIODS, overview
from ..search.searching import search
from ..sessions.activity import lineage_over_time
from ..sessions.listing import SORTS, list_sessions, suggestions
from ..sessions.paging import session_page, whole_item
from ..sharing.export import DEPTHS
from .web import View, Visit, route
from .write_rules import may_tag

PREFIX = r"^/-/history/(?P<database>[^/]+?)"
AS_JSON = r"(?:\.(?P<format>json))?$"
_SESSIONS_ON_A_PAGE, _RESULTS_ON_A_PAGE = 50, 20
# A text that is left off a page leaves a link in its place.
_MOST_BYTES, _FOR_LINKS = 490_000, 50_000


def routes() -> list[tuple[str, View]]:
    lists = {"sessions": _sessions, "search": _search, "questions": _questions, "health": _health}
    subjects = {"session": _session, "lineage": _lineage, "item": _item}
    return [
        (rf"{PREFIX}/?{AS_JSON}", route(_overview)),
        *((rf"{PREFIX}/{name}{AS_JSON}", route(page)) for name, page in lists.items()),
        *((rf"{PREFIX}/{name}/(?P<subject>.+?){AS_JSON}", route(page)) for name, page in subjects.items()),
    ]


def whole_number(args: dict[str, str], name: str, default: int, most: int = 10**9) -> int:
    """Takes the argument out, leaving the filters."""
    text = args.pop(name, "") or str(default)
    if not re.fullmatch("[0-9]{1,10}", text) or not min(default, 1) <= int(text) <= most:
        raise BadInputError(
            f"{name} must be a whole number from {min(default, 1)} to {most:,}, not {text[:40]!r}."
        )
    return int(text)


async def _overview(visit: Visit) -> Response:
    revision = await visit.run(holdings.revision)
    document = await visit.run(lambda db: overview(db, visit.args))
    return await visit.page(
        "overview.html",
        document,
        periods=PERIODS,
        spend=charts.spend_bars(document["by_day"], document["period"]),
        activity=charts.calendar_cells(document["calendar"]),
        revision=f"{revision}-{datetime.now().minute}",
    )


async def _sessions(visit: Visit) -> Response:
    filters = dict(visit.args)
    page, sort = whole_number(filters, "page", 1), filters.pop("sort", "") or "recent"
    size = whole_number(filters, "limit", _SESSIONS_ON_A_PAGE, 1000 if visit.format == "json" else 200)
    document = await visit.run(lambda db: list_sessions(db, filters, sort, size, (page - 1) * size))
    document |= {"page": page, "pages": max(-(-document["total"] // size), 1)}
    return await visit.page(
        "sessions.html", document, sort=sort, sorts=SORTS, suggestions=await visit.run(suggestions)
    )


async def _search(visit: Visit) -> Response:
    filters = dict(visit.args)
    text = filters.pop("q", "")
    limit = whole_number(filters, "limit", _RESULTS_ON_A_PAGE, 200 if visit.format == "json" else 100)
    separately = bool(filters.pop("include_duplicates", ""))
    document = await visit.run(lambda db: search(db, text, filters, limit, include_duplicates=separately))
    return await visit.page("search.html", document, limit=limit, suggestions=await visit.run(suggestions))


async def _questions(visit: Visit) -> Response:
    questions = [described(question) for question in questions_in(visit.registry)]
    groups = [
        (name, list(members)) for name, members in groupby(questions, lambda question: question["group"])
    ]
    return await visit.page("questions.html", {"results": questions}, groups=groups)


async def _health(visit: Visit) -> Response:
    document = await visit.run(lambda db: health(db, visit.registry, visit.args.get("checks") == "all"))
    return await visit.page("health.html", document)


async def _session(visit: Visit) -> Response:
    page, only, query = (
        whole_number(dict(visit.args), "page", 0),
        visit.args.get("only", ""),
        visit.args.get("q", ""),
    )

    def read(db: sqlite3.Connection) -> tuple[Record, str]:
        # One snapshot, so that the revision is that of what is shown, and pages are cut once.
        db.execute("begin")
        try:
            document = session_page(db, visit.subject, page, only, query)
            return document, holdings.revision(db, document["record"]["lineage_id"])
        finally:
            db.rollback()

    document, revision = await visit.run(read)
    page_with = partial(
        visit.page,
        "session_part.html" if visit.args.get("part") else "session.html",
        document,
        cwd=document["record"]["cwd"],
        chart=charts.usage_lines(document["usage"]) if len(document["usage"]) > 1 else None,
        terms=json.dumps([term.words for term in parse(query).terms]),
        depths=DEPTHS,
        may_tag=may_tag(visit),
        revision=revision,
    )
    response = await page_with(room=(room := Room()))
    if visit.format == "html" and (excess := len(response.body.encode()) - _MOST_BYTES) > 0:
        return await page_with(room=Room(room.used - excess - _FOR_LINKS))
    return response


async def _item(visit: Visit) -> Response:
    offset = whole_number(dict(visit.args), "offset", 0)
    item = await visit.run(lambda db: whole_item(db, visit.subject, offset))
    return await visit.page(
        "item_part.html" if visit.args.get("part") else "item.html", item, item=item, may_tag=may_tag(visit)
    )


async def _lineage(visit: Visit) -> Response:
    tree = await visit.run(lambda db: lineage_over_time(db, visit.subject))
    if visit.format == "json":
        return visit.json(tree)
    return await visit.page(
        "lineage.html", tree, layout=lineage_chart.lay_out(tree, bool(visit.args.get("all")))
    )
