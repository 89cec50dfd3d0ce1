"""Taking charge of how Datasette reads a history, and answering for one whose file is lost."""

from typing import Any

from datasette.utils.asgi import Response

from . import compat, graphql, limits, served
from .host_guard import App
from .pool import Pool
from .web import error_json, unreadable


def refresh(datasette: Any, is_starting: bool = False) -> None:
    """Before each request, since files change and a plugin may add a database at any time."""
    if not (names := [history.name for history in served.every_history(datasette)]):
        return
    for name in names + ["_memory"] * datasette.crossdb:
        db = datasette.get_database(name)
        if not hasattr(db, "history_pool"):
            db.history_pool = Pool(datasette, db)
            compat.read_through(db, db.history_pool.execute)
            if not db.is_memory:
                compat.hide_attached_notes(db)
                db.ds = limits.SeenFromHistory(datasette, name)
        if is_starting:
            compat.close_read_connections(db)
        db.history_pool.refresh()
    limits.allow_long_pages(datasette)


def refreshing(datasette: Any, app: App) -> App:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        refresh(datasette)
        await app(scope, receive, send)

    return serve


def explaining_losses(datasette: Any, app: App) -> App:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        history = served.history_at(datasette, path) or graphql.history_at(datasette, path)
        if not history or history.is_readable:
            await app(scope, receive, send)
        elif b"text/html" in dict(scope["headers"]).get(b"accept", b""):
            await Response.text(str(unreadable(history)), status=503).asgi_send(send)
        else:
            await error_json(str(unreadable(history)), 503).asgi_send(send)

    return serve
