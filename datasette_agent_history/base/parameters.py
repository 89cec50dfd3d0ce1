"""What a capability or a question can be given, and the check that every surface makes before any SQL runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from agent_history_ingest.model.errors import BadValueError, NotFoundError
from agent_history_ingest.model.periods import moment, time_zone

KINDS = ("text", "integer", "number", "time")
LONGEST_VALUE = 1000
NONE = "(none)"
"""As a project, model or branch, it chooses what has none."""
_SHAPES = {
    "integer": (re.compile(r"[0-9]{1,15}"), "a whole number, 0 or more"),
    "number": (re.compile(r"[0-9]{1,15}(\.[0-9]*)?|\.[0-9]+"), "a number, 0 or more"),
    "time": (
        re.compile(
            r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])(T([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}(\.[0-9]{3})?Z)?"
        ),
        "a UTC time such as 2026-03-31T14:00Z",
    ),
    "grouping": (re.compile(r"host|user|label:[\w.-]+"), "host, user or label:KEY"),
}


class NoSuchPageError(NotFoundError):
    """`page` is past the last, which a page can say while it shows the first."""

    parameter = "page"


Surface = Literal["cli", "web", "mcp"]


class On(NamedTuple):
    """How a parameter differs on one surface."""

    name: str = ""
    """For a command, flags (`-n --limit`) or an argument (`words...`). On the web, `subject` is in the path."""
    default: str = ""
    most: int = 0


_SAME = On()
LIMIT_FLAG = On("-n --limit")


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    kind: str = "text"
    """One of KINDS, or the choices joined by `|`. A capability may also take a `flag`, text that is `pasted`,
    `pairs` of a key and a value, or `paths` by agent.
    """
    default: str = ""
    required: bool = False
    most: int = 10**9
    cli: On | None = _SAME
    """None where it is not offered."""
    web: On | None = _SAME
    mcp: On | None = _SAME

    def on(self, surface: Surface) -> tuple[str, "Parameter"] | None:
        if (there := getattr(self, surface)) is None:
            return None
        changed = replace(self, default=there.default or self.default, most=there.most or self.most)
        return there.name or self.name, changed

    def value(self, given: object, called: str = "") -> Any:
        """What the function gets for what a surface was given."""
        if self.kind in ("pairs", "paths"):
            return dict(given or ())  # type: ignore[call-overload]
        text = self.default if given in (None, "") else str(given)
        if self.kind == "flag":
            return text.lower() not in ("", "0", "false")
        if self.kind == "integer":
            least = min(int(self.default or 0), 1)
            if not re.fullmatch("[0-9]{0,10}", text) or not least <= int(text or 0) <= self.most:
                wanted = f"a whole number from {least} to {self.most:,}"
                raise BadValueError(called, f"{called} must be {wanted}, not {text[:40]!r}.")
            return int(text or 0)
        if self.kind not in ("text", "pasted"):
            replace(self, name=called).check(text)
        return (float(text) if text else None) if self.kind == "number" else text

    @property
    def choices(self) -> list[str]:
        return self.kind.split("|") if "|" in self.kind else []

    @property
    def described(self) -> str:
        return f"{self.help} Default: {self.default}." if self.default else self.help

    def check(self, value: str) -> None:
        if len(value) > LONGEST_VALUE or "\0" in value:
            raise BadValueError(
                self.name, f"{self.name} must be plain text of at most {LONGEST_VALUE:,} characters."
            )
        if value and self.choices and value not in self.choices:
            raise BadValueError(
                self.name, f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}."
            )
        if value and self.kind in _SHAPES and not _SHAPES[self.kind][0].fullmatch(value):
            raise BadValueError(self.name, f"{self.name} must be {_SHAPES[self.kind][1]}, not {value!r}.")


FILTERS = {
    parameter.name: parameter
    for parameter in (
        Parameter(
            "since", "From this time: 7d, 12h, 3mo, 1y, today, this-week, last-month, 2026-03 or a date."
        ),
        Parameter("until", "Up to this time. A date, a week or a month includes all of itself."),
        Parameter("tz", "The time zone of dates, such as Europe/Paris. Default: this machine's."),
        Parameter("runtime", "One agent, such as claude or codex."),
        Parameter("project", "One project. Its owner may be left out, unless another project has that name."),
        Parameter("model", "Threads that used this model. Spend counts only its responses."),
        Parameter("branch", "Threads that worked on this git branch. Spend counts only what was done there."),
        Parameter("session", "One session, by the id or unique prefix of any of its threads."),
        Parameter("role", "main, subagent, or one type of sub-agent."),
        Parameter("tag", "Threads tagged KEY or KEY=VALUE, and their descendants."),
        Parameter("host", "One machine, by name or id."),
        Parameter("user", "One user name."),
        Parameter("label", "Sources labelled KEY or KEY=VALUE."),
    )
}
TOOL = Parameter("tool", "Calls of this tool, such as Bash.")
ID = Parameter(
    "id",
    "A thread's or session's id, or a unique prefix.",
    required=True,
    cli=On("prefix"),
    web=On("subject"),
)
BY = Parameter("by", "Also group by host, user or label:KEY.", "grouping")
NOW = Parameter("now", "The moment to look from, in UTC. Default: the present.", "time")


def checked(parameters: Mapping[str, Parameter], given: Mapping[str, object], subject: str) -> dict[str, str]:
    """A value for every parameter, empty where none was given. Any filter may be given, used or not."""
    values, taken = dict.fromkeys(parameters, ""), list(parameters)
    parameters = FILTERS | dict(parameters)
    for name, value in given.items():
        text = "" if value is None else str(value)
        if name in parameters:
            parameters[name].check(text)
            values[name] = text
        elif text:
            raise BadValueError(
                name, f"{subject} takes no parameter {name!r}. It takes: {', '.join(taken) or 'none'}."
            )
    zone = time_zone(values.get("tz", ""))
    since, until = (moment(values.get(name, ""), zone, name) for name in ("since", "until"))
    if since and until and since > until:
        raise BadValueError("since", f"since ({values['since']}) is after until ({values['until']}).")
    return values
