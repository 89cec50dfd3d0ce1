"""What was said around a piece of work: what the person had asked, and what the agent said of it."""

import sqlite3

from ..base.history import History
from ..base.records import Record, record
from ..sessions.excerpts import cut

_LONGEST_TEXT, _FEWEST_WORDS, _MOST_PROMPTS, _DEEPEST = 400, 6, 3, 20
_TURN = """
    select turn_id, turns.seq as turn, threads.thread_id, threads.lineage_id, sessions.title,
        threads.runtime, turns.model
    from turns join threads using (thread_id) left join sessions using (lineage_id) where turn_id = ?
"""
_PROMPTS = f"""
    select text, form from items where thread_id = ? and kind = 'prompt' and ts <= ? and text <> ''
        and form is not 'shell' order by seq desc limit {_MOST_PROMPTS}
"""
# The last thing that it said before, or else the first after.
_REASON = """
    select text from items where turn_id = :turn and kind in ('message', 'reasoning') and trim(text) <> ''
    order by kind = 'message' and ts <= :ts desc, ts <= :ts desc, case when ts <= :ts then -seq else seq end limit 1
"""


def said_at(history: History, turn_id: str, ts: str | None) -> Record:
    """The turn and its session, with `asked` and `reason` as of that moment."""
    db = history.db
    turn = record(db, _TURN, [turn_id]) or {"turn_id": turn_id, "thread_id": None}
    reason = db.execute(_REASON, {"turn": turn_id, "ts": ts}).fetchone()
    asked = [cut(history.clean(text), None, _LONGEST_TEXT) for text in _asked(db, turn["thread_id"], ts)]
    return turn | {"asked": asked, "reason": reason and cut(history.clean(reason[0]), None, _LONGEST_TEXT)}


def _asked(db: sqlite3.Connection, thread_id: str | None, ts: str | None) -> list[str]:
    """The latest prompt, after those before it if it is as short as "yes, do it". A sub-agent's is its parent's."""
    found: list[str] = []
    for _ in range(_DEEPEST):
        for text, form in db.execute(_PROMPTS, [thread_id, ts]).fetchall():
            found.insert(0, text)
            if form == "command" or len(text.split(None, _FEWEST_WORDS)) >= _FEWEST_WORDS:
                break
        parent = db.execute(
            "select parent_thread_id from threads where thread_id = ?", [thread_id]
        ).fetchone()
        if found or not (thread_id := parent and parent[0]):
            break
    return found
