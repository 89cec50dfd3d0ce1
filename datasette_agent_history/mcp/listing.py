"""Which tools an agent is told of. That costs context in every conversation, so the rest wait behind `ask`."""

from collections.abc import Collection, Sequence
from typing import Any

from ..base.capabilities import Capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter
from ..base.records import Record
from .tools import parameters_of

_LISTED = ("search", "show", "brief", "recent", "blame", "errors", "recall", "sql")
# Every other filter is still taken, and a refusal names them all.
_RARE = {*FILTERS, "source", "include_current", "include_duplicates"} - {"since", "until", "project"}


def ask_tool(tools: Sequence[Capability]) -> Capability:
    """As it answers when it is given no question."""

    def catalogue(history: History, question: str, parameters: Record) -> Record:
        rows = [
            {
                "question": tool.short_name,
                "about": tool.sentence.partition(". ")[0],
                "parameters": {
                    each.name: each.described for each in parameters_of(tool) if _is_its_own(each)
                },
            }
            for tool in tools
            if tool.short_name not in _LISTED
        ]
        return {"results": rows, "filters": {name: each.help for name, each in FILTERS.items()}}

    return Capability(
        "ask",
        "Ask a ready-made question about cost, limits, savings, a period's work, tools, files or habits.",
        catalogue,
        (
            Parameter("question", "Its name, such as cost_by_day. Without one, they are all listed."),
            Parameter("parameters", 'Its filters and parameters, such as {"since": "7d"}.', "pairs"),
        ),
        more="Call ask with one of these as question.",
    )


def _is_its_own(parameter: Parameter) -> bool:
    return parameter.name not in FILTERS and parameter.name != "offset"


async def shortening(
    tools: Sequence[Capability], needless: Collection[str], request: Any, call_next: Any
) -> Any:
    """Middleware. It leaves other plugins' tools as they are."""
    result = await call_next(request)
    if request.method != "tools/list":
        return result
    ours = {tool.short_name for tool in tools} | {"ask"}
    listed = [
        each for each in result["tools"] if each["name"] in (*_LISTED, "ask") or each["name"] not in ours
    ]
    return result | {"tools": [_short(each, needless) if each["name"] in ours else each for each in listed]}


def _short(tool: Record, needless: Collection[str]) -> Record:
    schema = tool["inputSchema"]
    properties = {
        name: {key: value for key, value in each.items() if key in ("type", "enum", "description")}
        for name, each in schema["properties"].items()
        if name not in _RARE and name not in needless
    }
    kept = {key: value for key, value in schema.items() if key != "title"}
    return tool | {"inputSchema": kept | {"properties": properties}}
