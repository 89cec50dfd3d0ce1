"""What a sync notes about its sources and about itself."""

import json
import sqlite3
from collections.abc import Iterable

from ..machine.database import SCHEMA_VERSION
from ..machine.host import Host
from ..machine.locations import as_text
from ..model import times
from ..model.release import __version__
from ..readers import reader_for
from ..store.statements import column
from .plan import Survey
from .report import SyncReport

_MOST_RUNS_KEPT = 2000
_MARK_DELETED = """
    with listing as materialized (
        select path, threads_present from coverage where source_id = ?1 and threads_present is not null
    )
    update sightings set deleted = not coalesce(deleted, 0)
    where source_id = ?1 and path in (select path from listing) and coalesce(deleted, 0) = (
        (path, thread_id) in (select listing.path, value from listing, json_each(threads_present))
    )
    returning thread_id
"""


def note_source(db: sqlite3.Connection, found: Survey, window_cutoff: str) -> None:
    source, host = found.source, found.host or Host("")
    row = {
        "runtime": source.runtime,
        "root": as_text(source.root),
        "host_id": host.host_id,
        "hostname": host.hostname,
        "os_user": host.os_user,
        "source_id": found.source_id,
        "labels": json.dumps(found.labels or {}, sort_keys=True, ensure_ascii=False),
        "window_cutoff": window_cutoff,
        "schema_version": SCHEMA_VERSION,
        "ingester_version": __version__,
        "problem": next(iter(found.unlisted.values()), None) if found.exists else "it no longer exists",
        "cannot_say": reader_for(source.runtime).cannot_say,
    }
    db.execute(
        f"insert into provenance ({', '.join(row)}) values ({', '.join('?' * len(row))}) "
        f"on conflict do update set {', '.join(f'{name} = excluded.{name}' for name in row)}",
        list(row.values()),
    )


def mark_gone(db: sqlite3.Connection, found: Survey) -> set[str]:
    """Returns the threads that those units held, and those that a store has deleted or has again."""
    threads = column(db, _MARK_DELETED, found.source_id) if found.jobs else set()
    for path in found.gone:
        db.execute(
            "update ingest_ledger set state = 'gone' where source_id = ? and path = ?",
            [found.source_id, path],
        )
        threads |= column(
            db, "select thread_id from sightings where source_id = ? and path = ?", found.source_id, path
        )
    return threads


def renewable_threads(db: sqlite3.Connection, surveys: Iterable[Survey]) -> set[str]:
    """Threads of which this sync will produce every row again."""
    renewed = {(found.source_id, path) for found in surveys for path in found.renewed}
    if not renewed:
        return set()
    # Were this sync stopped, the next must still read all of a thread whose rows were dropped.
    db.executemany("update ingest_ledger set reader_version = null where source_id = ? and path = ?", renewed)
    held = db.execute("select thread_id, source_id, path from sightings where holds").fetchall()
    return {thread for thread, *_ in held} - {thread for thread, *unit in held if tuple(unit) not in renewed}


def finish_sources(db: sqlite3.Connection, surveys: Iterable[Survey]) -> None:
    """Whether or not this sync changed them: the last one may have been killed before it came here."""
    for found in surveys:
        db.execute(
            """
            update provenance set synced_at = iif(:is_listed, :now, synced_at), versions_seen = (
                select json_group_array(runtime_version) from (
                    select distinct runtime_version from sightings
                    where source_id = :source and runtime_version is not null order by 1
                )
            ) where source_id = :source
            """,
            {"source": found.source_id, "now": times.now(), "is_listed": found.is_listed},
        )
    db.execute(
        """
        update threads set in_window = not in_window from provenance
        where provenance.source_id = threads.source_id and in_window <> (updated_at >= window_cutoff)
        """
    )


def note_run(db: sqlite3.Connection, report: SyncReport, started_at: str, mode: str) -> None:
    counts = [report.sources, report.units_found, report.units_read, len(report.problems), report.units_gone]
    values = [started_at, times.now(), round(report.seconds * 1000), mode, *counts, report.bytes_read]
    values += [len(report.changed_threads), __version__]
    run_id = db.execute(
        f"insert into ingest_runs values (null, {', '.join('?' * len(values))})", values
    ).lastrowid
    db.execute("delete from ingest_runs where run_id <= ? - ?", [run_id, _MOST_RUNS_KEPT])
