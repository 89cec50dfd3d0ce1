"""When each thread of a lineage was at work, and where it branched off."""

import sqlite3

from ..base.records import Record
from .lineage import lineage

_LAST_INHERITED = """
    select max(original.ended_at) from turns as copy
    join turns as original on original.copy_key = copy.copy_key and original.thread_id = :parent
    where copy.thread_id = :thread
"""


def lineage_over_time(db: sqlite3.Connection, prefix: str) -> Record:
    tree = lineage(db, prefix)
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
    return tree
