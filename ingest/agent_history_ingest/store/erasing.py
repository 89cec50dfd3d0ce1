"""Taking whole threads out of a history, with the copies that others made of them."""

import sqlite3
from collections.abc import Iterable

from . import commit_links, search_index
from .removal import remove_facts, remove_items
from .settling import settle
from .statements import choose, column
from .tables import TABLES, facts
from .totals import total_sessions


def choose_keys(db: sqlite3.Connection, keys: Iterable[str]) -> None:
    db.execute("create temp table if not exists keys (copy_key text primary key) without rowid")
    db.execute("delete from keys")
    db.executemany("insert into keys values (?)", [(key,) for key in keys])


def holders_of(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    choose_keys(db, keys)
    tables = facts("copy_key", "turn_id")
    return column(
        db, " union ".join(f"select thread_id from main.{table} where copy_key in keys" for table in tables)
    )


def remove_copies(db: sqlite3.Connection, keys: Iterable[str], heirs: Iterable[str]) -> None:
    """The rows with these keys, and those without a key of their own in turns that have one."""
    choose_keys(db, keys)
    choose(db, heirs)
    turns = "(select turn_id from main.turns where thread_id in chosen and copy_key in keys)"
    copied = f"thread_id in chosen and (copy_key in keys or (copy_key is null and turn_id in {turns}))"
    for table in {*facts("item_id")} - {"items"}:
        db.execute(
            f"delete from main.{table} where item_id in (select item_id from main.items where {copied})"
        )
    remove_items(db, copied)
    in_turns = f"thread_id in chosen and turn_id in {turns}"
    for table in {*facts("turn_id")} - {"turns"}:
        db.execute(f"delete from main.{table} where {copied if table in facts('copy_key') else in_turns}")
        db.execute(f"update main.{table} set turn_id = null where {in_turns}")
    db.execute(f"delete from main.commit_links where {in_turns}")
    db.execute("delete from main.turns where thread_id in chosen and copy_key in keys")
    db.execute("update main.sightings set title = null, title_source = null where thread_id in chosen")
    db.execute("delete from main.sightings where thread_id in keys")
    db.execute("delete from main.anchors where anchor in keys")


def remove_threads(db: sqlite3.Connection, thread_ids: set[str], keys: set[str], heirs: set[str]) -> None:
    """Every trace of these threads, their copies in others included."""
    choose(db, thread_ids)
    lineages = column(db, "select lineage_id from main.threads where thread_id in chosen")
    for thread_id in column(db, "select thread_id from main.threads where thread_id in chosen"):
        search_index.set_title(db, thread_id, None)
    remove_facts(db, thread_ids)
    for name, table in TABLES.items():
        if "thread_id" in table.columns and not table.is_fact:
            db.execute(f"delete from main.{name} where thread_id in chosen")
    db.execute("delete from main.fork_edges where child_thread_id in chosen")
    db.execute(
        "delete from main.folders where folder not in (select folder from main.threads where folder is not null)"
    )
    remove_copies(db, keys, heirs)
    choose(db, lineages)
    relatives = column(db, "select thread_id from main.threads where lineage_id in chosen") | heirs
    choose(db, relatives)
    _reclaim_copies(db)
    settle(db, relatives, None)
    total_sessions(db, relatives, lineages)
    commit_links.follow_removal(db)


def _reclaim_copies(db: sqlite3.Connection) -> None:
    """A row whose owner has gone may be shared with nobody now. Settling marks those that are still copies."""
    copied = "thread_id in chosen and origin = 'copied-context'"
    unindexed = ", ".join(map(str, column(db, f"select id from main.items where {copied}")))
    for table in facts():
        origin = f"(select origin from main.threads where threads.thread_id = {table}.thread_id)"
        db.execute(f"update main.{table} set origin = {origin} where {copied}")
    search_index.add_stored(db, f"id in ({unindexed})")
