"""What a question can be given, and the check that every surface makes before any SQL runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.periods import moment, time_zone

KINDS = ("text", "integer", "number", "time")
LONGEST_VALUE = 1000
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


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    kind: str = "text"
    """One of KINDS, or the choices joined by `|`."""
    default: str = ""

    @property
    def choices(self) -> list[str]:
        return self.kind.split("|") if "|" in self.kind else []

    def check(self, value: str) -> None:
        if len(value) > LONGEST_VALUE or "\0" in value:
            raise BadInputError(f"{self.name} must be plain text of at most {LONGEST_VALUE:,} characters.")
        if value and self.choices and value not in self.choices:
            raise BadInputError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}.")
        if value and self.kind in _SHAPES and not _SHAPES[self.kind][0].fullmatch(value):
            raise BadInputError(f"{self.name} must be {_SHAPES[self.kind][1]}, not {value!r}.")


FILTERS = {
    parameter.name: parameter
    for parameter in (
        Parameter(
            "since", "From this time: 7d, 12h, today, yesterday, this-month, last-month, 2026-03 or a date."
        ),
        Parameter("until", "Up to this time. A date or a month includes all of itself."),
        Parameter("tz", "The time zone of dates, such as Europe/Paris. Default: this machine's."),
        Parameter("runtime", "One runtime, such as claude or codex."),
        Parameter("project", "One project, with or without its owner."),
        Parameter("session", "One session, by the id or unique prefix of any of its threads."),
        Parameter("role", "main, subagent, or one type of sub-agent."),
        Parameter("tag", "Threads tagged KEY or KEY=VALUE, and their descendants."),
        Parameter("host", "One machine, by name or id."),
        Parameter("user", "One user name."),
        Parameter("label", "Sources labelled KEY or KEY=VALUE."),
    )
}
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
            raise BadInputError(
                f"{subject} takes no parameter {name!r}. It takes: {', '.join(taken) or 'none'}."
            )
    zone = time_zone(values.get("tz", ""))
    since, until = (moment(values.get(name, ""), zone, name) for name in ("since", "until"))
    if since and until and since > until:
        raise BadInputError(f"since ({values['since']}) is after until ({values['until']}).")
    return values
