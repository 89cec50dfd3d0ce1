"""Threads as typed timelines, for programs that want no database.

They pass through a temporary one all the same, so that copies are told from originals exactly as in a sync.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from ..machine.config import Config, load_config
from ..machine.host import Host
from ..model import times
from ..model.errors import BadInputError, HistoryError
from ..model.periods import moment, time_zone
from ..readers import Folder, all_readers
from ..reading.jsonl import open_utf8
from ..reading.reading import UnreadableError
from ..store.connection import writing
from .plan import Survey, survey
from .run import Sync
from .sources import Paths, Source, choose_sources

EventKind = Literal[
    "message", "tool_call", "tool_result", "token_usage", "compaction", "web_search", "reasoning"
]
_ROLES = {"prompt": "user", "brief": "user", "message": "assistant", "context": "system", "notice": "system"}
_NOWHERE = Host("")


@dataclass(frozen=True)
class TokenUsage:
    """`input_tokens` includes cache reads and writes, and `output_tokens` includes reasoning. None is unknown."""

    input_tokens: int | None
    cached_input_tokens: int | None
    cache_write_input_tokens: int | None
    cache_write_1h_input_tokens: int | None
    output_tokens: int | None
    reasoning_output_tokens: int | None
    usd: float | None


@dataclass(frozen=True)
class TimelineEvent:
    kind: EventKind
    ts: datetime | None
    turn_id: str | None
    item_id: str | None = None
    """A call and its result share one."""
    role: str | None = None
    text: str | None = None
    tool: str | None = None
    status: str | None = None
    model: str | None = None
    usage: TokenUsage | None = None
    """Of one response, never a running total."""


@dataclass(frozen=True)
class Session:
    """One thread, without what it copied from another."""

    thread_id: str
    runtime: str
    title: str | None
    project: str | None
    cwd: str | None
    git_branch: str | None
    model: str | None
    parent_thread_id: str | None
    relation: str | None
    lineage_id: str
    started_at: datetime | None
    updated_at: datetime | None
    usage: TokenUsage
    events: list[TimelineEvent]


def load_sessions(
    since: datetime | str | None = None, sources: Mapping[str, Paths] | None = None
) -> list[Session]:
    """Every thread that was active at or after `since` (a time, a date or `7d`), oldest first.

    Raises HistoryError if a file cannot be read.
    """
    start = times.stamp(since) if isinstance(since, datetime) else moment(since or "", time_zone(""), "since")
    config = load_config()
    surveys = [survey(source, source.id_on(_NOWHERE)) for source in choose_sources(sources, config)]
    with _synced(surveys, config) as db:
        sql = "select * from threads where coalesce(updated_at >= ?, true) order by started_at, thread_id"
        return [_session(db, thread) for thread in db.execute(sql, [start]).fetchall()]


def parse_session_file(path: str | os.PathLike[str]) -> Session:
    """The thread in one transcript. History that it copied counts as its own, since the original is not read."""
    found = _survey_of(Path(path).absolute())
    with _synced([found], Config()) as db:
        thread = db.execute("select * from threads order by lineage_depth, started_at, thread_id").fetchone()
        if thread is None:
            raise BadInputError(f"{path} holds no conversation that can be read.")
        return _session(db, thread)


def _survey_of(path: Path) -> Survey:
    try:
        with open_utf8(path) as file:
            start = file.read(1024**2)
    except (OSError, UnreadableError) as error:
        raise BadInputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    for runtime, reader in all_readers().items():
        if name := reader.format_of(path, start):
            root = Path(path.anchor)
            units = list(Folder(root).file(path.relative_to(root).as_posix(), name))
            return Survey(Source(runtime, root), "file", units)
    raise BadInputError(f"{path} is not a transcript of any runtime: {', '.join(all_readers())}.")


@contextmanager
def _synced(surveys: list[Survey], config: Config) -> Iterator[sqlite3.Connection]:
    with tempfile.TemporaryDirectory(prefix="agent-history-") as folder:
        path = Path(folder) / "history.db"
        with writing(path, "load") as db:
            report = Sync(path, _NOWHERE, config).of(db, surveys)
            if unread := [f"Cannot read {each.path}: {each.reason}" for each in report.problems]:
                raise HistoryError("; ".join(unread))
            db.row_factory = sqlite3.Row
            yield db


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _usage(row: sqlite3.Row) -> TokenUsage:
    return TokenUsage(*(row[field.name] for field in fields(TokenUsage)))


def _session(db: sqlite3.Connection, thread: sqlite3.Row) -> Session:
    plain = {field.name: thread[field.name] for field in fields(Session)[:-4]}
    started_at, updated_at = _time(thread["started_at"]), _time(thread["updated_at"])
    events = _timeline(db, thread["thread_id"])
    return Session(**plain, started_at=started_at, updated_at=updated_at, usage=_usage(thread), events=events)


def _timeline(db: sqlite3.Connection, thread_id: str) -> list[TimelineEvent]:
    own = "where thread_id = ? and origin <> 'copied-context'"
    sql = f"select * from items left join item_blobs using (item_id) {own} order by seq"
    events = [event for item in db.execute(sql, [thread_id]) for event in _item_events(item)]
    summarised = {event.turn_id for event in events if event.kind == "compaction"}
    for row in db.execute(f"select ts, turn_id from events {own} and kind = 'compaction'", [thread_id]):
        if row["turn_id"] not in summarised:
            events.append(TimelineEvent("compaction", _time(row["ts"]), row["turn_id"]))
    for row in db.execute(f"select * from responses {own} order by rowid", [thread_id]):
        place = (_time(row["ts"]), row["turn_id"])
        events.append(TimelineEvent("token_usage", *place, model=row["model"], usage=_usage(row)))
    return sorted(events, key=lambda event: event.ts.timestamp() if event.ts else 0)


def _item_events(item: sqlite3.Row) -> Iterator[TimelineEvent]:
    place = (_time(item["ts"]), item["turn_id"], item["item_id"])
    if item["kind"] in ("reasoning", "compaction"):
        yield TimelineEvent(item["kind"], *place, text=item["text"])
    elif item["kind"] != "tool_call":
        yield TimelineEvent("message", *place, role=_ROLES.get(item["kind"], "unknown"), text=item["text"])
    else:
        searches = item["action"] == "web" and "search" in item["tool"].lower()
        kind: EventKind = "web_search" if searches else "tool_call"
        yield (call := TimelineEvent(kind, *place, text=item["input"], tool=item["tool"]))
        if item["status"] != "running" and item["output"] is not None:
            ended = place[0] and times.after(place[0], item["duration_ms"] or 0)
            yield replace(call, kind="tool_result", ts=ended, text=item["output"], status=item["status"])
