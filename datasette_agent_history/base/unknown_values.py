"""A filter that names nothing in the history, and what may have been meant."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .parameters import NONE

_MOST_NEAR = 3
# What each filter is called in a sentence, and the values that it can match.
_KNOWN = {
    "runtime": ("agent", "select runtime from threads union select runtime from provenance"),
    "project": ("project", "select distinct project from threads"),
    "model": ("model", "select model from usage_totals union select model from threads"),
    "branch": ("branch", "select git_branch from usage_totals union select git_branch from threads"),
    "role": ("role", "select role from threads union select 'main' union select 'subagent'"),
    "session": ("session", "select thread_id from threads"),
    "tag": ("tag", "select key from tags union select key || '=' || value from tags"),
    "host": ("machine", "select hostname from provenance union select host_id from provenance"),
    "user": ("user", "select os_user from provenance"),
    "tool": ("tool", "select distinct tool from items"),
}
# Listing the tools reads every item, and one that is in use is met early.
_HAS_TOOL = "select 1 from items where tool = ? collate nocase limit 1"


class Unknown(NamedTuple):
    name: str
    value: str
    near: list[str]

    @property
    def fact(self) -> str:
        return f"This history has no {_KNOWN[self.name][0]} {self.value[:80]!r}."

    def __str__(self) -> str:
        return f"{self.fact} Did you mean {' or '.join(self.near)}?" if self.near else self.fact


def unknown_values(db: sqlite3.Connection, filters: Mapping[str, object]) -> Iterator[Unknown]:
    for name, (_, sql) in _KNOWN.items():
        if (value := str(filters.get(name) or "")) in ("", NONE):
            continue
        if name == "tool" and db.execute(_HAS_TOOL, [value]).fetchone():
            continue
        known = sorted(row[0] for row in db.execute(sql) if row[0])
        if name == "session":
            # A sub-agent's id may start with its session's, which is the one to offer.
            spellings = {each[: len(value)]: each for each in reversed(known)}
        else:
            spellings = {each.partition("/")[2]: each for each in known if name == "project"}
            spellings |= {each: each for each in known}
        if value not in spellings:
            near = _near(value, spellings)
            # There are few of these, and `anthropic` is like none of them.
            yield Unknown(name, value, near or known[: 2 * _MOST_NEAR * (name in ("runtime", "role"))])


def _near(value: str, spellings: Mapping[str, str]) -> list[str]:
    from difflib import get_close_matches

    lower, value = {spelling.lower(): meant for spelling, meant in spellings.items()}, value.lower()
    holding = sorted((each for each in lower if value in each), key=len)
    found = [*holding, *get_close_matches(value, lower, _MOST_NEAR)]
    return list(dict.fromkeys(lower[each] for each in found))[:_MOST_NEAR]
