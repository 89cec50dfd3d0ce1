"""Putting the tools on an MCP server."""

import inspect
import keyword
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.capabilities import Capability
from ..base.parameters import Parameter
from ..base.records import Record
from .bounds import as_text
from .tools import parameters_of

_TYPES: dict[str, Any] = {"integer": Annotated[int, Field(ge=0, le=10**9)], "number": float, "flag": bool}

Run = Callable[[Capability, Record, Context], Awaitable[Record]]


def register(
    server: MCPServer, tools: Iterable[Capability], run: Run, extra: Iterable[Parameter] = ()
) -> None:
    annotations = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in tools:
        function = _function(tool, run, [*parameters_of(tool), *extra])
        description = f"{tool.sentence} {tool.for_agents}".strip()
        server.add_tool(function, tool.short_name, description=description, annotations=annotations)


def _function(
    tool: Capability, run: Run, parameters: list[Parameter]
) -> Callable[..., Awaitable[CallToolResult]]:
    async def call(ctx: Context, **given: Any) -> CallToolResult:
        try:
            sent = (ctx.request_context.params or {}).get("arguments") or {}
            _refuse_unknown(tool, sent, [each.name for each in signature[1:]])
            answer = await run(tool, {name: value for name, value in given.items() if value is not None}, ctx)
        except HistoryError as error:
            raise ToolError(str(error)) from None
        text = TextContent(type="text", text=as_text(answer))
        return CallToolResult(content=[text], structured_content=answer)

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
