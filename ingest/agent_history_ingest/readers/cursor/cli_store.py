"""The command line's store: one chat, as a list of messages that are named by their hashes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from ...reader_api import (
    ForeignDatabase,
    Integer,
    Reading,
    Record,
    Revisits,
    Sighting,
    Timeline,
    ToolCall,
    UnreadableError,
    Visit,
    input_text,
    lenient,
    object_in,
    text_of,
    times,
    workspaces,
)
from . import dialogue, tools
from .dialogue import Said

_ID_FIELD = b"\x0a\x20"  # Protobuf's field 1, 32 bytes long.
_FIXED_SIZES = {1: 8, 5: 4}
_ITEMS_PER_TURN = 100_000
_CUT_OFF = "the end of a turn whose prompt a compaction has cut off"


class _Meta(Struct, rename="camel", omit_defaults=True):
    """Of the store's row and of `meta.json`. The row also holds an encryption key, which this leaves out."""

    agent_id: str | None = None
    latest_root_blob_id: str | None = None
    name: str | None = None
    title: str | None = None
    cwd: str | None = None
    created_at: Integer | None = None
    updated_at_ms: Integer | None = None
    last_used_model: str | None = None


def _trim_meta(row: Record) -> Record:
    value: Any = row["value"]
    with suppress(ValueError):
        value = bytes.fromhex(text_of(value) or "")
    meta = lenient.coerce(object_in(value) or {}, _Meta)
    return {"key": row["key"], "value": msgspec.json.encode(meta).decode()}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, at + index + 1
    return 0, len(data)


def _listed_ids(data: object) -> Iterator[bytes]:
    at = 0
    while isinstance(data, bytes) and at < len(data):
        tag, at = _varint(data, at)
        size = _FIXED_SIZES.get(tag & 7, 0)
        if not size:
            number, at = _varint(data, at)
            size = number if tag & 7 == 2 else 0
        if bytes([tag & 255, size & 255]) == _ID_FIELD and tag < 256 and len(data[at : at + size]) == 32:
            yield data[at : at + size]
        at += size


def _trim_root(row: Record) -> Record:
    return row | {"data": b"".join(_ID_FIELD + each for each in _listed_ids(row["data"]))}


def _trim_message(row: Record) -> Record:
    value = object_in(row["data"])
    return row | {"data": value and msgspec.json.encode(lenient.coerce(value, Said)).decode()}


def read_meta(reading: Reading) -> None:
    meta, reading.coverage.lines = lenient.coerce(workspaces.small_document(reading.path), _Meta), 1
    if folder := reading.unit.path.split("/")[-2:-1]:
        reading.emit([Sighting(folder[0], cwd=meta.cwd)])


def read(reading: Reading) -> None:
    beside = reading.side_file(reading.unit.path.removesuffix("store.db") + "meta.json")
    described, revisits = lenient.coerce(workspaces.small_document(beside), _Meta), Revisits(reading)
    with reading.database() as db:
        # Compaction drops messages from the list, so the archive keeps every root and a rebuild follows each.
        rows = db.select(
            "meta", "key value", rest="where key in ('0', 0) order by rowid", key="value", trim=_trim_meta
        )
        for row in list(rows):
            meta = lenient.coerce(object_in(row["value"]) or {}, _Meta)
            if not meta.agent_id:
                raise UnreadableError("its meta row names no chat")
            if meta.latest_root_blob_id and (visit := revisits.begin(meta.agent_id, meta, described)):
                name = described.title or meta.name
                sighting = Sighting(
                    meta.agent_id,
                    title=None if name == "New Agent" else name,
                    title_source="generated",
                    cwd=described.cwd,
                    originator="cli",
                    opened_at=times.from_epoch_ms(meta.created_at),
                    last_at=times.from_epoch_ms(described.updated_at_ms),
                )
                timeline = Timeline(sighting)
                _play(timeline, _messages(db, meta.latest_root_blob_id, visit), meta.last_used_model, visit)
                sighting.holds, visit.last_at = timeline.turn is not None, sighting.last_at
                reading.emit(timeline.take_rows() if sighting.holds else [sighting])
    revisits.finish()


def _messages(db: ForeignDatabase, root_id: str, visit: Visit) -> Iterator[tuple[str, Said]]:
    roots = list(db.select("blobs", "id data", rest="where id = ?", parameters=[root_id], trim=_trim_root))
    if not roots:
        visit.problems.append("the list of its messages is missing")
    for blob_id in (each.hex() for root in roots for each in _listed_ids(root["data"])):
        visit.lines += 1
        rows = list(
            db.select("blobs", "id data", rest="where id = ?", parameters=[blob_id], trim=_trim_message)
        )
        if rows and (value := object_in(rows[0]["data"])) is not None:
            yield blob_id[:16], lenient.coerce(value, Said)
        else:
            visit.problems.append(f"message {blob_id[:16]} is missing or not valid JSON")


def _play(timeline: Timeline, messages: Iterator[tuple[str, Said]], model: str | None, visit: Visit) -> None:
    repeats: Counter[str] = Counter()
    calls: dict[str | None, tuple[ToolCall, Any]] = {}
    for blob_id, said in messages:
        if said.role == "user" and "<user_query>" in said.text:
            # The same words twice are the same blob.
            repeats[blob_id] += 1
            native_id = f"{blob_id}-{repeats[blob_id]}"
            if (native_id, None) not in visit.turns:
                visit.turns.append((native_id, None))
            position = visit.turns.index((native_id, None)) + 1
            timeline.items = position * _ITEMS_PER_TURN
            dialogue.prompt(timeline, native_id, position, said)
        elif said.role == "assistant":
            if timeline.turn:
                for block, call in dialogue.reply(timeline, said, model, visit.unknown):
                    calls[block.tool_call_id] = (call, block.args)
            else:
                visit.passed_over("assistant", _CUT_OFF)
        elif said.role == "tool":
            for block in said.blocks:
                if block.tool_call_id in calls:
                    call, arguments = calls.pop(block.tool_call_id)
                    tools.finish(
                        timeline, call, arguments, "failed" if block.is_error else "ok", block.result
                    )
                else:
                    record = msgspec.json.encode({"output": input_text(block.result) or block.text})
                    visit.passed_over("tool", None if timeline.turn else _CUT_OFF, record)
        elif said.role in ("user", "system"):
            visit.passed_over(said.role, "instructions or context that Cursor adds")
        else:
            visit.unknown(said.role)
