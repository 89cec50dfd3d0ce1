"""What a model may read of a history: prompts, titles and the agents' prose, redacted."""

import hashlib
import heapq
import re
import sqlite3
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from ..redaction.redactor import Redactor
from .prompts import defused

_IS_MATERIAL = """
    items.kind in ('prompt', 'message', 'unknown') and items.origin is not 'copied-context' and items.text <> ''
"""
# A sub-agent's title comes from its brief, and a title cut from a prompt only repeats it.
_HAS_OWN_TITLE = """
    threads.title is not null and threads.title_source is not 'prompt'
    and threads.role = 'main' and threads.relation is not 'subagent'
"""
_UNITS = f"""
    with sizes as (
        select lineage_id, count(*) as passages, sum(length(text)) as characters, null as title
        from threads join items using (thread_id) where {_IS_MATERIAL} and ({{0}}) group by 1
        union all
        select lineage_id, 1, length(title), title from threads where {_HAS_OWN_TITLE} and ({{0}})
    )
    select
        lineage_id, runtime, project, started_at, updated_at,
        sum(characters), sum(passages), group_concat(sizes.title)
    from sizes join sessions using (lineage_id) group by 1 order by started_at, lineage_id
"""
_PASSAGES = f"""
    select items.thread_id, items.turn_id, items.ts, items.kind, items.form, items.text, threads.relation
    from threads join items using (thread_id) left join turns on turns.turn_id = items.turn_id
    where lineage_id = ? and {_IS_MATERIAL}
    order by items.thread_id, coalesce(turns.seq, 0), items.seq, items.item_id
"""
_TITLES = f"select distinct title from threads where lineage_id = ? and {_HAS_OWN_TITLE} order by 1"
_NUMBERED = re.compile(r"\[REDACTED:[a-z-]+-[0-9]+\]")

Speaker = Literal["person", "agent", "sub-agent", "title"]


@dataclass(frozen=True)
class Unit:
    """One session's material, described. `revision` changes when the material grows."""

    unit_id: str
    runtime: str
    project: str | None
    started_at: str | None
    updated_at: str | None
    characters: int
    revision: str


class Passage(NamedTuple):
    speaker: Speaker
    text: str


Turn = list[Passage]


def units(db: sqlite3.Connection, unit_id: str | None = None) -> list[Unit]:
    """Sessions that hold any material, oldest first."""
    rows = db.execute(_UNITS.format("true" if unit_id is None else "lineage_id = :unit"), {"unit": unit_id})
    return [
        Unit(lineage, runtime, project, started, updated, size, fingerprint(repr((size, *counted))))
        for lineage, runtime, project, started, updated, size, *counted in rows
    ]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def cleaned(text: str, redactor: Redactor) -> str:
    # A placeholder's kind and number depend on what else the history holds, and would change with it.
    return defused(_NUMBERED.sub("[REDACTED]", redactor.clean(text)))


def read_turns(db: sqlite3.Connection, unit_id: str, redactor: Redactor) -> list[Turn]:
    """Turns of all the session's threads by time, then its titles: whatever changes is at the end."""
    threads = [
        [list(rows) for _, rows in groupby(of_thread, lambda row: row["turn_id"])]
        for _, of_thread in groupby(db.execute(_PASSAGES, [unit_id]), lambda row: row["thread_id"])
    ]
    said = [
        [Passage(_speaker(row), cleaned(_own_words(row), redactor)) for row in turn]
        for turn in heapq.merge(*threads, key=lambda turn: turn[0]["ts"] or "")
    ]
    titles = [Passage("title", cleaned(title, redactor)) for (title,) in db.execute(_TITLES, [unit_id])]
    return [*said, titles] if titles else said


def _own_words(row: sqlite3.Row) -> str:
    """An answer quotes its question, which is there already as the agent's."""
    return re.sub(r"(?m)^> .*\n*", "", row["text"]) if row["form"] == "answer" else str(row["text"])


def _speaker(row: sqlite3.Row) -> Speaker:
    # The person accepts a plan, but the agent wrote it.
    if row["kind"] == "prompt" and row["form"] != "plan":
        return "person"
    return "sub-agent" if row["relation"] == "subagent" else "agent"


def project_labels(listed: list[Unit], redactor: Redactor) -> dict[str, str]:
    """What the model knows each project as. Two names may be the same once redacted."""
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for project in dict.fromkeys(unit.project for unit in listed if unit.project):
        label = plain = " ".join(cleaned(project, redactor).replace('"', "'").split())
        number = 1
        while label.casefold() in taken:
            number += 1
            label = f"{plain} ({number})"
        labels[project] = label
        taken.add(label.casefold())
    return labels
