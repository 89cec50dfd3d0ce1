"""The official MCP client, over each transport."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager

import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


def over_stdio(history, **variables):
    arguments = ["-c", "from datasette_agent_history.cli import main; main()", "mcp", "--db", str(history.db)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ, **variables})
    return Client(stdio_client(server, errlog=sys.__stderr__))


@asynccontextmanager
async def over_http(history, **options):
    datasette = await history.serve(**options)
    server = uvicorn.Server(uvicorn.Config(datasette.app(), log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            async with Client(f"http://127.0.0.1:{listener.getsockname()[1]}/-/mcp") as client:
                yield client
        finally:
            server.should_exit = True
            await serving
