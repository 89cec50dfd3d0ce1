"""A capability is one thing that can be asked of a history: a name, a sentence, parameters and a function.

Its command, its route, its MCP tool and its entry in the reference are all derived from that declaration.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from inspect import cleandoc
from typing import Any, TypeVar

from agent_history_ingest.model.periods import read_as_minutes

from .history import History
from .omissions import may_lack, omissions_in
from .parameters import FILTERS, TOOL, Parameter, Surface
from .records import Record
from .unknown_values import unknown_values

# Where each is declared, and where it is offered. A command imports no module but its own.
INDEX = {
    "overview": ("reports.overview", "web"),
    "limits": ("reports.limits", "cli web mcp"),
    "search": ("search.searching", "cli web mcp"),
    "recent": ("sessions.listing", "cli mcp"),
    "sessions": ("sessions.listing", "web"),
    "show": ("search.glimpse", "cli mcp"),
    "session": ("sessions.paging", "web"),
    "item": ("sessions.paging", "web"),
    "lineage": ("sessions.lineage", "cli web mcp"),
    "resume": ("sessions.thread", "cli"),
    "export": ("sharing.exporting", "cli web"),
    "brief": ("sharing.briefing", "cli web mcp"),
    "blame": ("commits.blaming", "cli mcp"),
    "commit": ("commits.commit", "cli web"),
    "file": ("commits.file_history", "web"),
    "errors": ("lessons.recurring", "cli web mcp"),
    "playbook list": ("lessons.rules", "cli web"),
    "playbook recall": ("lessons.rules", "cli mcp"),
    "playbook status": ("lessons.rules", "cli"),
    "playbook export": ("lessons.rules", "cli"),
    "playbook reflect": ("lessons.diary", "cli web"),
    "tags": ("notes.tags", "cli web"),
    "questions": ("questions.asking", "web"),
    "check": ("questions.checks", "cli mcp"),
    "sql": ("questions.asking", "cli mcp"),
    "advice": ("reports.advice", "cli web mcp"),
    "report": ("reports.period.report", "cli web mcp"),
    "health": ("reports.health", "web"),
    "status": ("reports.status", "cli"),
    "sources": ("reports.sources", "cli"),
    "prices": ("reports.prices", "cli"),
    "statusline": ("upkeep.status_line", "cli"),
    "digest": ("upkeep.digest", "cli"),
    "profile list": ("profile.documents", "cli"),
    "profile show": ("profile.documents", "cli"),
    "profile progress": ("profile.state", "web"),
}

Function = TypeVar("Function", bound=Callable[..., Record])
_declared: dict[str, "Capability"] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Capability:
    name: str
    """Two words make a command in a group. The route and the tool take the last word."""
    about: str
    """One sentence, and after a blank line whatever else needs saying."""
    function: Callable[..., Record]
    """Takes a History and each parameter by name. Keys of its answer that start with _ are left out of JSON."""
    parameters: tuple[Parameter, ...] = ()
    filters: Mapping[str, Parameter] | None = None
    """Those that were given reach the function together, as `filters`."""
    example: str = ""
    """A whole command line."""
    route: str | None = None
    """The page's name, where it is not the last word."""
    for_agents: str = ""
    """What an agent is told besides the sentence."""
    more: str = "Call again with filters for less."
    """How an agent gets what a bounded answer left out."""
    is_paged: bool = False
    """Whether an agent reads the rows a part at a time."""
    on_targets: bool = False
    """Whether it can be asked of the target of a push."""
    redacts: bool = False
    """Whether it first scans the whole history for secrets."""
    needs: str = "view-database"
    """Datasette's name for the permission."""

    @property
    def sentence(self) -> str:
        return self.about.partition("\n\n")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(" ")[2]

    @property
    def page(self) -> str:
        return self.short_name if self.route is None else self.route

    def parameters_on(self, surface: Surface) -> dict[str, Parameter]:
        """By the name that each has there, and with the default and the limit that it has there."""
        return dict(filter(None, (each.on(surface) for each in self.parameters)))

    def answer(self, history: History, given: Mapping[str, object], surface: Surface) -> Record:
        offered = self.parameters_on(surface)
        values = {each.name: each.value(None) for each in self.parameters}
        values |= {each.name: each.value(given.get(name), name) for name, each in offered.items()}
        if self.filters is not None:
            values["filters"] = {name: value for name, value in given.items() if name not in offered}
        found = self.function(history, **values) | {"_given": values}
        found["_unknown"] = (
            list(unknown_values(history.db, filters)) if (filters := self._usual(given)) else []
        )
        found["_omissions"] = omissions_in(history.db, self.name) if may_lack(self.name) else []
        if doubts := [*read_as_minutes(given), *map(str, found["_unknown"]), *found["_omissions"]]:
            found["warnings"] = [*doubts, *found.get("warnings", ())]
        return found

    def _usual(self, given: Mapping[str, object]) -> Record:
        """The filters that were given. A question's own parameter may have the name of one."""
        taken = self.filters or {}
        usual = {name for name in taken if taken[name] is FILTERS.get(name) or taken[name] == TOOL}
        usual |= {each.name for each in self.parameters if each is FILTERS.get(each.name)}
        return {name: given[name] for name in given if name in usual}


def capability(name: str, *parameters: Parameter, **details: Any) -> Callable[[Function], Function]:
    """Declares the function below it, whose docstring says what it is for. `details` are Capability's fields."""

    def declare(function: Function) -> Function:
        _declared[name] = Capability(name, cleandoc(function.__doc__ or ""), function, parameters, **details)
        return function

    return declare


def named(name: str) -> Capability:
    import_module(f"..{INDEX[name][0]}", __package__)
    return _declared[name]


def offered_on(surface: Surface) -> list[str]:
    return [name for name, (_, surfaces) in INDEX.items() if surface in surfaces.split()]


def for_json(answer: Record) -> Record:
    return {key: value for key, value in answer.items() if not key.startswith("_")}
