"""A thread's title: the one it was given, else the start of its first prompt."""

import hashlib
import sqlite3
from collections.abc import Iterable

from ..model.headlines import headline
from ..model.terms import ASIDES
from . import search_index

_GIVEN = """
    select title, title_source from (
        select title, title_source, last_at, 0 as position from main.sightings where thread_id = :thread
        union all
        select title, title_source, last_at, position
        from main.anchors cross join main.sightings on sightings.thread_id = anchor
        where anchors.thread_id = :thread
    )
    where trim(title) <> ''
    order by title_source = 'custom' desc, title_source = 'generated' desc, position desc, last_at desc, title
"""
_REQUESTS = f"""
    select text from main.turns cross join main.items using (turn_id)
    where turns.thread_id = :thread and kind in ('prompt', 'brief') and text <> ''
        and coalesce(form, '') not in {ASIDES} and ({{}})
    order by turns.seq, items.seq limit 5
"""


def requests(db: sqlite3.Connection, thread_id: str) -> list[str]:
    """The first few of its own, or else of those that it copied."""
    for which in ("items.origin <> 'copied-context'", "true"):
        if found := db.execute(_REQUESTS.format(which), {"thread": thread_id}).fetchall():
            return [text for (text,) in found]
    return []


def choose_titles(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    for thread_id in thread_ids:
        thread = {"thread": thread_id}
        asked = requests(db, thread_id)
        words = asked[0].split() if asked else []
        title, source = db.execute(_GIVEN, thread).fetchone() or (headline(asked), "prompt")
        title = " ".join(title.split()) or None
        opening = hashlib.sha256(" ".join(words).casefold().encode()).hexdigest()[:16] if words else None
        if db.execute(
            """
            update threads set title = :title, title_source = :source, opening_hash = :opening
            where thread_id = :thread
                and (title, title_source, opening_hash) is not (:title, :source, :opening)
            """,
            thread | {"title": title, "source": title and source, "opening": opening},
        ).rowcount:
            search_index.set_title(db, thread_id, title)
