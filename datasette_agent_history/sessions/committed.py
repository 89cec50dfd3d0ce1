"""The commits that a thread and its descendants are behind."""

import re
import sqlite3

from ..base.records import Record, records
from .thread import DESCENDANTS

# A commit that was amended or rebased is left out, unless nothing else came of its turns.
IS_STANDING = """(state <> 'gone' or not exists (
    select 1 from commit_links join commits using (sha)
    where thread_id = link.thread_id and turn_id = link.turn_id and state <> 'gone'
))"""
_COMMITS = f"""
    select sha, subject, state, authored_at, pull_request, commits.lines_added, lines_deleted
    from commit_links as link join commits using (sha)
    where thread_id in ({DESCENDANTS}) and {IS_STANDING}
    group by sha order by authored_at, committed_at, sha
"""


def commits_of(db: sqlite3.Connection, thread_id: str) -> list[Record]:
    return records(db, _COMMITS, {"thread": thread_id})


def printed_subject(sha: str, output: str | None) -> str | None:
    """From what `git commit` printed."""
    printed = re.search(rf"{re.escape(sha[:7])}\w*\] (.+)", output or "")
    return printed[1] if printed else None
