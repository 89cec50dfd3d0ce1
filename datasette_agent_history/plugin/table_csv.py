"""Datasette's own CSV of a history's tables and queries, in which no cell may be a formula either."""

from typing import Any

from ..base.spreadsheet import inert_rows
from .host_guard import App
from .served import history_at


def without_formulas(datasette: Any, app: App) -> App:
    async def serve(scope: Any, receive: Any, send: Any) -> None:
        is_rows = False

        async def send_inert(message: dict[str, Any]) -> None:
            nonlocal is_rows
            if message["type"] == "http.response.start":
                kind = {name.lower(): value for name, value in message["headers"]}.get(b"content-type", b"")
                is_rows = message["status"] == 200 and kind.startswith((b"text/csv", b"text/plain"))
            elif is_rows and message.get("body"):
                # Datasette sends one whole row at a time.
                message = message | {"body": inert_rows(message["body"].decode()).encode()}
            await send(message)

        await app(scope, receive, send_inert if _is_ours(datasette, scope) else send)

    return serve


def _is_ours(datasette: Any, scope: Any) -> bool:
    if scope["type"] != "http":
        return False
    is_csv = scope["path"].endswith(".csv") or b"_format=csv" in scope["query_string"]
    return is_csv and history_at(datasette, scope["path"]) is not None
