"""A thread's own row, from what each unit that saw it says."""

import sqlite3
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..model.repositories import main_folder
from .statements import choose
from .tables import facts

# Units that hold the thread come first, and of those the one that goes on the longest.
_SIGHTINGS = """
    select sightings.*, provenance.runtime as read_by, ingest_ledger.state is 'gone' or deleted as gone
    from sightings
    join provenance using (source_id)
    left join ingest_ledger using (source_id, path)
    where thread_id in chosen
    order by thread_id, holds desc, stand_in, opened_at is null, last_at desc, source_id, path
"""
_SAID = ("cwd", "git_branch", "runtime_version", "originator", "role")
_COLUMNS = ("thread_id", "runtime", *_SAID, "folder", "archived", "source_gone", "source_id", "origin")
_STORE = f"""
    insert into threads ({", ".join(_COLUMNS)}) values ({", ".join(f":{name}" for name in _COLUMNS)})
    on conflict do update set {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])}
"""


def describe(db: sqlite3.Connection, thread_ids: Iterable[str]) -> set[str]:
    """Store a row for each of these that some unit holds, and return their ids."""
    choose(db, thread_ids)
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    described = set()
    for thread_id, group in groupby(cursor.execute(_SIGHTINGS).fetchall(), lambda row: row["thread_id"]):
        sightings = list(group)
        if holders := [sighting for sighting in sightings if sighting["holds"]]:
            holders = [holder for holder in holders if holder["stand_in"] == holders[0]["stand_in"]]
            row = _thread_row(sightings, holders)
            db.execute(_STORE, row)
            described.add(thread_id)
            if any(holder["source_id"] != row["source_id"] for holder in holders):
                _move_to_source(db, thread_id, row["source_id"])
    return described


def _thread_row(sightings: list[sqlite3.Row], holders: list[sqlite3.Row]) -> dict[str, Any]:
    row = {name: next((seen[name] for seen in sightings if seen[name]), None) for name in _SAID}
    transcripts = [holder for holder in holders if holder["opened_at"]] or holders
    present = [holder for holder in transcripts if not holder["gone"]]
    first = min(holders, key=lambda holder: (holder["source_id"], holder["path"]))
    # A program that drives another is the client, whatever the driven one calls its entry point.
    drivers = [seen for seen in sightings if seen["runtime"] not in (None, seen["read_by"])]
    return row | {
        "originator": next((seen["originator"] for seen in drivers if seen["originator"]), row["originator"]),
        "thread_id": first["thread_id"],
        "runtime": first["runtime"] or first["read_by"],
        "role": row["role"] or "main",
        "folder": main_folder(row["cwd"]) if row["cwd"] else None,
        "archived": all(holder["archived"] for holder in present or transcripts),
        "source_gone": not present,
        "source_id": first["source_id"],
        "origin": first["origin"],
    }


def _move_to_source(db: sqlite3.Connection, thread_id: str, source_id: str) -> None:
    """A thread seen in several sources is filed under one, whichever was read first."""
    for table in facts():
        db.execute(
            f"update main.{table} set source_id = :source where thread_id = :thread and source_id <> :source",
            {"source": source_id, "thread": thread_id},
        )
