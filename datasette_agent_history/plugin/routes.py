"""Every address that the plugin answers."""

from typing import Any

from datasette.utils.asgi import NotFound, Response

from agent_history_ingest.model.errors import NotFoundError

from ..pages.links import STATIC
from ..sharing.exporting import FORMATS
from . import exports, following, pages, playbook, profiling, questions, tagging, traces
from .served import review_of
from .web import AS_JSON, PREFIX, View, Visit, route

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def all_routes(datasette: Any) -> list[tuple[str, View]]:
    return [
        (r"^/-/history-static/(?P<name>[a-z-]+\.(?P<kind>css|js|svg))$", _static_file),
        (rf"{PREFIX}/events$", route(following.events)),
        (rf"{PREFIX}/export/(?P<subject>.+)\.(?P<format>{'|'.join(FORMATS)})$", route(exports.export)),
        (rf"{PREFIX}/profile{AS_JSON}", route(profiling.profile, methods=("GET", "POST"))),
        (rf"{PREFIX}/tags{AS_JSON}", route(tagging.tags, methods=("GET", "POST"))),
        (rf"{PREFIX}/playbook{AS_JSON}", route(playbook.playbook, methods=("GET", "POST"))),
        (rf"{PREFIX}/traces(?:\.json)?$", route(traces.traces, methods=("POST", "OPTIONS"))),
        (rf"{PREFIX}/(?P<subject>review)$", route(_review)),
        *pages.routes(),
        *questions.routes(datasette),
        (rf"{PREFIX}/(?P<subject>.+?){AS_JSON}", route(_no_such_page)),
    ]


async def _review(visit: Visit) -> Response:
    review = review_of(visit.datasette)
    return await (visit.html("review.html", review) if review else _no_such_page(visit))


async def _no_such_page(visit: Visit) -> Response:
    raise NotFoundError(f"There is no page named {visit.subject[:80]!r}.")


async def _static_file(request: Any) -> Response:
    path = STATIC / request.url_vars["name"]
    if not path.is_file():
        raise NotFound("No such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable"} if request.args.get("v") else {}
    return Response(path.read_bytes(), 200, headers, f"{_TYPES[request.url_vars['kind']]}; charset=utf-8")
