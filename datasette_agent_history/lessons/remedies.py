"""What worked next: what was done between a failure and the first success of the same command."""

import sqlite3

from ..base.formatting import counted
from ..base.history import Clean
from ..base.records import Record, record, records
from .commands import discards_work, only_looks

_FURTHEST_ITEMS = 400
_MOST_LISTED, _LONGEST_SUMMARY = 12, 200
# A command that was only sent to the background has no exit code, and has not worked yet.
_SUCCESS = f"""
    select
        next.item_id, next.seq, next.ts, next.command, thread_id, lineage_id, cwd,
        failed.item_id as failed_id, failed.seq as failed_seq, failed.ts as failed_ts
    from items as failed cross join items as next using (thread_id) cross join threads using (thread_id)
    where failed.item_id = ? and next.seq between failed.seq + 1 and failed.seq + {_FURTHEST_ITEMS}
        and next.status = 'ok' and next.tool = failed.tool and next.origin <> 'copied-context'
        and iif(failed.command is null, next.path = failed.path, next.command = failed.command)
        and (next.exit_code is not null or failed.exit_code is null)
    order by next.seq limit 1
"""
_CALL = """
    item_id, iif(kind = 'prompt', 'You', tool) as tool, iif(kind = 'prompt', 'run', action) as action,
    iif(kind = 'prompt', 'ok', status) as status, coalesce(command, path, text, '') as summary, ts
"""
_BETWEEN = f"""
    select {_CALL} from items
    where thread_id = :thread_id and seq > :failed_seq and seq < :seq and (kind = 'tool_call' or form = 'shell')
    order by seq
"""
# Sub-agents and their parent work on the same files.
_MEANWHILE = f"""
    select {_CALL} from (
        select thread_id from threads
        where lineage_id = :lineage_id and thread_id <> :thread_id and updated_at >= :failed_ts and started_at <= :ts
    ) cross join items using (thread_id)
    where ts between :failed_ts and :ts and action in ('edit', 'run') and origin <> 'copied-context' order by ts, seq
"""
_CIRCUMSTANCES = """
    select
        exists (
            select 1 from items where thread_id = :thread_id and seq > :failed_seq and seq < :seq
                and kind = 'prompt' and form is not 'shell'
        ) as person_stepped_in,
        :command is null and (select input from item_blobs where item_id = :item_id)
            is not (select input from item_blobs where item_id = :failed_id) as arguments_changed
"""


def remedy(db: sqlite3.Connection, item_id: str, clean: Clean = str) -> Record | None:
    """For a call with no command, success is the same tool on the same path. None if there was none.

    If one of the commands `discards_work`, no call is listed: an agent would copy it.
    """
    if not (success := record(db, _SUCCESS, [item_id])):
        return None
    calls = records(db, _BETWEEN, success)
    if others := records(db, _MEANWHILE, success):
        calls = sorted(calls + others, key=lambda call: call["ts"] or "")
    ran = [call["summary"] for call in calls if call["action"] == "run" and call["status"] != "denied"]
    is_unsafe = any(map(discards_work, [*ran, success["command"] or ""]))
    for call in calls:
        call["changes"] = _may_change_things(call)
    # Where not all fit, those that changed something come before those that only looked.
    kept = sorted(sorted(range(len(calls)), key=lambda n: calls[n]["changes"])[-_MOST_LISTED:])
    listed = [calls[n] | {"summary": clean(calls[n]["summary"])[:_LONGEST_SUMMARY]} for n in kept]
    found = {
        "thread_id": success["thread_id"],
        "failed_item_id": item_id,
        "succeeded_item_id": success["item_id"],
        "succeeded_at": success["ts"],
        "call_count": len(calls),
        "calls": [] if is_unsafe else listed,
        "discards_work": is_unsafe,
        "cwd": success["cwd"] and clean(success["cwd"]),
        **{name: bool(value) for name, value in (record(db, _CIRCUMSTANCES, success) or {}).items()},
    }
    return found | {"how": _how(found)}


def _may_change_things(call: Record) -> bool:
    if call["action"] == "run":
        return call["status"] in ("ok", None) and not only_looks(call["summary"].removeprefix("! "))
    return call["status"] in ("ok", None) and call["action"] in ("edit", "delegate", "mcp")


def _how(fix: Record) -> str:
    if fix["discards_work"]:
        return "after a command that can discard work, so it is not offered as a remedy"
    causes = [counted(fix["call_count"], "call")] * bool(fix["call_count"])
    causes += ["a message from you"] * fix["person_stepped_in"]
    parts = ["with other arguments"] * fix["arguments_changed"] + [f"after {' and '.join(causes)}"] * bool(
        causes
    )
    return ", ".join(parts) or "after only trying again"


def telling_calls(fix: Record) -> list[Record]:
    """Those worth showing, each once: the calls that changed something, or else those that succeeded."""
    calls = [call for call in fix["calls"] if call["changes"]]
    calls = calls or [call for call in fix["calls"] if call["status"] == "ok"]
    return list({(call["tool"], call["summary"]): call for call in calls}.values())
