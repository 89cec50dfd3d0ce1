"""A database that is filled with part of another's rows, and then made whole."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..machine.locations import make_private_file
from . import commit_links, search_index
from .connection import connect
from .statements import column, set_setting
from .totals import total_sessions, total_threads

# These rest on the files' own times and on what a fork copied, of which a copy has neither.
_AS_KNOWN = """
    update main.threads set
        started_at = iif(:since is null or known.started_at >= :since, known.started_at, threads.started_at),
        updated_at = iif(:until is null or known.updated_at < :until, known.updated_at, threads.updated_at),
        model = coalesce(threads.model, known.model),
        in_window = known.in_window
    from known where known.thread_id = threads.thread_id
"""


def create(path: Path) -> sqlite3.Connection:
    """It has no journal: one that is not finished is thrown away."""
    make_private_file(path)
    db = connect(path)
    db.execute("pragma journal_mode = off")
    db.execute("pragma synchronous = off")
    db.execute("pragma secure_delete = on")
    db.execute("pragma cache_size = -80000")
    search_index.configure(db, bulk=True)
    return db


@contextmanager
def loading(db: sqlite3.Connection) -> Iterator[None]:
    """Indexes are quicker to build once the rows are there."""
    indexes = db.execute("select name, sql from main.sqlite_master where sql like 'create index%'").fetchall()
    for name, _ in indexes:
        db.execute(f"drop index main.{name}")
    yield
    for _, sql in indexes:
        db.execute(sql)


def finish(db: sqlite3.Connection, period: Mapping[str, object], settings: Mapping[str, str]) -> None:
    """Derive lineages, totals and the search index from the rows that are there."""
    parents = dict(db.execute("select thread_id, parent_thread_id from main.threads"))
    places: dict[str, tuple[str, int]] = {}
    for thread_id, root, title in db.execute(
        "select thread_id, lineage_id, title from main.threads order by lineage_depth"
    ).fetchall():
        above = places.get(parents[thread_id]) or places.get(root)
        places[thread_id] = (above[0], above[1] + 1) if above else (thread_id, 0)
        db.execute(
            "update main.threads set (lineage_id, lineage_depth) = (?, ?) where thread_id = ?",
            [*places[thread_id], thread_id],
        )
        search_index.set_title(db, thread_id, title)
    for table, key in (("items", "enclosing_item_id"), ("git_refs", "item_id")):
        db.execute(
            f"update main.{table} set {key} = null where {key} not in (select item_id from main.items)"
        )
    db.execute("delete from main.file_touches where item_id not in (select item_id from main.items)")
    db.execute(
        "update main.request_shapes set source_id = (select min(source_id) from main.provenance) "
        "where source_id not in (select source_id from main.provenance)"
    )
    db.execute(
        "update main.limit_samples set source_id = threads.source_id "
        "from main.threads where threads.thread_id = limit_samples.thread_id"
    )
    commit_links.settle(db)
    threads = column(db, "select thread_id from main.threads")
    db.execute(
        "create temp table known as select thread_id, started_at, updated_at, model, in_window from main.threads"
    )
    total_threads(db, threads)
    db.execute(_AS_KNOWN, dict(period))
    total_sessions(db, threads)
    search_index.add_stored(db, "true")
    for key, value in settings.items():
        set_setting(db, key, value)
