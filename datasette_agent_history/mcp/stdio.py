"""The MCP server that an agent starts for itself."""

import asyncio
import sqlite3
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

from agent_history_ingest import __version__
from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import Capability
from ..base.history import History
from ..base.records import Record
from .bounds import QUOTATION
from .registration import register
from .tools import answer, cleaner, offered_tools

_TIME_LIMIT_SECONDS = 20


def serve(db: Path) -> None:
    first = History.of_a_server()

    def within_time_limit(tool: Capability, given: Record) -> Record:
        try:
            with History(db, first.config, kept=first.kept) as history, history.snapshot():
                cleaner(history)  # A first scan of a large history would pass the limit.
                deadline = time.monotonic() + _TIME_LIMIT_SECONDS
                history.db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
                return answer(history, tool, given)
        except sqlite3.DatabaseError as error:
            raise HistoryError(
                f"The query failed, or ran past {_TIME_LIMIT_SECONDS} seconds: {error}."
            ) from None

    async def run(tool: Capability, given: Record, ctx: Context) -> Record:
        return await asyncio.to_thread(within_time_limit, tool, given)

    instructions = f"The person's past coding-agent sessions. Call search first, then show. {QUOTATION}"
    server = MCPServer("agent-history", instructions=instructions, version=__version__, log_level="WARNING")
    register(server, offered_tools(first), run, list_all=first.config.mcp.list_all)
    server.run()
