"""One page of a thread's turns, with what surrounds them. Pages are cut by size, so a long turn may span several."""

import json
import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter

from agent_history_ingest.archive.outputs import SHORT_CHARACTERS
from agent_history_ingest.machine.database import COPIED
from agent_history_ingest.model.errors import HistoryError, NotFoundError
from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import NoSuchPageError, On, Parameter
from ..base.query import parse
from ..base.records import Record, record, records
from ..notes.tags import annotate
from .activity import revision
from .committed import commits_of
from .excerpts import cut
from .thread import TITLE, WITH_SUBAGENTS, parent_of, resume, thread_record
from .turns import IN_ORDER, WITHOUT_ITEMS, Frame, as_turns, frame_of, load_items

_WITH_ITS_PROMPT = """
    {0} or (kind in ('prompt', 'brief') and items.turn_id in (
        select turn_id from items where thread_id = :thread and {0}
    ))
"""
# Where an agent makes no calls, its replies change the files.
_IS_EDIT = """(action = 'edit' or kind = 'message' and exists (
    select 1 from file_touches where file_touches.item_id = items.item_id
))"""
VIEWS = {
    "": "true",
    "dialogue": f"kind in {DIALOGUE_KINDS}",
    "failures": _WITH_ITS_PROMPT.format("items.status in ('failed', 'denied', 'aborted')"),
    "edits": _WITH_ITS_PROMPT.format(_IS_EDIT),
}
# The most characters of each text that come with a page. The rest is fetched on demand.
_INLINE = {
    "dialogue": 8000,
    "text": 1500,
    "command": 1500,
    "input": 1500,
    "output": SHORT_CHARACTERS,
    "diff": 5000,
}
PIECE_CHARACTERS, _TARGET_CHARACTERS = 30_000, 10_000
_NO_CONTEXT = ("side_request", "turn")
_PAGE_WEIGHT = 170_000
_IN_ALL = """
    round(sum(usd), 10) as usd, sum(unpriced_responses) as unpriced_responses, sum(output_tokens) as output_tokens,
    sum(missing_output_tokens) as missing_output_tokens, sum(missing_usd) as missing_usd
    from below cross join threads using (thread_id)
"""
# About the bytes of HTML that an item takes.
_WEIGHT = f"""
    case
        when kind in {DIALOGUE_KINDS} then 600 + 2 * min(length(coalesce(text, '')), {_INLINE["dialogue"]})
        when kind <> 'tool_call' then 700 + iif(length(text) <= {_INLINE["text"]}, length(text), 0)
        when action = 'plan' then 2500
        else 900 + iif(output_chars <= {_INLINE["output"]}, output_chars, 0)
            + 90 * min(coalesce(lines_added + lines_deleted, 0), 60)
    end
"""
_MOST_IN_OUTLINE, _MOST_POINTS, _MOST_LISTED = 200, 160, 40


# Plain tuples, which the collector soon stops tracking. Thousands of named ones set off a full collection.
_Slot = tuple[int | None, str | None, str | None, str | None, int, int]
"""An item's row, id, turn and time, its weight, and its turn's place. A turn with no item has one without a row."""
_ids, _turn, _ts, _weight, _turn_seq = itemgetter(1, 2), *map(itemgetter, (2, 3, 4, 5))


@capability(
    "session",
    Parameter(
        "subject",
        "A thread's id or prefix. The id of a turn or an item also chooses the page.",
        required=True,
    ),
    Parameter("page", "Which page.", "integer"),
    Parameter("only", "Show only this.", "|".join(filter(None, VIEWS))),
    Parameter("query", "A search, whose best match in the item is shown.", web=On("q")),
)
def session_page(history: History, subject: str, page: int, only: str, query: str) -> Record:
    """Show a thread as turns, a page at a time."""
    db = history.db
    place = _place(db, subject)
    thread = thread_record(db, place["thread_id"] if place else subject)
    inherited = bool(place and place["origin"] == COPIED)
    pages = _pages(db, thread["id"], only, inherited)
    if place and not page:
        holding = (n for n, slots in enumerate(pages, 1) for slot in slots if subject in _ids(slot))
        page = next(holding, 1)
    if (page := page or 1) > len(pages):
        raise NoSuchPageError(f"This session has no page {page}: the last is {len(pages)}.")
    about, children = _about(history, thread)
    shown = _page(
        db, frame_of(db, thread["id"], inherited), children, pages, page, subject if place else "", query
    )
    return about | shown | {"outline": _outline(db, thread["id"], _outline_start(shown), _MOST_IN_OUTLINE)}


def every_page(history: History, thread_id: str) -> Iterator[Record]:
    """As `session_page` gives each, with what they share worked out once."""
    about, children = _about(history, thread_record(db := history.db, thread_id))
    pages, frame = _pages(db, thread_id, "", False), frame_of(db, thread_id)
    outline = _outline(db, thread_id, 0, len(frame.turns))
    for page in range(1, len(pages) + 1):
        shown = _page(db, frame, children, pages, page)
        first = bisect_left(outline, _outline_start(shown), key=lambda turn: turn["seq"])
        yield about | shown | {"outline": outline[first : first + _MOST_IN_OUTLINE]}


