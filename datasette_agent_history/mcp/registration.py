"""Putting the tools on an MCP server."""

import inspect
import keyword
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal, cast

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.capabilities import Capability
from ..base.parameters import Parameter
from ..base.records import Record
from .bounds import as_text
from .listing import ask_tool, shortening
from .tools import parameters_of

_TYPES: dict[str, Any] = {
    "integer": Annotated[int, Field(ge=0, le=10**9)],
    "number": float,
    "flag": bool,
    "pairs": dict[str, Any],
}

Run = Callable[[Capability, Record, Context], Awaitable[Record]]


def register(
    server: MCPServer,
    tools: Sequence[Capability],
    run: Run,
    extra: Sequence[Parameter] = (),
    list_all: bool = False,
    needless: Sequence[str] = (),
) -> None:
    """Every tool also takes the `extra` parameters. The `needless` ones are left out of the short list."""
    annotations = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    by_name, ask = {tool.short_name: tool for tool in tools}, ask_tool(tools)

    async def answered(tool: Capability, given: Record, ctx: Context) -> CallToolResult:
        if tool is ask and (name := given.pop("question", "")):
            if name not in by_name:
                raise BadInputError(
                    f"No question is called {name[:60]!r}. Call ask without one for the list."
                )
            given = given.pop("parameters", {}) | given
            _refuse_unknown(
                by_name[name], given, [each.name for each in (*parameters_of(by_name[name]), *extra)]
            )
            return cast(CallToolResult, await server.call_tool(name, _as_typed(by_name[name], given), ctx))
        answer = await run(tool, given, ctx)
        return CallToolResult(
            content=[TextContent(type="text", text=as_text(answer))], structured_content=answer
        )

    waiting = [*tools, *[ask] * ("ask" not in by_name)]

    async def adding(ctx: Any, call_next: Any) -> Any:
        """Making their schemas would slow a server's start, and many servers never hear from an agent."""
        for tool in waiting:
            function = _function(tool, answered, [*parameters_of(tool), *extra])
            description = f"{tool.sentence} {tool.for_agents}".strip()
            server.add_tool(function, tool.short_name, description=description, annotations=annotations)
        waiting.clear()
        return await call_next(ctx)

    server.middleware.append(adding)
    if not list_all:
        server.middleware.append(partial(shortening, tools, needless))


def _as_typed(tool: Capability, given: Record) -> Record:
    """The list of questions does not say which parameters are text, so a number will do for one."""
    typed = {each.name for each in parameters_of(tool) if each.kind in _TYPES}
    return {
        name: value if name in typed else str(value) for name, value in given.items() if value is not None
    }


def _function(
    tool: Capability,
    answered: Callable[[Capability, Record, Context], Awaitable[CallToolResult]],
    parameters: list[Parameter],
) -> Callable[..., Awaitable[CallToolResult]]:
    async def call(ctx: Context, **given: Any) -> CallToolResult:
        try:
            if (request := ctx.request_context.params or {}).get("name") == tool.short_name:
                _refuse_unknown(tool, request.get("arguments") or {}, [each.name for each in signature[1:]])
            return await answered(
                tool, {name: value for name, value in given.items() if value is not None}, ctx
            )
        except HistoryError as error:
            raise ToolError(str(error)) from None

    # The server makes a tool's schema from its signature.
    signature = [inspect.Parameter("ctx", inspect.Parameter.KEYWORD_ONLY, annotation=Context)]
    usable = [each for each in parameters if not keyword.iskeyword(each.name) and each.name != "ctx"]
    signature += map(_argument, usable)
    call.__signature__ = inspect.Signature(signature)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in signature}
    return call


def _refuse_unknown(tool: Capability, given: Record, known: list[str]) -> None:
    """The server drops what a signature lacks, and an answer without its filter would pass for one with it."""
    unknown = [repr(name[:60]) for name, value in given.items() if name not in known and value is not None]
    if unknown:
        raise BadInputError(
            f"{tool.short_name} does not take {', '.join(unknown[:10])}. It takes: {', '.join(known)}."
        )


def _argument(parameter: Parameter) -> inspect.Parameter:
    kind = Literal[tuple(parameter.choices)] if parameter.choices else _TYPES.get(parameter.kind, str)
    default = inspect.Parameter.empty if parameter.required else None
    described = parameter.described + f" At most {parameter.most}." * (parameter.most < Parameter.most)
    annotation = Annotated[kind, Field(description=described)]  # type: ignore[valid-type]
    keyword_only = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(parameter.name, keyword_only, default=default, annotation=annotation)
