"""The views of a target: those that settle the pushed rows, then the history's own."""

import re
from contextlib import closing
from functools import cache
from pathlib import Path

from agent_history_ingest.store.statements import empty_history

_OWN_VIEWS = ("turn_summaries", "tool_timeline", "file_diffs", "session_metrics")
_DEFINITION = re.compile(r"^create (?:or replace )?view ([\w.]+) as\s(.*?)(?:;\n|\Z)", re.I | re.M | re.S)
_WITH = re.compile(r"with (?:recursive )?(.*?\))\n(select\b.*)", re.S)
_WINDOW = re.compile(r"\b((?:over|window) \w+)")
_USED = re.compile(r"\b(?:from|join)\s+([\w.]+)", re.I)


@cache
def queries() -> dict[str, str]:
    """By the view's name, each after those that it reads."""
    texts = [Path(__file__).with_name("settling.sql").read_text("utf-8")]
    with closing(empty_history()) as db:
        own = dict(db.execute("select name, sql from sqlite_master where type = 'view'"))
    # They are plain enough to be DuckDB's SQL as they stand.
    texts += [own[name] for name in _OWN_VIEWS]
    return {name: query for text in texts for name, query in _DEFINITION.findall(text)}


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
