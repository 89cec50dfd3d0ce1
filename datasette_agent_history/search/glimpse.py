"""`show`: a few messages of a thread, small enough to read at a glance or to hand to an agent."""

import json
import sqlite3
from collections.abc import Iterator

from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.capabilities import capability
from ..base.history import Clean, History
from ..base.parameters import ID, On, Parameter
from ..base.query import Query, parse
from ..base.records import Record
from ..questions.unsearched import unsearched
from ..sessions.excerpts import cut
from ..sessions.selection import values_of
from ..sessions.thread import DESCENDANTS, thread_record
from ..sessions.turns import IN_ORDER, item_ids, load_items, whole_thread
from .ranking import Ranking
from .scope import Scope
from .words import Word, as_written, is_pasted, words_of

MOST_MESSAGES, MOST_CHARACTERS = 8, 6000
_PAGE_CHARACTERS, _CHARACTERS_AROUND_A_MESSAGE = 12_000, 300
_ROLES = {
    "prompt": "user",
    "brief": "parent",
    "message": "assistant",
    "tool_call": "tool",
    "unknown": "unknown",
}
_IS_DIALOGUE = f"kind in {DIALOGUE_KINDS}"
_IS_SHOWN = f"({_IS_DIALOGUE} or kind = 'tool_call')"
_MATCHES = f"""
    select id, thread_id, {_IS_DIALOGUE} from items_fts cross join items on id = items_fts.rowid
    where items_fts match :expression and {_IS_SHOWN}
        and +items_fts.rowid in (select id from items where thread_id in ({DESCENDANTS}))
    order by {_IS_DIALOGUE} desc, thread_id = :thread desc, bm25(items_fts)
"""
_AMONG = f"""
    select items.id, thread_id from json_each(:ids) as best cross join items on items.id = best.value
    where {_IS_SHOWN} and thread_id in ({DESCENDANTS}) order by best.key
"""
_LENGTH = """
    coalesce(length(text), 0) + coalesce(length(command), 0) + coalesce(output_chars, 0)
    + coalesce((select length(input) from item_blobs where item_blobs.item_id = items.item_id), 0)
"""


