"""Tags on threads, turns, items and sources."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from agent_history_ingest.machine.database import is_published
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError, HistoryError, NotFoundError

from ..base.capabilities import capability
from ..base.history import History
from ..base.identifiers import AFTER_ANY_TEXT, resolve
from ..base.parameters import On, Parameter
from ..base.records import Record, records
from .writing import changing_notes

SUBJECT_KINDS = ("thread", "turn", "item", "source")
LONGEST_KEY, LONGEST_VALUE = 200, 10_000
TITLE, PIN = "title", "pin"
COLUMNS = ("subject_kind", "subject_id", "key", "value", "thread_id", "author", "changed_at")
_SUBJECTS = {
    "turn": "select turn_id, thread_id from turns where turn_id >= ? and turn_id < ? order by 1 limit 2",
    "item": "select item_id, thread_id from items where item_id >= ? and item_id < ? order by 1 limit 2",
    "source": "select source_id, null from provenance where source_id >= ? and source_id < ? order by 1 limit 2",
}


def set_tag(
    history: History, kind: str, subject: str, key: str, value: str = "", author: str | None = None
) -> Record:
    key, value = key.strip(), value.strip()
    _check(history.db, kind, key, value)
    subject_id, thread_id = find_subject(history.db, kind, subject)
    return _store(history, (kind, subject_id, key, value, thread_id, author), removed=False)


def remove_tag(history: History, kind: str, subject: str, key: str, author: str | None = None) -> Record:
    _check(db := history.db, kind, key, "")
    # A tag outlives its subject, and can then still be removed by the whole id.
    sql = "select subject_id, thread_id from tags where subject_kind = ? and subject_id = ? and key = ?"
    tagged = db.execute(sql, [kind, subject, key]).fetchone()
    subject_id, thread_id = tagged or find_subject(db, kind, subject)
    # A key that was stored with spaces around it is removed as it is.
    key = key if db.execute(sql, [kind, subject_id, key]).fetchone() else key.strip()
    return _store(history, (kind, subject_id, key, None, thread_id, author), removed=True)


def _store(history: History, fields: tuple[str | None, ...], removed: bool) -> Record:
    tag = dict(zip(COLUMNS, (*fields, times.now()), strict=True), removed=removed)
    with changing_notes(history.path) as notes:
        sql = f"insert or replace into tag_changes ({', '.join(tag)}) values ({', '.join('?' * len(tag))})"
        notes.execute(sql, list(tag.values()))
    return tag


def _check(db: sqlite3.Connection, kind: str, key: str, value: str) -> None:
    if is_published(db):
        raise HistoryError("This is a published copy, which takes no tags.")
    if kind not in SUBJECT_KINDS:
        raise BadInputError(f"subject_kind must be one of {', '.join(SUBJECT_KINDS)}, not {kind[:40]!r}.")
    for name, text, limit in (("key", key, LONGEST_KEY), ("value", value, LONGEST_VALUE)):
        if len(text) > limit:
            raise BadInputError(f"A tag's {name} may have at most {limit:,} characters, not {len(text):,}.")
    if not key.strip() or "=" in key or not key.isprintable():
        raise BadInputError("A tag's key must be printable text, not empty and without =.")


def find_subject(db: sqlite3.Connection, kind: str, prefix: str) -> tuple[str, str | None]:
    """The subject's whole id, and its thread's."""
    if kind == "thread":
        return (thread_id := resolve(db, prefix)), thread_id
    found = db.execute(_SUBJECTS[kind], [prefix, prefix + AFTER_ANY_TEXT]).fetchall() if prefix else []
    if not found:
        raise NotFoundError(f"No {kind} has the id {prefix[:200]!r}.")
    if len(found) > 1 and found[0][0] != prefix:
        raise BadInputError(
            f"The id {prefix!r} is ambiguous: {found[0][0]} and {found[1][0]} both start with it."
        )
    return found[0][0], found[0][1]


@capability(
    "tags",
    Parameter("id", "Only on this subject, or within this thread.", cli=On("prefix"), web=On("subject_id")),
    Parameter("kind", "Only on this kind of subject.", "|".join(SUBJECT_KINDS), web=On("subject_kind")),
    Parameter("key", "Only KEY, or KEY=VALUE.", cli=On("--tag --key")),
    example="agent-history tags --csv > tags.csv",
)
def list_tags(history: History, id: str, kind: str, key: str) -> Record:
    """List or export tags: all, or those on a thread and its turns and items."""
    sql = """
        select * from tags
        where :kind in ('', subject_kind) and :key in ('', key, key || '=' || value)
            and :id in (substr(subject_id, 1, length(:id)), substr(thread_id, 1, length(:id)))
        order by changed_at desc, subject_id, key
    """
    return {"results": records(history.db, sql, {"kind": kind, "id": id, "key": key}), "warnings": []}


def keys_in_use(db: sqlite3.Connection) -> list[str]:
    sql = "select key from tags where key not in (?, ?) group by 1 order by count(*) desc, 1 limit 100"
    return [key for (key,) in db.execute(sql, [TITLE, PIN])]


def titles_of(db: sqlite3.Connection, thread_ids: list[str]) -> dict[str, str | None]:
    sql = "select thread_id, title from threads where thread_id in (select value from json_each(?))"
    threads = records(db, sql, [json.dumps(thread_ids)])
    annotate(db, threads, "thread", "thread_id")
    return {thread["thread_id"]: thread["title"] for thread in threads}


def annotate_sessions(db: sqlite3.Connection, sessions: list[Record]) -> None:
    """Give each its first thread's `tags`, and as `tagged_threads` the others that have a tag, a pin or a name."""
    annotate(db, sessions, "thread", "id")
    sql = """
        select lineage_id, thread_id, relation, title from threads
        where thread_id in (select subject_id from tags where subject_kind = 'thread') and thread_id <> lineage_id
        order by started_at, thread_id
    """
    tagged = records(db, sql)
    annotate(db, tagged, "thread", "thread_id")
    by_session = defaultdict(list)
    for thread in tagged:
        by_session[thread.pop("lineage_id")].append(thread)
    for session in sessions:
        session["tagged_threads"] = by_session[session["id"]]


def annotate(db: sqlite3.Connection, rows: Iterable[Record], kind: str, id_column: str) -> None:
    """Give each row its `tags`. A thread's `title` tag replaces its title."""
    by_id = {row[id_column]: row for row in rows}
    for row in by_id.values():
        row["tags"] = {}
    for subject_id, key, value in db.execute(
        "select subject_id, key, value from tags "
        "where subject_kind = ? and subject_id in (select each.value from json_each(?) as each) order by key",
        [kind, json.dumps(list(by_id))],
    ):
        by_id[subject_id]["tags"][key] = value
        if kind == "thread" and key == TITLE and value:
            by_id[subject_id]["title"] = value
