"""`show`: a few messages of a thread, small enough to read at a glance or to hand to an agent."""

import sqlite3

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.capabilities import capability
from ..base.history import Clean, History
from ..base.parameters import ID, On, Parameter
from ..base.query import Query, parse
from ..base.records import Record
from .excerpts import cut
from .thread import DESCENDANTS, thread_record
from .turns import item_ids, load_items, whole_thread

MOST_MESSAGES, MOST_CHARACTERS = 8, 6000
_ROLES = {
    "prompt": "user",
    "brief": "parent",
    "message": "assistant",
    "tool_call": "tool",
    "unknown": "unknown",
}
_IS_DIALOGUE = f"kind in {DIALOGUE_KINDS}"
_MATCHES = f"""
    select id, thread_id from items_fts cross join items on id = items_fts.rowid
    where items_fts match :expression and ({_IS_DIALOGUE} or kind = 'tool_call')
        and +items_fts.rowid in (select id from items where thread_id in ({DESCENDANTS}))
    order by {_IS_DIALOGUE} desc, thread_id = :thread desc, bm25(items_fts)
"""


@capability(
    "show",
    ID,
    Parameter("query", "Centre on the best match for this search.", cli=On("-q --query")),
    Parameter("include_tools", "Include nearby tool calls, matching or not.", "flag"),
    Parameter("turns", "The whole thread: every turn, call, diff and cost.", "flag", mcp=None),
    example='agent-history show 9f53 --query "idempotency key"',
    more="Call again with another query to see a different part, or with include_tools.",
    on_targets=True,
)
def show(history: History, id: str, query: str, include_tools: bool, turns: bool) -> Record:
    """Show a session's opening request and latest dialogue, or the messages around a query's best match.

    That match may be in a thread that descends from this one, as a search result's may.
    """
    db, clean = history.db, history.clean
    thread, terms = thread_record(db, id), parse(query)
    if turns:
        return {"record": thread, "turns": whole_thread(db, thread["id"])}
    matches = _matches(db, thread["id"], terms)
    thread_id = matches[0][1] if matches else thread["id"]
    matching = {row_id for row_id, _ in matches}
    dialogue = item_ids(db, thread_id, _IS_DIALOGUE)
    # A fork that has said nothing yet is known by what it inherited.
    admitted = set(dialogue or item_ids(db, thread_id, _IS_DIALOGUE, inherited=True)) | matching
    everything = item_ids(db, thread_id, f"{_IS_DIALOGUE} or kind = 'tool_call'", inherited=not dialogue)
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
    _fit(messages, terms)
    thread["query_matched"] = bool(matches) if query else None
    truncated = len(chosen) < len(ids) or any(message["truncated"] for message in messages)
    return {"record": thread, "messages": messages, "truncated": truncated}


def _matches(db: sqlite3.Connection, thread_id: str, query: Query) -> list[tuple[int, str]]:
    """Items with every term, or failing that with any, best first."""
    for joiner in ("AND", "OR") if query.terms else ():
        if found := db.execute(
            _MATCHES, {"thread": thread_id, "expression": query.expression((), joiner)}
        ).fetchall():
            return [tuple(row) for row in found]
    return []


def _message(item: Record, thread_id: str, matched: bool, clean: Clean) -> Record:
    parts = [item["text"]]
    if item["kind"] == "tool_call":
        parts = [item["command"] or item["input"] or item["path"] or item["text"], item["output"]]
    kept = {name: item[name] for name in ("item_id", "ts", "kind", "form", "tool", "status")}
    text = clean("\n".join(filter(None, parts)))
    return kept | {"thread_id": thread_id, "role": _ROLES[item["kind"]], "text": text, "matched": matched}


def _fit(messages: list[Record], query: Query) -> None:
    """Short messages stay whole, and long ones share what is left."""
    room = MOST_CHARACTERS
    for done, message in enumerate(sorted(messages, key=lambda message: len(message["text"]))):
        share = room // (len(messages) - done)
        message["truncated"] = len(message["text"]) > share
        message["text"] = cut(message["text"], query if message["matched"] else None, share)
        room -= len(message["text"])