def page_numbers(db: sqlite3.Connection, thread_id: str) -> dict[str, int]:
    """The page on which each of a thread's turns and items begins."""
    pages = list(enumerate(_pages(db, thread_id, "", False), 1))
    return {each: n for n, slots in pages[::-1] for slot in slots for each in _ids(slot) if each}


def _about(history: History, thread: Record) -> tuple[Record, dict[str, Record]]:
    """What is the same on every page, and all of the thread's children by id."""
    db, command = history.db, None
    children, in_all = _children(db, thread["id"]), _in_all(db, thread["id"])
    with suppress(HistoryError):
        command = resume(history, thread["id"])["command"]
    return {
        "record": thread,
        "resume": command,
        "parent": parent_of(db, thread),
        "children": children[:_MOST_LISTED],
        "child_count": len(children),
        "total_usd": in_all["usd"],
        "_in_all": in_all,
        "files": _files(db, thread["id"]),
        "commits": commits_of(db, thread["id"]),
        "usage": _usage(db, thread["id"]),
        "_revision": revision(db, thread["lineage_id"]),
    }, {child["thread_id"]: child for child in children}


def _page(
    db: sqlite3.Connection,
    frame: Frame,
    children: dict[str, Record],
    pages: list[list[_Slot]],
    page: int,
    target: str = "",
    query: str = "",
) -> Record:
    slots = pages[page - 1]
    items = _items(db, [row_id for row_id, *_ in slots if row_id is not None], target, query)
    turns = as_turns(db, frame, items, filter(None, map(_turn, slots)))
    _cut_at_the_edges(turns, pages, page)
    for item in items:
        item["subagent"] = children.get(item["spawned_thread_id"])
    return {"target": target or None, "page": page, "pages": len(pages), "turns": turns}


def _place(db: sqlite3.Connection, subject: str) -> Record | None:
    sql = "select thread_id, origin from items where item_id = :id "
    sql += "union select thread_id, origin from turns where turn_id = :id"
    return record(db, sql, {"id": subject})


def _pages(db: sqlite3.Connection, thread_id: str, only: str, inherited: bool) -> list[list[_Slot]]:
    sql = f"select id, item_id, items.turn_id, ts, {_WEIGHT}, coalesce(turns.seq, 0) "
    values = {"thread": thread_id, "inherited": inherited}
    slots = list(map(tuple, db.execute(sql + IN_ORDER.format(VIEWS[only]), values)))
    if not only:
        sql = f"select null, null, turn_id, started_at, 300, coalesce(seq, 0) {WITHOUT_ITEMS}"
        if silent := list(map(tuple, db.execute(sql, values))):
            slots = sorted(slots + silent, key=_turn_seq)
    pages: list[list[_Slot]] = [[]]
    weight = 0
    for slot in slots:
        starts_turn = not pages[-1] or _turn(pages[-1][-1]) != _turn(slot)
        if weight > (_PAGE_WEIGHT * 0.7 if starts_turn else _PAGE_WEIGHT):
            pages.append([])
            weight = 0
        pages[-1].append(slot)
        weight += _weight(slot) + 900 * starts_turn
    return pages


def _cut_at_the_edges(turns: list[Record], pages: list[list[_Slot]], page: int) -> None:
    """A turn that spans pages shows each of its events on one of them."""
    if page > 1 and _turn(pages[page - 2][-1]) == turns[0]["turn_id"]:
        start = _ts(pages[page - 1][0]) or ""
        turns[0]["continued"] = True
        turns[0]["events"] = [event for event in turns[0]["events"] if (event["ts"] or "") >= start]
    if page < len(pages) and _turn(pages[page][0]) == turns[-1]["turn_id"]:
        end = _ts(pages[page][0]) or ""
        turns[-1]["events"] = [event for event in turns[-1]["events"] if (event["ts"] or "") < end]


def _items(db: sqlite3.Connection, ids: list[int], target: str, query: str) -> list[Record]:
    """Each has `whole`: whether its texts are all here."""
    items = load_items(db, ids, tool_text=False)
    starts = ", ".join(f"substr({name}, 1, {_INLINE[name] + 1}) as {name}" for name in ("input", "diff"))
    sql = f"select item_id, {starts}, iif(output_chars <= {_INLINE['output']}, output, null) as output "
    sql += "from items cross join item_blobs using (item_id) where id in (select value from json_each(?))"
    by_id = {blob["item_id"]: blob for blob in records(db, sql, [json.dumps(ids)])}
    for item in items:
        item.update(by_id.get(item["item_id"], {}))
        limits = _INLINE | ({"text": _INLINE["dialogue"]} if item["kind"] in DIALOGUE_KINDS else {})
        shown = ("diff",) if item["diff"] and item["status"] == "ok" else ("text", "command", "input", "diff")
        item["whole"] = all(len(item[name] or "") <= limits[name] for name in shown) and (
            item["item_id"] not in by_id or (item["output_chars"] or 0) <= _INLINE["output"]
        )
        if item["item_id"] == target:
            item.update(whole_item(db, target, query=query, size=_TARGET_CHARACTERS))
        else:
            item.update({name: item[name] and item[name][: limits[name]] for name in ("text", "command")})
    return items


