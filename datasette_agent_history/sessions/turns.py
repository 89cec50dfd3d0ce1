"""A thread as turns, each with its items and events in order."""

import json
import sqlite3
from collections.abc import Sequence

from agent_history_ingest.machine.database import COPIED

from ..base.formatting import compact
from ..base.records import Record, records
from ..notes.tags import annotate

# What comes before the first turn belongs to none.
IN_ORDER = """
    from items left join turns on turns.turn_id = items.turn_id
    where items.thread_id = :thread and (:inherited or items.origin <> 'copied-context') and ({})
    order by coalesce(turns.seq, 0), items.seq, items.item_id
"""
_ITEM_COLUMNS = """
    items.item_id, turn_id, ts, kind, form, origin = 'copied-context' as inherited, text, tool, action, command,
    items.path, status, exit_code, error_class, duration_ms, mcp_server, skill, output_chars, output_truncated,
    lines_added, lines_deleted, image_count, spawned_thread_id, enclosing_item_id
"""
_TURN_COLUMNS = (
    *("turn_id", "seq", "started_by", "status", "started_at", "duration_ms", "model", "undone", "error"),
    *("tool_calls", "tool_errors", "response_count", "unpriced_responses", "input_tokens", "output_tokens"),
    *("missing_output_tokens", "missing_usd"),
    *("peak_input_tokens", "usd"),
)
_EVENTS = """
    select turn_id, ts, kind, cause, message, tokens_before, tokens_after from events
    where thread_id = :thread and (:inherited or origin <> 'copied-context')
        and kind in ('compaction', 'interrupt', 'api_error', 'undo')
    order by ts, event_id
"""


def item_ids(
    db: sqlite3.Connection, thread_id: str, where: str = "true", inherited: bool = False
) -> list[int]:
    values = {"thread": thread_id, "inherited": inherited}
    return [row[0] for row in db.execute(f"select id {IN_ORDER.format(where)}", values)]


def load_items(db: sqlite3.Connection, ids: Sequence[int], tool_text: bool = True) -> list[Record]:
    blobs = "input, output, diff" if tool_text else "null as input, null as output, null as diff"
    return records(
        db,
        f"""
        select {_ITEM_COLUMNS}, {blobs} from json_each(?) as wanted
        cross join items on items.id = wanted.value left join item_blobs on item_blobs.item_id = items.item_id
        order by wanted.key
        """,
        [json.dumps(list(ids))],
    )


def as_turns(
    db: sqlite3.Connection, thread_id: str, items: list[Record], inherited: bool = False
) -> list[Record]:
    """The turns of these items. One with no `turn_id` holds what came before the first."""
    values = {"thread": thread_id, "inherited": inherited, "copied": COPIED}
    known = records(
        db,
        f"select {', '.join(_TURN_COLUMNS)}, origin = :copied as inherited from turns where thread_id = :thread",
        values,
    )
    by_id = {turn["turn_id"]: turn for turn in known}
    turns: dict[str | None, Record] = {}
    for item in items:
        if item["turn_id"] not in turns:
            turn = by_id.get(item["turn_id"]) or dict.fromkeys([*_TURN_COLUMNS, "inherited"])
            turns[item["turn_id"]] = turn | {"items": [], "events": []}
        turns[item["turn_id"]]["items"].append(item)
    for event in records(db, _EVENTS, values):
        if event["turn_id"] in turns:
            turns[event["turn_id"]]["events"].append(event)
    annotate(db, items, "item", "item_id")
    annotate(db, turns.values(), "turn", "turn_id")
    return list(turns.values())


def whole_thread(
    db: sqlite3.Connection, thread_id: str, where: str = "true", inherited: bool = False
) -> list[Record]:
    return as_turns(db, thread_id, load_items(db, item_ids(db, thread_id, where, inherited)), inherited)


def call_summary(call: Record) -> str:
    """What a call is about, in a few words."""
    first_line = (call["input"] or "")[:300].strip().partition("\n")[0]
    return str(
        call["command"]
        or (call["action"] != "search" and call["path"])
        or call["text"]
        or call["path"]
        or first_line
    )


def event_summary(event: Record) -> str:
    if event["kind"] == "compaction":
        sizes = [
            compact(event[name]) for name in ("tokens_before", "tokens_after") if event[name] is not None
        ]
        return "Context compacted" + (f": {' → '.join(sizes)} tokens" if sizes else "")
    if event["kind"] == "api_error":
        return ": ".join(filter(None, ["API error", event["cause"], (event["message"] or "")[:300]]))
    return (
        "Interrupted"
        if event["kind"] == "interrupt"
        else f"Earlier turns undone ({event['cause'] or 'undo'})"
    )


def in_time_order(turn: Record) -> list[Record]:
    """A turn's items, with each event before the first item that came after it. An event has no `item_id`."""
    merged, events = [], list(turn["events"])
    for item in turn["items"]:
        while events and (events[0]["ts"] or "") < (item["ts"] or ""):
            merged.append(events.pop(0))
        merged.append(item)
    return merged + events
