"""A thread as turns, each with its items and events in order."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agent_history_ingest.machine.database import COPIED

from ..base.formatting import compact, counted, money
from ..base.records import Record, records
from ..notes.tags import annotate
from .todos import add_todos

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
_SIDE_REQUESTS = """
    select turn_id, ts, 'side_request' as kind, null as cause, null as message, input_tokens as tokens_before,
        null as tokens_after, usd
    from usage_events where thread_id = :thread and (basis = 'side_request' or turn_id is null) order by ts
"""
# Such as a compaction, which costs money and says nothing.
WITHOUT_ITEMS = """
    from turns where thread_id = :thread and (:inherited or origin <> 'copied-context')
        and not exists (select 1 from items where items.turn_id = turns.turn_id)
"""


def item_ids(
    db: sqlite3.Connection, thread_id: str, where: str = "true", inherited: bool = False
) -> list[int]:
    values = {"thread": thread_id, "inherited": inherited}
    return [row[0] for row in db.execute(f"select id {IN_ORDER.format(where)}", values)]


def load_items(db: sqlite3.Connection, ids: Sequence[int], tool_text: bool = True) -> list[Record]:
    blobs = "input, output, diff" if tool_text else "null as input, null as output, null as diff"
    items = records(
        db,
        f"""
        select {_ITEM_COLUMNS}, {blobs} from json_each(?) as wanted
        cross join items on items.id = wanted.value left join item_blobs on item_blobs.item_id = items.item_id
        order by wanted.key
        """,
        [json.dumps(list(ids))],
    )
    # The target of a push has all its text.
    for item in items if tool_text and isinstance(db, sqlite3.Connection) else ():
        if item["output"] is None and item["output_chars"]:
            sql = "select archived_output(piece, item_id) from archived_outputs where item_id = ?"
            (item["output"],) = db.execute(sql, [item["item_id"]]).fetchone() or [None]
    return items


class Frame(NamedTuple):
    """All of a thread but its items."""

    thread_id: str
    turns: dict[str, Record]
    events: list[tuple[str | None, Record]]


def frame_of(db: sqlite3.Connection, thread_id: str, inherited: bool = False) -> Frame:
    values = {"thread": thread_id, "inherited": inherited, "copied": COPIED}
    sql = f"select {', '.join(_TURN_COLUMNS)}, origin = :copied as inherited from turns "
    known = records(db, f"{sql} where thread_id = :thread and (:inherited or origin <> :copied)", values)
    events = _placed(records(db, _EVENTS, values) + records(db, _SIDE_REQUESTS, values), known)
    return Frame(thread_id, {turn["turn_id"]: turn for turn in known}, list(events))


def as_turns(
    db: sqlite3.Connection, frame: Frame, items: list[Record], without_items: Iterable[str] = ()
) -> list[Record]:
    """The turns of these items, and those named. One with no `turn_id` holds what came before the first."""
    turns: dict[str | None, Record] = {}
    for turn_id in dict.fromkeys([*(item["turn_id"] for item in items), *without_items]):
        turn = frame.turns.get(turn_id or "") or dict.fromkeys([*_TURN_COLUMNS, "inherited"])
        turns[turn_id] = turn | {"items": [], "events": []}
    for item in items:
        turns[item["turn_id"]]["items"].append(item)
    for turn_id, event in frame.events:
        if turn_id is None:
            turns.setdefault(None, dict.fromkeys([*_TURN_COLUMNS, "inherited"]) | {"items": [], "events": []})
        if turn_id in turns:
            turns[turn_id]["events"].append(event)
    add_todos(db, frame.thread_id, items)
    annotate(db, items, "item", "item_id")
    annotate(db, turns.values(), "turn", "turn_id")
    return sorted(turns.values(), key=lambda turn: turn["seq"] or 0)


def _placed(events: list[Record], turns: list[Record]) -> Iterator[tuple[str | None, Record]]:
    """Each after the turn to show it in. One that belongs to none goes with the turn before it."""
    starts = sorted((turn["started_at"] or "", turn["turn_id"]) for turn in turns)
    for event in sorted(events, key=lambda event: event["ts"] or ""):
        later = bisect_right(starts, event["ts"] or "", key=lambda start: start[0])
        yield event["turn_id"] or (starts[max(later - 1, 0)][1] if starts else None), event


def whole_thread(
    db: sqlite3.Connection, thread_id: str, where: str = "true", inherited: bool = False
) -> list[Record]:
    values = {"thread": thread_id, "inherited": inherited}
    silent = db.execute(f"select turn_id {WITHOUT_ITEMS}", values).fetchall() if where == "true" else []
    items = load_items(db, item_ids(db, thread_id, where, inherited))
    return as_turns(db, frame_of(db, thread_id, inherited), items, (turn_id for (turn_id,) in silent))


def is_blank(entry: Record) -> bool:
    """Agents write empty messages between calls. A text that is None was left out of a published copy."""
    text = entry.get("text")
    return entry["kind"] != "tool_call" and text is not None and not text.strip() and not entry["image_count"]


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
    if event["kind"] == "side_request":
        what = counted(event["times"], "side request") if event.get("times", 1) > 1 else "Side request"
        counted_in = "part of this turn's cost" if event["turn_id"] else "outside any turn"
        return f"{what}: {compact(event['tokens_before'])} in, {money(event['usd'])}, {counted_in}"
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
