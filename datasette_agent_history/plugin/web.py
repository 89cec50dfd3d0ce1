"""What every route of ours does: find the history, check permission, run off the event loop, and answer."""

import functools
import hmac
import os
import sqlite3
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, TypeVar
from urllib.parse import unquote

from datasette.utils import sqlite_timelimit, tilde_decode, tilde_encode
from datasette.utils.asgi import Forbidden, NotFound, Response

from agent_history_ingest.model.errors import BadInputError, BadValueError, HistoryError, NotFoundError
from agent_history_ingest.model.periods import time_zone

from ..base.capabilities import Capability, for_json
from ..base.history import History
from ..base.parameters import NoSuchPageError
from ..base.records import Record
from ..base.unknown_values import Unknown
from ..pages.contexts import of_answer
from ..pages.links import Links, with_query
from ..pages.rendering import render
from . import compat
from .served import Served, histories, opened, review_of

Result = TypeVar("Result")
View = Callable[..., Awaitable[Any]]
PREFIX = r"^/-/history/(?P<database>[^/]+?)"
AS_JSON = r"(?:\.(?P<format>json))?$"
STRICT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class RefusedError(HistoryError):
    """The request is well formed, but whoever made it may not do this."""


class TooLargeError(HistoryError):
    """The request's body is past a limit."""


def status_of(error: HistoryError) -> int:
    kinds = {BadInputError: 400, RefusedError: 403, NotFoundError: 404, TooLargeError: 413}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 503)


def error_json(message: str, status: int) -> Response:
    return Response.json({"ok": False, "error": message, "status": status}, status, dict(_HEADERS))


def unreadable(history: Served) -> HistoryError:
    return HistoryError(
        f"The file of the database {history.name} is missing, or is no longer a history. "
        "It is served again as soon as `agent-history sync` has built it."
    )


async def run_on(datasette: Any, history: Served, function: Callable[[sqlite3.Connection], Result]) -> Result:
    db = datasette.get_database(history.name)

    def within_time_limit(connection: sqlite3.Connection) -> Result:
        if getattr(connection, "is_stand_in", False):
            raise unreadable(history)
        try:
            with sqlite_timelimit(connection, compat.time_limit_ms(db)):
                return function(connection)
        except sqlite3.DatabaseError as error:
            if "interrupted" in str(error):
                raise HistoryError(
                    "That took longer than sql_time_limit_ms. Narrow it, or raise the limit."
                ) from None
            raise HistoryError(f"The database cannot be read: {error}.") from None

    result: Result = await db.execute_fn(within_time_limit)
    return result


def links_to(datasette: Any, history: Served) -> Links:
    return Links(datasette.setting("base_url"), tilde_encode(datasette.get_database(history.name).route))


class Refused(str):
    """What was typed, with what is wrong with it. `templates/forms.html` says that beside the field."""

    problem: str
    status: int
    candidates: list[Record]