@capability(
    "item",
    Parameter("subject", "An item's id.", required=True),
    Parameter("offset", "How many characters to skip.", "integer"),
)
def item_page(history: History, subject: str, offset: int) -> Record:
    """Show one message or tool call, with a long piece of each of its texts."""
    return whole_item(history.db, subject, offset)


def whole_item(
    db: sqlite3.Connection, item_id: str, offset: int = 0, query: str = "", size: int = PIECE_CHARACTERS
) -> Record:
    """An item with a long piece of each text: from `offset`, or around the query's best match."""
    if not (found := record(db, "select id, thread_id from items where item_id = ?", [item_id])):
        raise NotFoundError(f"No message or call has the id {item_id[:200]!r}.")
    (item,) = load_items(db, [found["id"]])
    texts = [name for name in ("text", "command", "input", "diff", "output") if item[name]]
    longest = max((len(item[name]) for name in texts), default=0)
    for name in texts:
        piece = slice(offset, offset + size)
        item[name] = cut(item[name], parse(query), size) if query and not offset else item[name][piece]
    more = offset + size < longest
    annotate(db, [item], "item", "item_id")
    return item | {
        "thread_id": found["thread_id"],
        "whole": True,
        "characters": longest,
        "next_offset": offset + size if more else None,
    }


def _children(db: sqlite3.Connection, thread_id: str) -> list[Record]:
    """Each with `total_usd`, which includes everything that descends from it. `in_all` says what that leaves out."""
    sql = f"""
        with recursive below (child_id, thread_id) as (
            select thread_id, thread_id from threads where parent_thread_id = :thread
            union select child_id, threads.thread_id from below join threads on parent_thread_id = below.thread_id
        )
        select child_id, {_IN_ALL} group by 1
    """
    totals = {row.pop("child_id"): row for row in records(db, sql, {"thread": thread_id})}
    sql = f"""
        select thread_id, {TITLE} as title, relation, role, usd, tool_calls, tool_errors from threads
        where parent_thread_id = ? order by relation = 'subagent', started_at, thread_id
    """
    children = records(db, sql, [thread_id])
    for child in children:
        in_all = totals[child["thread_id"]]
        child |= {"total_usd": in_all["usd"], "in_all": in_all}
    annotate(db, children, "thread", "thread_id")
    return children


def _in_all(db: sqlite3.Connection, thread_id: str) -> Record:
    """The cost of a thread and its descendants, and what that leaves out."""
    sql = f"""
        with recursive below (thread_id) as (
            select ? union select threads.thread_id from below join threads on parent_thread_id = below.thread_id
        )
        select {_IN_ALL}
    """
    return record(db, sql, [thread_id]) or {}


def _outline_start(page: Record) -> int:
    return ((page["turns"][0]["seq"] or 0) if page["turns"] else 0) - _MOST_IN_OUTLINE // 2


def _outline(db: sqlite3.Connection, thread_id: str, start: int, most: int) -> list[Record]:
    sql = """
        select turn_id, seq, started_by, tool_errors, undone, (
            select substr(text, 1, 90) from items
            where items.turn_id = turns.turn_id and kind in ('prompt', 'brief') order by items.seq limit 1
        ) as prompt
        from turns where thread_id = ? and origin <> 'copied-context' and seq >= ? order by seq limit ?
    """
    return records(db, sql, [thread_id, start, most])


def _files(db: sqlite3.Connection, thread_id: str) -> list[Record]:
    """Every file that the thread or its sub-agents changed, the most changed first."""
    sql = f"""
        select path, sum(lines_added) as lines_added, sum(lines_deleted) as lines_deleted, item_id, min(ts) as first_at
        from file_touches where thread_id in ({WITH_SUBAGENTS}) and access = 'write' and origin <> 'copied-context'
        group by path order by sum(lines_added) + sum(lines_deleted) desc, path
    """
    return records(db, sql, {"thread": thread_id})


def _usage(db: sqlite3.Connection, thread_id: str) -> list[Record]:
    """Context size and cost so far, at evenly spaced responses."""
    sql = "select input_tokens, usd, basis from usage_events where thread_id = ? order by ts, turn_position"
    responses, points, spent = db.execute(sql, [thread_id]).fetchall(), [], 0.0
    step = len(responses) // _MOST_POINTS + 1
    for start in range(0, len(responses), step):
        group = responses[start : start + step]
        spent += sum(usd or 0 for _, usd, _ in group)
        sizes = [size for size, _, basis in group if size is not None and basis not in _NO_CONTEXT]
        if sizes:
            points.append({"context_tokens": max(sizes), "usd": round(spent, 6)})
    if points:
        points[-1]["usd"] = round(spent, 6)
    return points
