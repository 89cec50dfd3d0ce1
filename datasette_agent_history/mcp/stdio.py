"""The MCP server that an agent starts for itself."""

import asyncio
import sqlite3
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

from agent_history_ingest import __version__
from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model.errors import HistoryError

from ..base.history import reading
from ..base.records import Record
from ..questions.registry import registry
from ..sessions.selection import current_threads
from .registration import QUOTATION, bounded, register
from .tools import Asker, Tool, cleaner, offered_tools

_TIME_LIMIT_SECONDS = 20


def serve(db: Path) -> None:
    config = load_config()
    asking = current_threads()

    def answer(tool: Tool, given: Record) -> Record:
        with reading(db) as connection:
            try:
                # One transaction, so that what is answered is what was scanned.
                connection.execute("begin")
                asker = Asker(asking, cleaner(connection, config))
                deadline = time.monotonic() + _TIME_LIMIT_SECONDS
                connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
                return bounded(tool.answer(connection, given, asker), tool, asker.clean)
            except sqlite3.DatabaseError as error:
                raise HistoryError(
                    f"The query failed, or ran past {_TIME_LIMIT_SECONDS} seconds: {error}."
                ) from None

    async def run(tool: Tool, given: Record, ctx: Context) -> Record:
        return await asyncio.to_thread(answer, tool, given)

    instructions = f"The person's past coding-agent sessions. Call search first, then show. {QUOTATION}"
    server = MCPServer("agent-history", instructions=instructions, version=__version__, log_level="WARNING")
    register(server, offered_tools(registry(config.questions), config), run)
    server.run()
