"""Our tools at `/-/mcp`, beside datasette-mcp's own."""

import json
import logging
import sqlite3
from base64 import b64decode, b64encode
from functools import partial
from typing import Any

import click
from mcp.server.mcpserver import Context, MCPServer

from agent_history_ingest.machine.config import Config
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.parameters import Parameter
from ..base.records import Record
from ..mcp.registration import bounded, register
from ..mcp.tools import Asker, Tool, cleaner, offered_tools
from ..sessions.excerpts import Clean
from . import compat
from .served import config_of, every_history, histories, registry_of
from .web import RefusedError, run_on

_THEIR_ROW_TOOLS = ("execute_sql", "execute_canned_query")


def add_tools(datasette: Any, server: MCPServer) -> None:
    # The MCP library turns on INFO logging for the whole process when a server is made.
    for name in ("mcp", "httpx"):
        logging.getLogger(name).setLevel(logging.WARNING)
    if not histories(datasette):
        return
    try:
        config, registry = config_of(datasette), registry_of(datasette)
    except HistoryError as error:
        raise click.ClickException(str(error)) from None
    if config.mcp.redact:
        server.middleware.append(partial(_redacting, datasette, config))
    if not config.mcp.sql:
        server.remove_tool("execute_sql")  # datasette-mcp's own.

    async def run(tool: Tool, given: Record, ctx: Context) -> Record:
        actor = getattr(ctx.request_context.request, "scope", {}).get("actor")
        named = given.pop("database", None)
        for name, history in histories(datasette).items():
            if named in (None, name) and await compat.may(datasette, actor, "view-database", name):
                if not await compat.may(
                    datasette, actor, tool.action, name, tool.name if "query" in tool.action else None
                ):
                    raise RefusedError(f"You do not have permission to call {tool.name}.")
                await _cleaner_of(datasette, name, config)
                return await run_on(datasette, history, partial(_answer, tool, given, config))
        raise BadInputError("No such history is served, or you do not have permission to view it.")

    database = Parameter("database", "Which served history. Default: the first.")
    register(server, offered_tools(registry, config), run, [database])


async def _cleaner_of(datasette: Any, name: str, config: Config) -> Clean:
    """Under no time limit, which a first scan of a large history would pass."""
    try:
        clean: Clean = await datasette.get_database(name).execute_fn(partial(cleaner, config=config))
    except sqlite3.DatabaseError as error:
        raise HistoryError(f"The history cannot be read for redaction: {error}.") from None
    return clean


def _answer(tool: Tool, given: Record, config: Config, db: sqlite3.Connection) -> Record:
    # One transaction, so that what is answered is what was scanned.
    db.execute("begin")
    try:
        asker = Asker(clean=cleaner(db, config))
        return bounded(tool.answer(db, given, asker), tool, asker.clean)
    finally:
        db.rollback()


async def _redacting(datasette: Any, config: Config, request: Any, call_next: Any) -> Any:
    """Takes a history's secrets out of what datasette-mcp's own tools read from it."""
    result = await call_next(request)
    if request.method != "tools/call" or request.params.get("name") not in _THEIR_ROW_TOOLS:
        return result
    named = (request.params.get("arguments") or {}).get("database")
    for history in every_history(datasette):
        # Under --crossdb, every database can be read through this one.
        if named in (history.name, "_memory"):
            try:
                result = _cleaned(result, await _cleaner_of(datasette, history.name, config))
            except HistoryError as error:
                return result | {"content": _text(str(error)), "structuredContent": None, "isError": True}
    return result


def _cleaned(result: Record, clean: Clean) -> Record:
    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            text = b64decode(value["base64"]).decode("utf-8", "replace")
            return value if clean(text) == text else {"base64": b64encode(clean(text).encode()).decode()}
        return clean(value) if isinstance(value, str) else value

    if not (answer := result.get("structuredContent")):
        # SQLite's errors can quote a value.
        return result | {"content": _text(clean("\n".join(part["text"] for part in result["content"])))}
    answer = answer | {"rows": [{name: cell(value) for name, value in row.items()} for row in answer["rows"]]}
    return result | {
        "structuredContent": answer,
        "content": _text(json.dumps(answer, ensure_ascii=False, indent=2)),
    }


def _text(text: str) -> list[Record]:
    return [{"type": "text", "text": text}]
