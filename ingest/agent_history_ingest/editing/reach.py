"""How far forgetting reaches in one history. `forget` asks it of this one, and `merge` of each that it takes in."""

import sqlite3
from collections.abc import Collection

from ..readers import all_readers
from ..store import erasing
from ..store.statements import choose, column
from ..withholding.owning import is_owned
from ..withholding.record import Forgotten, title_key

Units = set[tuple[str, str]]
"""Each as its source's id and its path."""
_KEYED = ("turns", "responses", "items", "events")
_BELOW = """
    with recursive below (thread_id) as (
        select thread_id from chosen union
        select threads.thread_id from below join threads on parent_thread_id = below.thread_id
        where (relation = 'subagent') = ?
    )
    select thread_id from below
"""
_OWN_ANCHORS = """
    select anchor from anchors where thread_id in chosen and anchor not in (
        select anchor from anchors
        where thread_id in (select parent_thread_id from threads where thread_id in chosen) and thread_id not in chosen
    )
"""
_MENTIONING = """
    select source_id, path from sightings where thread_id in chosen
    union
    select source_id, path from coverage
    where format = 'logs' and source_id in (select source_id from logs where thread_id in chosen)
    union
    select source_id, path from coverage
    where format = 'status-line' and exists (select 1 from limit_samples where thread_id in chosen)
"""
_COPIES = """
    select turn_id from turns where thread_id in chosen and copy_key in keys
    union all
    select item_id from items left join turns using (turn_id)
    where items.thread_id in chosen and coalesce(items.copy_key, turns.copy_key) in keys
"""


def list_for(db: sqlite3.Connection, thread_ids: Collection[str], keys: Collection[str] = ()) -> Forgotten:
    """These threads, with the sub-agents, keys and heirs that they have in this history."""
    choose(db, thread_ids)
    choose(db, threads := column(db, _BELOW, True))
    own = "where thread_id in chosen and origin <> 'copied-context' and copy_key is not null"
    selects = [f"select copy_key from {table} {own}" for table in _KEYED]
    found = {*keys, *column(db, " union ".join([*selects, _OWN_ANCHORS]))}
    titles = column(db, "select title from sightings where thread_id in chosen and not holds and title <> ''")
    # A fork that only points at its parent holds no copy, but it inherits the title.
    heirs = column(db, _BELOW, False) | erasing.holders_of(db, found)
    return Forgotten(threads, heirs - threads, found | set(map(title_key, titles)))


def units_touched(db: sqlite3.Connection, listed: Forgotten) -> Units:
    """Those that may hold any of it."""
    choose(db, listed.heirs)
    titled = column(db, "select thread_id from sightings where thread_id in chosen and title is not null")
    choose(db, listed.threads | listed.keys | titled | erasing.holders_of(db, listed.keys))
    return set(db.execute(_MENTIONING)) | _owned_units(db, listed)


def _owned_units(db: sqlite3.Connection, listed: Forgotten) -> Units:
    units: Units = set()
    for source_id, runtime in db.execute("select source_id, runtime from provenance").fetchall():
        if reader := all_readers().get(runtime):
            paths = column(db, "select path from ingest_ledger where source_id = ?", source_id)
            units |= {(source_id, path) for path in paths if is_owned(db, listed, reader, source_id, path)}
    return units


def subjects(db: sqlite3.Connection, listed: Forgotten) -> set[str]:
    """What no note may be about: the threads, and the copies of their turns and items in others."""
    erasing.choose_keys(db, listed.keys)
    choose(db, listed.heirs)
    return listed.threads | column(db, _COPIES)


def erase(db: sqlite3.Connection, listed: Forgotten, touched: Units) -> None:
    """Take it out of the tables. The caller holds a transaction."""
    erasing.remove_threads(db, listed.threads, listed.keys, listed.heirs)
    owned = _owned_units(db, listed)
    for table in ("ingest_ledger", "coverage", "sightings"):
        db.executemany(f"delete from {table} where (source_id, path) = (?, ?)", owned)
    # A checkpoint holds the text of the calls that were open at it.
    sql = "update ingest_ledger set checkpoint = null, watermark = 0 where (source_id, path) = (?, ?)"
    db.executemany(sql, touched)
