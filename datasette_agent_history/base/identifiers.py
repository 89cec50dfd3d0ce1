"""Finding a thread by its id or a unique prefix of it."""

import json
import sqlite3
from collections.abc import Iterable

from agent_history_ingest.model.errors import BadValueError, NotFoundError

from .folder_ids import FOLDER_IN_ID, HASH_IN_ID, as_shared
from .records import Record, records
from .unknown_values import unknown_values

_MOST_LISTED = 10
AFTER_ANY_TEXT = "\U0010ffff"
NEVER_READ = "(not in this history)"


def _with_list(summary: str, found: list[Record]) -> str:
    listed = [f"  {each['thread_id']}  {each['title'] or ''}".rstrip() for each in found[:_MOST_LISTED]]
    return "\n".join([summary, *listed, *["  …"] * (len(found) > _MOST_LISTED)])


class AmbiguousError(BadValueError):
    def __init__(self, summary: str, found: list[Record], name: str = "id") -> None:
        self.summary, self.candidates = summary, found[:_MOST_LISTED]
        super().__init__(name, _with_list(summary, found))


class MissingThreadError(NotFoundError):
    def __init__(self, summary: str, instead: list[Record]) -> None:
        self.summary, self.candidates = summary, instead[:_MOST_LISTED]
        super().__init__(_with_list(summary, instead))


def candidates(db: sqlite3.Connection, prefix: str) -> list[Record]:
    sql = "select thread_id, title from threads where thread_id >= ? and thread_id < ? order by 1 limit ?"
    found = records(db, sql, [prefix, prefix + AFTER_ANY_TEXT, _MOST_LISTED + 1])
    if not found and HASH_IN_ID.match(prefix):
        # A brief or an export gave the id, with a hash for its folder.
        dated = records(db, "select thread_id, title from threads where instr(thread_id, '@') order by 1")
        return [each for each in dated if as_shared(each["thread_id"]).startswith(prefix)]
    first = found[0]["thread_id"] if found else None
    # A sub-agent with a short id is named `session:agent`, and must not make its session ambiguous.
    are_below = all(each["thread_id"].startswith(f"{first}:") for each in found[1:])
    return found[:1] if first == prefix or (are_below and len(found) <= _MOST_LISTED) else found


def require_one(found: list[Record], prefix: str, name: str = "id") -> str:
    if not found:
        raise NotFoundError(
            f"No session has the {name} {prefix!r}. `agent-history recent` lists some that exist."
        )
    if len(found) > 1:
        raise AmbiguousError(f"The {name} {prefix!r} is ambiguous. Give more of it.", found, name)
    return str(found[0]["thread_id"])


def resolve(db: sqlite3.Connection, prefix: str) -> str:
    found = candidates(db, prefix) if prefix else []
    sql = "select thread_id, title from threads where parent_thread_id = ? order by 1 limit ?"
    if len(found) != 1 and (children := records(db, sql, [prefix, _MOST_LISTED + 1])):
        raise MissingThreadError(
            f"The thread {prefix!r} is not in this history. These came from it:", children
        )
    if not found and (near := _near(db, prefix)):
        raise MissingThreadError(f"No session has the id {prefix!r}. Did you mean:", near)
    return require_one(found, prefix)


def _near(db: sqlite3.Connection, prefix: str) -> list[Record]:
    sql = "select thread_id, title from json_each(?) cross join threads on thread_id = value"
    near = [each for unknown in unknown_values(db, {"session": prefix}) for each in unknown.near]
    return records(db, sql, [json.dumps(near)])


def never_read(db: sqlite3.Connection, thread_ids: Iterable[str]) -> set[str]:
    sql = "select value from json_each(?) where not exists (select 1 from threads where thread_id = value)"
    return {row[0] for row in db.execute(sql, [json.dumps(list(thread_ids))])}


def shortest(db: sqlite3.Connection, thread_id: str) -> str:
    """A prefix that names the thread, and is long enough to go on doing so as the history grows."""
    if FOLDER_IN_ID.match(thread_id):
        return thread_id  # Every later run in that folder starts the same.
    # Codex's ids start with the time, and eight characters of it last only a minute.
    for prefix in (thread_id[:length] for length in (8, 13, 18) if thread_id[length - 1 : length] != "-"):
        if [each["thread_id"] for each in candidates(db, prefix)] == [thread_id]:
            return prefix
    return thread_id
