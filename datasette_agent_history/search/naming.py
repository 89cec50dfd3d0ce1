"""The sessions that a query names outright: by an id, or by the hash or subject of a commit that they made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..base.identifiers import AFTER_ANY_TEXT
from .scope import Scope
from .words import is_id

NAMED_BY = ("id", "commit")
_SHORT_HASH = 7
_HASH = re.compile(f"[0-9a-f]{{{_SHORT_HASH},64}}", re.I)
_MOST = 20
_THREADS = "select thread_id from threads where thread_id between :text and :last order by 1 limit :most"
_PARTS = """
    select thread_id, id from items where item_id = :text
    union all select thread_id, (select id from items where turn_id = :text order by seq limit 1)
    from turns where turn_id = :text
"""
_COMMITS = """
    select thread_id, sha, subject, (select id from items where turn_id = commit_links.turn_id order by seq limit 1)
    from commits cross join commit_links using (sha) where {}
    order by subject = :text collate nocase desc, committed_at desc, sha, rank limit :most
"""
_LEAST_SUBJECT_WORDS = 3


class Named(NamedTuple):
    thread_id: str
    by: str
    text: str
    row_id: int | None = None


def named_by(scope: Scope, query: str) -> Iterator[Named]:
    """The likeliest first."""
    text = query.encode(errors="replace").decode().strip().strip('"“”')
    return (
        each
        for each in _named(scope, text.lower() if is_id(text) else text)
        if each.thread_id in scope.lineages
    )


def _named(scope: Scope, text: str) -> Iterator[Named]:
    db, values = scope.db, {"text": text, "last": text + AFTER_ANY_TEXT, "most": _MOST}
    for (thread_id,) in db.execute(_THREADS, values):
        # An id may happen to open with a word, such as "face" or "agent".
        if thread_id == text or len(text) >= 8 or (len(text) >= 4 and not text.isalpha()):
            yield Named(thread_id, "id", thread_id)
    yield from (Named(thread_id, "id", text, row_id) for thread_id, row_id in db.execute(_PARTS, values))
    where, digits = "subject = :text collate nocase", _SHORT_HASH
    if _HASH.fullmatch(text):
        where, digits = "sha between lower(:text) and lower(:last)", len(text)
    elif len(text.split()) >= _LEAST_SUBJECT_WORDS:
        where = "instr(lower(subject), lower(:text))"
    for thread_id, sha, subject, row_id in db.execute(_COMMITS.format(where), values):
        yield Named(thread_id, "commit", f"{sha[:digits]} {subject or ''}", row_id)
