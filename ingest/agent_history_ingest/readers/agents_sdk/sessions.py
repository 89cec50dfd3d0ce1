"""The Python SDK's `SQLiteSession`: the dialogue, without usage, agents or nested runs."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from itertools import count, groupby, takewhile
from typing import Any, NamedTuple

import msgspec

from ...reader_api import (
    ForeignDatabase,
    Reading,
    Record,
    Sighting,
    Timeline,
    first_text,
    input_text,
    lenient,
    open_foreign,
    times,
)
from . import dialogue
from .dialogue import Answer

_UNNAMED = "unnamed-session"
_COLUMNS = "id session_id message_data created_at"
_USUAL_TABLE = "agent_messages"
# All that the SDK leaves of a tool's failure.
_FAILURE = "An error occurred while running the tool"


class _Entry(NamedTuple):
    number: int
    ts: str | None
    item: dict[str, Any]
    native_id: str

    @property
    def is_prompt(self) -> bool:
        return self.item.get("role") == "user"


def _message_tables(db: ForeignDatabase) -> list[str]:
    """The application may have renamed them."""
    names = db.peek("sqlite_master", "select name from sqlite_master where type = 'table' order by name")
    return [
        name
        for (name,) in names
        if name == _USUAL_TABLE or ('"' not in name and {"session_id", "message_data"} <= db.columns(name))
    ]


def _entry(row: Record) -> _Entry | None:
    data = row["message_data"]
    text = data.decode("utf-8", "replace") if isinstance(data, bytes) else str(data)
    if not isinstance(item := lenient.embedded(text), dict) or not isinstance(row["id"], int):
        return None
    # Two databases may use one session id, and both count their rows from 1.
    digest = zlib.crc32(f"{row['created_at']}{text}".encode())
    return _Entry(row["id"], times.normalised(str(row["created_at"])), item, f"{row['id']}-{digest:08x}")


def _runs(entries: Iterable[_Entry]) -> list[list[_Entry]]:
    runs: list[list[_Entry]] = []
    for entry in entries:
        if entry.is_prompt or not runs:
            runs.append([])
        runs[-1].append(entry)
    return runs


def _second_after(ts: str | None) -> str | None:
    return ts and times.stamp(datetime.fromisoformat(ts) + timedelta(seconds=1))


def read(reading: Reading) -> None:
    with reading.database() as db:
        if not (tables := _message_tables(db)) and not reading.is_replay:
            if not reading.unit.path or db.columns("agent_sessions"):
                raise sqlite3.DatabaseError(f"its schema has changed: table {_USUAL_TABLE} is missing")
            reading.only_count("not a session database")
        for table in tables:
            rows = db.select(table, _COLUMNS, rest="order by session_id, id")
            for session_id, group in groupby(rows, lambda row: str(row["session_id"])):
                if entries := list(_sound(reading, group)):
                    _tell_session(reading, session_id or _UNNAMED, entries)


def _sound(reading: Reading, rows: Iterable[Record]) -> Iterator[_Entry]:
    for row in rows:
        if entry := _entry(row):
            yield entry
        else:
            reading.bad_line(f"message {row['id']} is not a JSON object")


def _tell_session(reading: Reading, session_id: str, entries: list[_Entry]) -> None:
    last_at = max(filter(None, (entry.ts for entry in entries)), default=None)
    reading.coverage.last_at = max(filter(None, (reading.coverage.last_at, last_at)), default=None)
    # Dated after all its runs, so that a trace of one of them, which has the usage, owns what the two share.
    timeline = Timeline(Sighting(session_id, holds=True, opened_at=_second_after(last_at), last_at=last_at))
    handoffs: set[str | None] = set()
    for run in _runs(entries):
        first = run[0]
        key = dialogue.run_key([dialogue.answer_in([entry.item for entry in run])])
        timeline.start_turn(
            first.native_id, first.ts, "person" if first.is_prompt else "system", first.number, key
        )
        for entry in run:
            _tell(reading, timeline, entry, handoffs)
            timeline.advance(entry.ts, "completed" if entry.item.get("role") == "assistant" else "running")
    reading.emit(timeline.rows)


def _tell(reading: Reading, timeline: Timeline, entry: _Entry, handoffs: set[str | None]) -> None:
    item, ts, native_id = entry.item, entry.ts, entry.native_id
    kind, role = first_text(item, "type") or "", item.get("role")
    call_id, answer = first_text(item, "call_id"), dialogue.answer_in(item)
    if role in ("user", "system", "developer"):
        timeline.say(
            native_id, ts, "prompt" if entry.is_prompt else "context", dialogue.text_of(item.get("content"))
        )
    elif role == "assistant" or kind == "reasoning":
        for number, said in enumerate(answer.said):
            timeline.say(f"{native_id}:{number}", ts, said.kind, said.text)
        if timeline.turn:
            timeline.turn.model = first_text(item.get("provider_data"), "model") or timeline.turn.model
    elif answer.hosted:
        hosted = answer.hosted[0]
        call = timeline.call(native_id, ts, hosted.tool, hosted.action, hosted.input)
        call.mcp_server = hosted.server
        timeline.finish(call, None, "failed" if hosted.failed else "ok", hosted.output)
    elif kind.endswith("_call"):
        name = first_text(item, "name") or kind.removesuffix("_call")
        if name.startswith("transfer_to_"):
            timeline.say(native_id, ts, "notice", f"Handed over to {name.removeprefix('transfer_to_')}")
            handoffs.add(call_id)
        else:
            given = next(
                (item[key] for key in ("arguments", "input", "action", "operation") if key in item), None
            )
            timeline.open_calls[call_id or native_id] = dialogue.call(timeline, native_id, ts, name, given)
    elif kind.endswith("_output"):
        output = dialogue.text_of(item.get("output")) or input_text(item.get("output")) or ""
        if answered := timeline.open_calls.pop(call_id or "", None):
            timeline.finish(answered, None, "failed" if output.startswith(_FAILURE) else "ok", output)
        elif call_id in handoffs:
            reading.passed_over(kind, "a copy of the handoff's notice")
        else:
            reading.passed_over(kind, record=msgspec.json.encode({"output": output or None}))
    elif kind == "compaction":
        timeline.event(native_id, ts, "compaction")
    elif kind == "mcp_approval_response" and (reason := first_text(item, "reason")):
        timeline.say(native_id, ts, "prompt", reason, form="approval" if item.get("approve") else "refusal")
    elif kind.startswith("mcp_") or kind == "item_reference":
        reading.passed_over(kind, "a list of tools, an approval or a pointer to another item")
    else:
        reading.unknown(kind)


class SessionsBeside:
    """The session databases of a source, which have the text that its traces may lack."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._stack = reading, ExitStack()
        self._tables: list[tuple[ForeignDatabase, str]] | None = None

    def close(self) -> None:
        self._stack.close()

    def _opened(self) -> Iterator[tuple[ForeignDatabase, str]]:
        for number in count():
            if not (path := self._reading.side_file(f"sessions-{number}")):
                return
            # A database that cannot be read is reported as a unit of its own.
            with suppress(sqlite3.Error, OSError):
                db = ForeignDatabase(self._stack.enter_context(open_foreign(path)), lambda *_: None)
                yield from ((db, table) for table in _message_tables(db))

    def run_during(
        self, session_id: str, start: str | None, end: str | None, after: int
    ) -> tuple[int, str, Answer] | None:
        """The row number, prompt and answer of the first run past row `after` that was stored at that time."""
        if self._tables is None:
            self._tables = list(self._opened())
        if not start or not end:
            return None
        for db, table in self._tables:
            with suppress(sqlite3.Error):
                rest = "where session_id = ? and id > ? order by id"
                entries = filter(None, map(_entry, db.select(table, _COLUMNS, "", rest, [session_id, after])))
                for first in entries:
                    if (first.ts or "") > end:
                        break
                    # A session's times are cut to the second.
                    if first.is_prompt and (first.ts or "")[:19] >= start[:19]:
                        items = [each.item for each in takewhile(lambda each: not each.is_prompt, entries)]
                        return (
                            first.number,
                            dialogue.text_of(first.item.get("content")),
                            dialogue.answer_in(items),
                        )
        return None
