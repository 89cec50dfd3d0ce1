"""Our tools at `/-/mcp`, beside datasette-mcp's own."""

import json
import logging
import sqlite3
from base64 import b64decode, b64encode
from functools import partial
from typing import Any

import click
from mcp.server.mcpserver import Context, MCPServer

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.capabilities import Capability
from ..base.history import Clean
from ..base.parameters import Parameter
from ..base.records import Record
from ..mcp.registration import register
from ..mcp.tools import answer, cleaner, offered_tools
from . import compat
from .served import Served, config_of, every_history, histories, opened, settings_of
from .web import RefusedError, run_on

_THEIR_ROW_TOOLS = ("execute_sql", "execute_canned_query")


def add_tools(datasette: Any, server: MCPServer) -> None:
    # The MCP library turns on INFO logging for the whole process when a server is made.
    for name in ("mcp", "httpx"):
        logging.getLogger(name).setLevel(logging.WARNING)
    if not histories(datasette):
        return
    try:
        config, tools = config_of(datasette), offered_tools(settings_of(datasette))
    except HistoryError as error:
        raise click.ClickException(str(error)) from None
    if config.mcp.redact:
        server.middleware.append(partial(_redacting, datasette))
    if not config.mcp.sql:
        server.remove_tool("execute_sql")  # datasette-mcp's own.

    async def run(tool: Capability, given: Record, ctx: Context) -> Record:
        actor = getattr(ctx.request_context.request, "scope", {}).get("actor")
        named, query = given.pop("database", None), tool.name if tool.needs == "view-query" else None

        def answered(served: Served, db: sqlite3.Connection) -> Record:
            history = opened(datasette, served, db)
            with history.snapshot():
                return answer(history, tool, given)

        for name, history in histories(datasette).items():
            if named in (None, name) and await compat.may(datasette, actor, "view-database", name):
                if not await compat.may(datasette, actor, tool.needs, name, query):
                    raise RefusedError(f"You do not have permission to call {tool.short_name}.")
                await _cleaner_of(datasette, history)
                return await run_on(datasette, history, partial(answered, history))
        raise BadInputError("No such history is served, or you do not have permission to view it.")

    database = Parameter("database", "Default: the first.")
    needless = [database.name] if len(histories(datasette)) == 1 else []
    register(server, tools, run, [database], config.mcp.list_all, needless)


async def _cleaner_of(datasette: Any, served: Served) -> Clean:
    """Under no time limit, which a first scan of a large history would pass."""
    database = datasette.get_database(served.name)
    try:
        clean: Clean = await database.execute_fn(lambda db: cleaner(opened(datasette, served, db)))
    except sqlite3.DatabaseError as error:
        raise HistoryError(f"The history cannot be read for redaction: {error}.") from None
    return clean


async def _redacting(datasette: Any, request: Any, call_next: Any) -> Any:
    """Takes a history's secrets out of what datasette-mcp's own tools read from it."""
    result = await call_next(request)
    if request.method != "tools/call" or request.params.get("name") not in _THEIR_ROW_TOOLS:
        return result
    named = (request.params.get("arguments") or {}).get("database")
    for history in every_history(datasette):
        # Under --crossdb, every database can be read through this one.
        if named in (history.name, "_memory"):
            try:
                result = _cleaned(result, await _cleaner_of(datasette, history))
            except HistoryError as error:
                return result | {"content": _text(str(error)), "structuredContent": None, "isError": True}
    return result


def _cleaned(result: Record, clean: Clean) -> Record:
    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            text = b64decode(value["base64"]).decode("utf-8", "replace")
            return value if clean(text) == text else {"base64": b64encode(clean(text).encode()).decode()}
        return clean(value) if isinstance(value, str) else value

    if not (found := result.get("structuredContent")):
        # SQLite's errors can quote a value.
        return result | {"content": _text(clean("\n".join(part["text"] for part in result["content"])))}
    found = found | {"rows": [{name: cell(value) for name, value in row.items()} for row in found["rows"]]}
    text = json.dumps(found, ensure_ascii=False, indent=2)
    return result | {"structuredContent": found, "content": _text(text)}


def _text(text: str) -> list[Record]:
    return [{"type": "text", "text": text}]
