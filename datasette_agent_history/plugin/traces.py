"""The endpoint to which the Agents SDK's exporters send their traces."""

import asyncio
import json
from pathlib import Path

from datasette.utils.asgi import Response

from agent_history_ingest.machine import trace_spools
from agent_history_ingest.model.errors import BadInputError, HistoryError
from agent_history_ingest.reading import lenient

from .served import listed_setting
from .web import RefusedError, Visit, error_json, status_of
from .write_rules import read_body, require_writer

_MOST_BYTES = 20 * 1024**2
_IDS = {"trace": ("id",), "trace.span": ("id", "trace_id")}


async def traces(visit: Visit) -> Response:
    origins = [str(each).lower().rstrip("/") for each in listed_setting(visit.datasette, "trace_origins")]
    origin = visit.request.headers.get("origin")
    try:
        if visit.request.method == "OPTIONS":
            response = _preflight(visit, origin in origins)
        else:
            require_writer(visit, origins=origins)
            body = await read_body(visit, _MOST_BYTES)
            added = await asyncio.to_thread(_spool, visit.history.path, body)
            response = Response.json({"ok": True, "added": added})
    except HistoryError as error:
        response = error_json(str(error), status_of(error))
    response.headers["Vary"] = "Origin"
    if origin in origins:
        response.headers["Access-Control-Allow-Origin"] = origin
    return response


def _preflight(visit: Visit, is_listed: bool) -> Response:
    if not is_listed:
        raise RefusedError("A browser's origin must be listed under `trace_origins` in the config file.")
    asked = visit.request.headers.get("access-control-request-headers")
    headers = {
        "Access-Control-Allow-Methods": "POST",
        # The exporters add headers of their own, which change between releases.
        "Access-Control-Allow-Headers": asked or "authorization, content-type",
        "Access-Control-Allow-Private-Network": "true",
        "Access-Control-Max-Age": "600",
    }
    return Response("", status=204, headers=headers)


def _spool(database: Path, body: bytes) -> int:
    lines, folder = _lines(body), trace_spools.of_database(database)
    try:
        return trace_spools.append(folder, lines) if lines else 0
    except OSError as error:
        reason = error.strerror or "the spool is busy"
        raise HistoryError(f"The traces could not be stored: {reason}.") from None


def _lines(body: bytes) -> list[bytes]:
    try:
        document = lenient.loads(body.decode("utf-8", "replace"))
    except ValueError as error:
        raise BadInputError(f"The body is not valid JSON: {error}.") from None
    items = document.get("data") if isinstance(document, dict) else None
    if not isinstance(items, list):
        raise BadInputError('The body must be {"data": [...]}, as the SDK\'s exporters send it.')
    for number, item in enumerate(items):
        ids = _IDS.get(str(item.get("object"))) if isinstance(item, dict) else None
        if not ids or not all(isinstance(item.get(name), str) and item[name] for name in ids):
            raise BadInputError(f"data[{number}] is not a trace or a span with its ids. Nothing was stored.")
        item.pop("tracing_api_key", None)
    items.sort(key=lambda item: item["object"] != "trace")
    return [json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode() for item in items]
