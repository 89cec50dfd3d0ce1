"""Saying that a search did not cover the tool output that `keep_tool_text` moved to the archive."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import TypeGuard

from agent_history_ingest.archive.outputs import has_any

from .macros import expand, parameter_names

_NOT_SEARCHED = (
    "Older tool output was not searched, since keep_tool_text has moved it to the archive. To search it too, raise "
    "or remove that setting, and sync."
)
_NOT_IN_SQL = (
    "item_blobs.output is null for older calls, since keep_tool_text has moved it to the archive. "
    "`select archived_output(piece, item_id) from archived_outputs` gives it."
)
_ANY_IN = """
    select 1 from archived_outputs as archived cross join items using (item_id)
    where archived.thread_id in ({}) and items.origin <> 'copied-context' and in_period(items.ts)
        and (:tool = '' or items.tool = :tool collate nocase)
"""


def unsearched(db: object, values: Mapping[str, object], threads: Iterable[str] | None = None) -> list[str]:
    """A warning, if the filters' `values` take in any such output. Without `threads`, they also choose those."""
    if not _has_moved_any(db):
        return []
    among = "select thread_id from chosen" if threads is None else "select value from json_each(:threads)"
    sql = expand(_ANY_IN.format(among))
    given = {**dict.fromkeys(parameter_names(sql), ""), **values, "threads": json.dumps(list(threads or ()))}
    return [_NOT_SEARCHED] if db.execute(sql, given).fetchone() else []


def unseen_by(db: object, sql: str) -> list[str]:
    """A warning for SQL of the person's own."""
    lowered = sql.lower()
    if "items_fts" in lowered:
        return unsearched(db, {})
    reads_output = "item_blobs" in lowered and ("output" in lowered or "*" in lowered)
    return [_NOT_IN_SQL] if reads_output and "archived_output" not in lowered and _has_moved_any(db) else []


def _has_moved_any(db: object) -> TypeGuard[sqlite3.Connection]:
    """The target of a push has all its text."""
    return isinstance(db, sqlite3.Connection) and has_any(db)
