"""A capability as a tool: what it takes, and its answer as an agent gets it."""

from dataclasses import replace

from ..base.capabilities import Capability, for_json, named, offered_on
from ..base.history import Clean, History
from ..base.parameters import Parameter
from ..base.records import Record
from ..questions.asking import capability_of
from ..questions.registry import questions_in, registry_for
from ..redaction.teaching import NAMES, redactor_for
from .bounds import bounded, rows_key

MOST_ROWS = 100
_OFFSET = Parameter("offset", "How many rows to skip.", "integer")


def offered_tools(history: History) -> list[Capability]:
    every = [*map(named, offered_on("mcp")), *map(capability_of, questions_in(registry_for(history)))]
    return [tool for tool in every if history.config.mcp.sql or tool.needs != "execute-sql"]


def parameters_of(tool: Capability) -> list[Parameter]:
    own = [replace(each, name=name) for name, each in tool.parameters_on("mcp").items()]
    return [*own, *(tool.filters or {}).values(), *[_OFFSET] * tool.is_paged]


def cleaner(history: History) -> Clean:
    """Answers go to a model's provider, so the history's secrets are taken out of them."""
    return redactor_for(history, NAMES).clean if history.config.mcp.redact else str


def answer(history: History, tool: Capability, given: Record) -> Record:
    """Call it within a snapshot, so that what is answered is what was scanned."""
    offset = given.pop("offset", 0) if tool.is_paged else 0
    history.clean, history.most_rows = cleaner(history), offset + MOST_ROWS
    for name, parameter in tool.parameters_on("mcp").items():
        if parameter.kind == "integer" and name in given:
            given[name] = min(given[name], parameter.most) or None
    found = tool.answer(history, given, "mcp")
    truncated = found["_answer"].truncated if "_answer" in found else found.get("truncated")
    shown: Record = for_json(found) | {"truncated": truncated}
    if tool.is_paged:
        shown |= {rows_key(shown): shown[rows_key(shown)][offset:], "offset": offset}
    return bounded(shown, tool.more, history.clean)