@dataclass
class Visit:
    """One request for one history."""

    datasette: Any
    request: Any
    history: Served
    refused: dict[str, Refused] = field(default_factory=dict)
    """Arguments that were left out of `args`, since they cannot be used."""
    unknown: list[Unknown] = field(default_factory=list)
    has_form: bool = False
    """Whether the page names bad values beside their fields. Otherwise they are named at its top."""

    @functools.cached_property
    def args(self) -> dict[str, str]:
        """Datasette keeps names that start with an underscore for itself."""
        return {name: self.request.args[name] for name in self.request.args if not name.startswith("_")}

    @property
    def subject(self) -> str:
        return unquote(self.request.url_vars.get("subject") or "").replace("\0", "")

    @property
    def format(self) -> str:
        return self.request.url_vars.get("format") or "html"

    @property
    def links(self) -> Links:
        return links_to(self.datasette, self.history)

    def refuse(self, error: BadValueError | NoSuchPageError) -> None:
        self.refused[error.parameter] = typed = Refused(self.args.pop(error.parameter))
        typed.problem = getattr(error, "summary", str(error))
        typed.status = status_of(error)
        typed.candidates = getattr(error, "candidates", [])

    def _zone(self) -> tzinfo | None:
        try:
            return time_zone(self.args.get("tz", ""))
        except BadValueError as error:
            self.refuse(error)
            return time_zone("")

    def here(self, ending: str = "", /, **changes: object) -> str:
        """This page's address, with some arguments changed."""
        scope = self.request.scope
        raw_path = (scope.get("raw_path") or b"").decode().partition("?")[0]
        path = scope.get("route_path") or raw_path or scope["path"]
        return with_query(f"{self.links.base}{path.lstrip('/')}{ending}", **(self.args | changes))

    async def run(self, function: Callable[[sqlite3.Connection], Result]) -> Result:
        return await run_on(self.datasette, self.history, function)

    async def open(self, function: Callable[[History], Result]) -> Result:
        return await self.run(lambda db: function(opened(self.datasette, self.history, db)))

    async def ask(self, capability: Capability, most_rows: int | None = None) -> Record:
        def answer(history: History) -> Record:
            history.most_rows, history.is_for_reading = most_rows, self.format == "html"
            with history.snapshot():
                return capability.answer(history, self.args | subject, "web")

        if capability.redacts:
            from ..redaction.teaching import redactor_for

            # Under no time limit, which a first scan of a large history would pass.
            database = self.datasette.get_database(self.history.name)
            await database.execute_fn(lambda db: redactor_for(opened(self.datasette, self.history, db)))
        subject = {"subject": self.subject} if "subject" in capability.parameters_on("web") else {}
        return await self.open(answer)

    async def may(self, action: str, query: str | None = None) -> bool:
        return await compat.may(self.datasette, self.request.actor, action, self.history.name, query)

    def send(self, body: str, content_type: str, status: int = 200, **headers: str) -> Response:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        all_headers = _HEADERS | {"Content-Security-Policy": STRICT_POLICY} | named
        return Response(body, status, all_headers, f"{content_type}; charset=utf-8")

    def json(self, document: Record, status: int = 200) -> Response:
        cors = {"Access-Control-Allow-Origin": "*"} if self.datasette.cors else {}
        return Response.json(for_json(document), status=status, headers=_HEADERS | cors)

    async def html(
        self, template: str, context: Record, status: int = 200, policy: str = STRICT_POLICY
    ) -> Response:
        shared = {"links": self.links, "here": self.here, "history": self.history}
        zone = self._zone() if status < 400 else None
        if status < 400:
            shared["links"] = replace(self.links, zone=self.args.get("tz"))
        shared |= {"zone": zone, "may_sql": await self.may("execute-sql")}
        shared |= {"args": self.args | self.refused, "unknown": self.unknown, "has_form": self.has_form}
        shared["is_in_review"] = bool(review_of(self.datasette))
        database = self.datasette.get_database(self.history.name)
        # Highlighting a long session takes long enough to hold up other requests.
        body = await database.execute_fn(lambda _: render(template, shared | context))
        status = max([status, *(each.status for each in self.refused.values())])
        return self.send(body, "text/html", status, Content_Security_Policy=policy)

    async def page(self, template: str, document: Record, **more: object) -> Response:
        """The document as HTML, with `more` beside it."""
        return await self.html(template, of_answer(document) | more)

    async def failure(self, error: HistoryError) -> Response:
        status = status_of(error)
        wants_page = "text/html" in self.request.headers.get("accept", "")
        if self.format.endswith(("json", "csv")) or (self.request.method == "POST" and not wants_page):
            return error_json(str(error), status)
        context = {"status": status, "message": getattr(error, "summary", str(error))}
        context["candidates"] = getattr(error, "candidates", [])
        return await self.html("error.html", context, status)


def has_token(request: Any) -> bool:
    token, given = os.environ.get("AGENT_HISTORY_TOKEN"), request.headers.get("authorization", "")
    scheme, _, credentials = given.partition(" ")
    if not token or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(credentials.encode("latin-1"), os.fsencode(token))


def route(handler: Callable[[Visit], Awaitable[Any]], methods: tuple[str, ...] = ("GET",)) -> View:
    async def view(request: Any, datasette: Any) -> Any:
        wanted = tilde_decode(request.url_vars["database"])
        served = histories(datasette).values()
        found = [each for each in served if datasette.get_database(each.name).route == wanted]
        if not found:
            raise NotFound("No agent history is served under that name.")
        visit = Visit(datasette, request, found[0])
        query = request.url_vars.get("query")
        if request.method.replace("HEAD", "GET") not in methods:
            return Response.text("Method not allowed", status=405, headers={"Allow": ", ".join(methods)})
        # The token is for writing, so it opens no page. A browser's preflight carries no credentials at all.
        excused = request.method == "OPTIONS" or (request.method == "POST" and has_token(request))
        if not excused and not await visit.may("view-query" if query else "view-database", query):
            raise Forbidden("You do not have permission to view this history.")
        try:
            return await handler(visit)
        except HistoryError as error:
            return await visit.failure(error)

    return view
