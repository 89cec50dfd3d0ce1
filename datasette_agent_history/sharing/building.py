"""Filling a fresh database with the rows and cells that a publication may have."""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_history_ingest.model.headlines import headline
from agent_history_ingest.model.rules import PUBLIC_SETTINGS
from agent_history_ingest.store import copies
from agent_history_ingest.store.tables import SHARED, facts
from agent_history_ingest.store.titles import requests

from ..base.records import records
from ..notes.writing import changing_notes
from ..redaction.redactor import Redactor
from .cells import Cells

ORIGINAL = "original"
_IN_PERIOD = "(:since is null or {0} >= :since) and (:until is null or {0} < :until)"
# What a fork copied is left out: it may be the text of a thread that was not chosen.
_OWN = "thread_id in wanted and origin <> 'copied-context'"
_ROW = f"{_OWN} and {_IN_PERIOD.format('ts')}"
_ITEMS = f"select item_id from original.items where {_ROW}"
_WANTED_TURNS = " union ".join(
    f"select turn_id from original.{table} where {_ROW}" for table in facts("turn_id", "ts")
)
_IS_WHOLE = "(:since is null and :until is null)"
_LINKS = f"""
    thread_id in wanted and {_IN_PERIOD.format("ts")} and folderless(turn_id) in (select turn_id from main.turns)
"""
_IS_LINKED = f"sha in (select sha from original.commit_links where {_LINKS})"
# The agents' share is of all commits, so these go too, without their subjects.
_OF_WHOLE_PROJECTS = f"project in whole_projects and {_IN_PERIOD.format('authored_at')}"
# At `facts`: enough to count runs and repeats by.
_NUMBERED = {
    "command": "iif(command_program is null, '', redacted_name(command_program) || ' # ') "
    "|| stand_in('command', command)",
    "path": "stand_in('file', path)",
}
_ROWS = {
    **dict.fromkeys(facts("ts"), _ROW),
    "provenance": "source_id in (select source_id from original.threads where thread_id in wanted)",
    "threads": "thread_id in wanted",
    "turns": f"{_OWN} and ({_IN_PERIOD.format('started_at')} or turn_id in ({_WANTED_TURNS}))",
    "item_blobs": f":level = 'full' and item_id in ({_ITEMS})",
    "logs": f":level = 'full' and {_ROW}",
    "limit_samples": _ROW,
    "request_shapes": f"shape_id in (select shape_id from original.responses where {_ROW})",
    "fork_edges": "child_thread_id in wanted",
    "commits": f"{_IS_LINKED} or ({_OF_WHOLE_PROJECTS})",
    "commit_links": _LINKS,
    "prices": "model in (select priced_as from original.model_rates)",
    "model_rates": "model in (select model from original.usage_totals where thread_id in wanted)",
    "settings": f"key in {PUBLIC_SETTINGS}",
}


def build(
    db: sqlite3.Connection,
    cells: Cells,
    threads: Iterable[str],
    period: Mapping[str, object],
    level: str,
    extent: str,
) -> None:
    values = {**period, "level": level}
    db.execute("create temp table wanted (thread_id text primary key) without rowid")
    db.executemany("insert into wanted values (?)", [(thread_id,) for thread_id in threads])
    db.execute(
        "create temp table whole_projects as "
        "select project from original.threads group by 1 having min(thread_id in wanted)"
    )
    active = " union ".join(
        f"select thread_id from original.{table} where {_ROW}" for table in ("responses", "items")
    )
    db.execute(f"delete from wanted where not {_IS_WHOLE} and thread_id not in ({active})", values)
    with copies.loading(db):
        for table in SHARED:
            # A cell that is left out takes its column's default.
            expressions = {name: sql for name, sql in cells.expressions(table).items() if sql != "null"}
            if (table, level) == ("items", "facts"):
                expressions |= _NUMBERED
            if table == "commits" and "subject" in expressions:
                expressions["subject"] = f"iif({_IS_LINKED}, {expressions['subject']}, null)"
            # Two paths or names may be one once they are redacted.
            verb = "insert or ignore" if table in ("file_touches", "model_rates") else "insert"
            db.execute(
                f"{verb} into main.{table} ({', '.join(expressions)}) "
                f"select {', '.join(expressions.values())} from original.{table} where {_ROWS[table]}",
                values,
            )
    _retitle(db, period["since"])
    copies.finish(db, period, {"published_level": level, "published_extent": extent})


def _retitle(db: sqlite3.Connection, since: object) -> None:
    """A title was cut before it could be redacted, and may tell of prompts that were left out."""
    sql = "select thread_id from main.threads where title is not null and (title_source = 'prompt' or started_at < ?)"
    for (thread_id,) in db.execute(sql, [since]).fetchall():
        db.execute(
            """
            update main.threads set title = nullif(redacted_name(:title), ''),
                title_source = iif(:title = '', null, 'prompt')
            where thread_id = :thread
            """,
            {"title": headline(requests(db, thread_id)), "thread": thread_id},
        )


def carry_tags(
    db: sqlite3.Connection, copy: Path, named: Iterable[str], redactor: Redactor, level: str
) -> int:
    """Into a notes file beside the copy. Returns how many."""
    tags = [
        tag
        for name in dict.fromkeys(named)
        for tag in records(
            db,
            """
            select subject_kind, folderless(subject_id) as subject_id, folderless(thread_id) as thread_id, key, value,
                changed_at
            from notes.tags where ? in (key, key || '=' || value) and (
                subject_kind = 'thread' and folderless(subject_id) in (select thread_id from main.threads)
                or subject_kind = 'turn' and folderless(subject_id) in (select turn_id from main.turns)
                or subject_kind = 'item' and folderless(subject_id) in (select item_id from main.items)
            )
            """,
            [name],
        )
    ]
    if tags:
        with changing_notes(copy) as notes:
            for tag in tags:
                value = "" if level == "facts" else redactor.clean(tag["value"] or "")
                notes.execute(
                    "insert or replace into tag_changes values "
                    "(:subject_kind, :subject_id, :key, :value, :thread_id, null, :changed_at, 0)",
                    tag | {"key": redactor.clean(tag["key"]), "value": value},
                )
    return len(tags)
