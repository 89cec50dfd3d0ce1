"""Taking charge of how Datasette reads a history, and answering for one whose file is lost."""

from collections.abc import Awaitable, Callable
from typing import Any

from datasette.utils.asgi import Response

from . import compat, graphql, served
from .host_guard import App
from .pool import Pool
from .web import error_json, unreadable


def refresh(datasette: Any, is_starting: bool = False) -> None:
    """Before each request, since files change and a plugin may add a database at any time."""
    if not (names := [history.name for history in served.every_history(datasette)]):
        return
    for name in names + ["_memory"] * datasette.crossdb:
        db = datasette.get_database(name)
        if not (pool := compat.pool_of(db)):
            compat.read_through(db, pool := Pool(datasette, db))
            if not db.is_memory:
                compat.give_roomier_limits(datasette, db)
        if is_starting:
            compat.close_read_connections(db)
        pool.refresh()
    compat.allow_long_pages(datasette)


async def without_notes(datasette: Any, database: str) -> dict[str, list[str]]:
    """The database's page links each attached file as if it were served, and 1.0 fails on one that is not."""
    sql = "select name from pragma_database_list where name not in ('main', 'temp', 'notes')"
    rows = await datasette.get_database(database).execute(sql)
    return {"attached_databases": [row["name"] for row in rows]}


def refreshing(datasette: Any, app: App) -> App:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        refresh(datasette)
        await app(scope, receive, send)

    return serve


def screening(refusal: Callable[[Any], Awaitable[Response | None]], app: App) -> App:
    """Answers a request with its refusal, if it has one."""

    async def serve(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (response := await refusal(scope)):
            await response.asgi_send(send)
        else:
            await app(scope, receive, send)

    return serve


async def loss(datasette: Any, scope: Any) -> Response | None:
    history = served.history_at(datasette, scope["path"]) or graphql.history_at(datasette, scope["path"])
    if not history or history.is_readable:
        return None
    if b"text/html" in dict(scope["headers"]).get(b"accept", b""):
        return Response.text(str(unreadable(history)), status=503)
    return error_json(str(unreadable(history)), 503)
