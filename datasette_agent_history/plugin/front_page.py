"""What stands above Datasette's own list of databases: each history's headline figures, and its search."""

from typing import Any

from markupsafe import Markup

from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import named
from ..base.history import History
from ..base.records import Record
from ..pages.rendering import render
from .served import histories
from .web import Visit


async def headlines(datasette: Any, request: Any) -> Markup:
    visits = [Visit(datasette, request, history) for history in histories(datasette).values()]
    visible = [each for each in visits if await each.may("view-database")]
    return Markup().join([await _headline(visit) for visit in visible])


async def _headline(visit: Visit) -> Markup:
    """A history that cannot be read must not take the other databases' front page with it."""
    try:
        found = await visit.open(_overview)
    except HistoryError as error:
        found = {"problem": str(error)}
    return Markup(render("headline.html", found | {"links": visit.links, "history": visit.history}))


def _overview(history: History) -> Record:
    with history.snapshot():
        return named("overview").answer(history, {"advise": "no"}, "web")
