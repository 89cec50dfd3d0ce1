"""What `forget` would remove."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping

from agent_history_ingest.model.periods import moment, time_zone

from ..base.identifiers import resolve
from ..base.parameters import FILTERS, checked
from ..base.records import Record, record, records
from ..questions.macros import expand

_LISTED = "(select value from json_each(:threads))"
_WITH_SUBAGENTS = f"""
    with recursive below (thread_id) as (
        select thread_id from threads where thread_id in {_LISTED}
        union
        select threads.thread_id from below join threads on parent_thread_id = below.thread_id
        where relation = 'subagent' or :with_forks
    )
    select thread_id from below
"""


def threads_to_forget(
    db: sqlite3.Connection, prefixes: Iterable[str], filters: Mapping[str, str], with_forks: bool = False
) -> list[str]:
    """Threads that meet every condition given, with their sub-agents. A sub-agent stands for its session."""
    before = moment(filters.get("before", ""), time_zone(filters.get("tz", "")), "before")
    sql = (
        "select thread_id from chosen "
        "where (relation is not 'subagent' or lineage_depth = 0) and (:before is null or updated_at < :before)"
    )
    values = {**checked(FILTERS, {"project": filters.get("project")}, "forget"), "before": before}
    chosen = {row[0] for row in db.execute(expand(sql), values)}
    if named := {_main_thread(db, resolve(db, prefix)) for prefix in prefixes}:
        chosen &= named
    below = db.execute(_WITH_SUBAGENTS, {"threads": json.dumps(list(chosen)), "with_forks": with_forks})
    return sorted(row[0] for row in below)


def _main_thread(db: sqlite3.Connection, thread_id: str) -> str:
    """Its brief and its answer are in its parent."""
    sql = (
        "select parent.thread_id from threads join threads as parent on parent.thread_id = threads.parent_thread_id "
        "where threads.thread_id = ? and threads.relation = 'subagent'"
    )
    while parent := db.execute(sql, [thread_id]).fetchone():
        thread_id = parent[0]
    return thread_id


def preview(db: sqlite3.Connection, threads: Collection[str]) -> Record:
    values = {"threads": json.dumps(list(threads))}
    described = "select thread_id, title, project, updated_at from threads"
    totals = "select count(*) as threads, sum(prompts) as prompts, sum(usd) as usd "
    totals += f"from threads where thread_id in {_LISTED}"
    main = f"{described} where thread_id in {_LISTED} and (role = 'main' or lineage_depth = 0)"
    forks = f"{described} where parent_thread_id in {_LISTED} and thread_id not in {_LISTED}"
    return (record(db, totals, values) or {}) | {
        "tags": db.execute(f"select count(*) from tags where thread_id in {_LISTED}", values).fetchone()[0],
        "sessions": records(db, f"{main} order by updated_at desc", values),
        "forks_kept": records(db, forks, values),
    }