@capability(
    "show",
    ID,
    Parameter("query", "Centre on the best match for this search.", cli=On("-q --query")),
    Parameter("include_tools", "Include nearby tool calls, matching or not.", "flag"),
    Parameter("turns", "The whole thread: every turn, call, diff and cost.", "flag", mcp=None),
    Parameter("page", "Read the whole thread in order, from page 1.", "integer"),
    example='agent-history show 9f53 --query "idempotency key"',
    more="Call again with another query, with include_tools, or with page to read everything in order.",
    on_targets=True,
)
def show(history: History, id: str, query: str, include_tools: bool, turns: bool, page: int = 0) -> Record:
    """Show a session's opening request and latest dialogue, or the messages around a query's best match.

    That match may be in a thread that descends from this one, as a search result's may.
    """
    db, clean = history.db, history.clean
    thread, terms = thread_record(db, id), parse(query)
    if turns:
        return {"record": thread, "turns": whole_thread(db, thread["id"])}
    if page:
        if query:
            raise BadInputError("Give a query or a page, not both. A page is a part of the whole thread.")
        return {"record": thread | {"query_matched": None}} | _page(
            db, thread["id"], page, include_tools, clean
        )
    words = words_of(db, terms)
    matches = _matches(db, thread["id"], terms, words) if words else []
    thread_id = matches[0][1] if matches else thread["id"]
    matching = {row_id for row_id, _ in matches}
    dialogue = item_ids(db, thread_id, _IS_DIALOGUE)
    # A fork that has said nothing yet is known by what it inherited.
    admitted = set(dialogue or item_ids(db, thread_id, _IS_DIALOGUE, inherited=True)) | matching
    everything = item_ids(db, thread_id, _IS_SHOWN, inherited=not dialogue)
    ids = [row_id for row_id in everything if include_tools or row_id in admitted]
    if matches:
        start = max(min(ids.index(matches[0][0]) - (MOST_MESSAGES - 1) // 2, len(ids) - MOST_MESSAGES), 0)
        chosen = ids[start : start + MOST_MESSAGES]
    else:
        opening = item_ids(db, thread_id, "kind in ('prompt', 'brief')")[:1]
        latest = [row_id for row_id in ids if row_id not in opening][len(opening) - MOST_MESSAGES :]
        chosen = [row_id for row_id in ids if row_id in opening or row_id in latest]
    messages = [
        _message(item, thread_id, row_id in matching, clean)
        for row_id, item in zip(chosen, load_items(db, chosen), strict=True)
    ]
    _fit(messages, terms, words)
    thread["query_matched"] = bool(matches) if query else None
    truncated = len(chosen) < len(ids) or any(message["truncated"] for message in messages)
    found = {"record": thread, "messages": messages, "truncated": truncated}
    if words and (warnings := unsearched(db, {}, _descendants(db, thread["id"]))):
        found["warnings"] = warnings
    return found


def _descendants(db: sqlite3.Connection, thread_id: str) -> Iterator[str]:
    yield from (each for (each,) in db.execute(DESCENDANTS, {"thread": thread_id}))


def _matches(
    db: sqlite3.Connection, thread_id: str, query: Query, words: list[Word]
) -> list[tuple[int, str]]:
    """Best first: messages with every term, or else what a search ranks highest."""
    exact = db.execute(_MATCHES, {"thread": thread_id, "expression": query.expression()}).fetchall()
    found = [(row_id, thread) for row_id, thread, _ in exact]
    if exact and (exact[0][2] or is_pasted(query)):
        return found
    ranking = Ranking(Scope(db, values_of(db, {"session": thread_id}, "show")), words)
    ranking.gather([])
    scores = {row_id: score for each in ranking.found.values() for row_id, score in each.items.items()}
    ids = json.dumps(sorted(scores, key=scores.__getitem__, reverse=True))
    near = [(row_id, thread) for row_id, thread in db.execute(_AMONG, {"thread": thread_id, "ids": ids})]
    return [each for each in near if scores[each[0]] >= scores[near[0][0]] / 2] + found


def _page(db: sqlite3.Connection, thread_id: str, page: int, include_tools: bool, clean: Clean) -> Record:
    """Nothing is cut: a message that is longer than a page goes on over the next."""
    sql = f"select id, {_LENGTH} {IN_ORDER.format(_IS_SHOWN if include_tools else _IS_DIALOGUE)}"
    pages: list[list[tuple[int, int, int]]] = [[]]
    room = _PAGE_CHARACTERS
    for row_id, length in db.execute(sql, {"thread": thread_id, "inherited": False}):
        parts = -(-length // _PAGE_CHARACTERS) or 1
        for part in range(parts):
            size = length // parts + _CHARACTERS_AROUND_A_MESSAGE
            if size > room and pages[-1]:
                pages.append([])
                room = _PAGE_CHARACTERS
            pages[-1].append((row_id, part, parts))
            room -= size
    if page > len(pages):
        raise BadInputError(f"The last page is {len(pages)}, so there is no page {page}.")
    places, messages = pages[page - 1], []
    for (_, part, parts), item in zip(places, load_items(db, [each[0] for each in places]), strict=True):
        message = _message(item, thread_id, False, clean)
        size = -(-len(message["text"]) // parts)
        messages.append(message | {"text": message["text"][part * size :][:size], "truncated": parts > 1})
    return {"messages": messages, "truncated": len(pages) > 1, "page": page, "pages": len(pages)}


def _message(item: Record, thread_id: str, matched: bool, clean: Clean) -> Record:
    parts = [item["text"]]
    if item["kind"] == "tool_call":
        parts = [item["command"] or item["input"] or item["path"] or item["text"], item["output"]]
    kept = {name: item[name] for name in ("item_id", "ts", "kind", "form", "tool", "status")}
    text = clean("\n".join(filter(None, parts)))
    return kept | {"thread_id": thread_id, "role": _ROLES[item["kind"]], "text": text, "matched": matched}


def _fit(messages: list[Record], query: Query, words: list[Word]) -> None:
    """Short messages stay whole, and long ones share what is left."""
    room = MOST_CHARACTERS
    for done, message in enumerate(sorted(messages, key=lambda message: len(message["text"]))):
        share = room // (len(messages) - done)
        message["truncated"] = len(message["text"]) > share
        marked = as_written(message["text"], query, words) if message["matched"] else None
        message["text"] = cut(message["text"], marked, share)
        room -= len(message["text"])
