"""The views of a target: those that settle the pushed rows, then the history's own."""

import re
from contextlib import closing
from functools import cache
from pathlib import Path

from agent_history_ingest.machine.database import MIGRATIONS
from agent_history_ingest.machine.migrating import empty_database
from agent_history_ingest.store.tables import USAGE_COLUMNS

_DEFINITION = re.compile(r"^create (?:or replace )?view ([\w.]+) as\s(.*?)(?:;\n|\Z)", re.I | re.M | re.S)
_WITH = re.compile(r"with (?:recursive )?(.*?\))\n(select\b.*)", re.S)
_WINDOW = re.compile(r"\b((?:over|window) \w+)")
_USED = re.compile(r"\b(?:from|join)\s+([\w.]+)", re.I)


@cache
def queries() -> dict[str, str]:
    """By the view's name, each after those that it reads."""
    usage = ",\n  ".join(f"first_value({name}) over fullest as {name}" for name in USAGE_COLUMNS)
    settling = Path(__file__).with_name("settling.sql").read_text("utf-8").replace("{fullest_usage}", usage)
    found = dict(_DEFINITION.findall(settling))
    with closing(empty_database(MIGRATIONS)) as db:
        # The history's other views are plain enough to be DuckDB's SQL as they stand.
        for name, sql in db.execute("select name, sql from sqlite_master where type = 'view'"):
            found.setdefault(name, _DEFINITION.findall(sql)[0][1])
    return found


@cache
def steps(name: str) -> list[str]:
    """The views that this one rests on, in order, and then itself."""
    used = queries().keys() & _USED.findall(queries()[name])
    needed = {name}.union(*map(steps, used - {name}))
    return [each for each in queries() if each in needed]


def _as_clauses(name: str) -> str:
    """Side by side, since DuckDB 1.4 loses a `with` that DuckDB 2 stored inside another."""
    if match := _WITH.fullmatch(queries()[name]):
        return f"{match[1]},\n{name} as (\n{match[2]}\n)"
    return f"{name} as (\n{queries()[name]}\n)"


def statements() -> list[str]:
    """Each view holds its steps, since DuckDB plans and runs a view that it reads once for every mention."""
    settling = "|".join(name.removeprefix("pushed.") for name in queries() if "." in name)
    found: list[str] = []
    for name in queries():
        parts = ",\n".join(map(_as_clauses, steps(name)))
        query = re.sub(rf"\bpushed\.({settling})\b", r"\1", f"with recursive {parts}\nselect * from {name}")
        # DuckDB 1 lets a whole script define a window's name only once.
        query = _WINDOW.sub(rf"\1_{len(found)}", query)
        found.append(f"create or replace view {name} as\n{query}")
    return found
