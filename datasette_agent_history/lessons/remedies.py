"""What worked next: the calls between a failure and the first success of the same command."""

import sqlite3

from ..base.history import Clean
from ..base.records import Record, record, records

_FURTHEST_ITEMS = 400
_MOST_LISTED, _LONGEST_SUMMARY = 12, 200
_SUCCESS = f"""
    select next.item_id, next.seq, next.ts, next.thread_id, failed.seq as failed_seq
    from items as failed cross join items as next using (thread_id)
    where failed.item_id = ? and next.seq between failed.seq + 1 and failed.seq + {_FURTHEST_ITEMS}
        and next.status = 'ok' and next.tool = failed.tool and next.origin <> 'copied-context'
        and iif(failed.command is null, next.path = failed.path, next.command = failed.command)
    order by next.seq limit 1
"""
_BETWEEN = """
    select item_id, tool, action, status, coalesce(command, path, text, '') as summary
    from items where thread_id = :thread_id and seq > :failed_seq and seq < :seq and kind = 'tool_call' order by seq
"""


def remedy(db: sqlite3.Connection, item_id: str, clean: Clean = str) -> Record | None:
    """For a call with no command, success is the same tool on the same path. None if there was none."""
    if not (success := record(db, _SUCCESS, [item_id])):
        return None
    calls = records(db, _BETWEEN, success)
    listed = [call | {"summary": clean(call["summary"])[:_LONGEST_SUMMARY]} for call in calls[-_MOST_LISTED:]]
    return {
        "thread_id": success["thread_id"],
        "failed_item_id": item_id,
        "succeeded_item_id": success["item_id"],
        "succeeded_at": success["ts"],
        "call_count": len(calls),
        "calls": listed,
    }
