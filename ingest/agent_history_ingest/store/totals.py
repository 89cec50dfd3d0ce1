"""The rollups: totals by turn, thread, quarter hour, tool and session."""

import sqlite3
from collections.abc import Iterable

from .statements import choose, column, run

CALL_SUMS = """
    select
        items.thread_id, tool, mcp_server, skill, action, command_program,
        case when count(ts) = count(*) then min(ts) end as first_at, max(ts) as last_at,
        count(*) as calls, count(command) as commands,
        count(command) - count(distinct command || ' ' || coalesce(turn_id, item_id)) as repeats,
        count(*) filter (where status <> 'running') as finished,
        count(*) filter (where status in ('failed', 'denied', 'aborted')) as errors,
        sum(output_truncated) as truncated, sum(duration_ms) as total_ms, group_concat(duration_ms) as durations
    from items
    where kind = 'tool_call' and items.origin <> 'copied-context' and {}
    group by items.thread_id, tool, mcp_server, skill, action, command_program, command is null
"""
"""Rows for `call_totals`, of the items that pass a condition."""
# Of fewer calls, the totals would be nearly as many rows.
_WITH_MANY_CALLS = (
    "thread_id in (select thread_id from threads where thread_id in chosen and tool_calls >= 20)"
)


def total_threads(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    choose(db, thread_ids)
    run(db, "thread_totals")
    db.execute("delete from call_totals where thread_id in chosen")
    db.execute(f"insert into call_totals {CALL_SUMS.format(_WITH_MANY_CALLS)}")


def total_sessions(
    db: sqlite3.Connection, thread_ids: Iterable[str], lineage_ids: Iterable[str] = ()
) -> None:
    choose(db, thread_ids)
    choose(db, column(db, "select lineage_id from threads where thread_id in chosen").union(lineage_ids))
    run(db, "session_totals")
