"""When the threads of a lineage were at work, and whether a sync has changed them since."""

import hashlib
import sqlite3

from ..base.records import Record

_LAST_INHERITED = """
    select max(original.ended_at) from turns as copy
    join turns as original on original.copy_key = copy.copy_key and original.thread_id = :parent
    where copy.thread_id = :thread
"""


def add_spans(db: sqlite3.Connection, tree: Record) -> None:
    threads = {thread["thread_id"]: thread for thread in tree["threads"]}
    for thread in threads.values():
        thread["spans"], thread["branched_at"] = [], None
        if above := threads.get(thread["under"]):
            values = {"thread": thread["thread_id"], "parent": above["thread_id"]}
            inherited = thread["relation"] != "subagent" and db.execute(_LAST_INHERITED, values).fetchone()[0]
            moments = filter(None, [inherited, thread["started_at"], above["updated_at"]])
            thread["branched_at"] = min(moments, default=None)
    for thread_id, *span in db.execute(
        "select thread_id, turns.started_at, ended_at from threads cross join turns using (thread_id) "
        "where lineage_id = ? and turns.origin <> 'copied-context' and ended_at is not null order by 2",
        [tree["lineage_id"]],
    ):
        if thread_id in threads:
            threads[thread_id]["spans"].append(span)


def revision(db: sqlite3.Connection, lineage_id: str | None = None) -> str:
    """A token that changes when a sync changes the history, or the one session."""
    sql = "select count(*), max(updated_at), total(response_count), total(tool_calls), total(active_ms) from sessions"
    where = " where lineage_id = :id" if lineage_id else ""
    row = db.execute(sql + where, {"id": lineage_id}).fetchone()
    # A status line's sample comes after its response, and often with the next sync.
    samples = None if lineage_id else db.execute("select count(*) from limit_samples").fetchone()[0]
    return hashlib.sha256(repr((*row, samples)).encode()).hexdigest()[:12]
