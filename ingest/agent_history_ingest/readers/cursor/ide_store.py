"""The editor's store: a value for each chat, and one for each of its bubbles."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import TypeVar

import msgspec
from msgspec import Struct

from ...reader_api import (
    CallStatus,
    Claim,
    Event,
    ForeignDatabase,
    Message,
    Reading,
    Record,
    Response,
    Revisits,
    Sighting,
    Timeline,
    ToolCall,
    Turn,
    Visit,
    attribute,
    diffs,
    digest,
    first_text,
    input_text,
    lenient,
    object_in,
    text_of,
    times,
    workspaces,
)
from . import tools
from .dialogue import open_turn
from .ide_records import Bubble, Composer, Header, Tool

Shape = TypeVar("Shape")

_TABLE = "cursorDiskKV"
# A range, unlike LIKE, uses the index. `;` is the character after `:`.
_UNDER = "where key > ?1 || ':' and key < ?1 || ';'"
_USER, _ASSISTANT = 1, 2
_OUTCOMES: dict[str | None, CallStatus] = {
    "rejected": "denied",
    "cancelled": "aborted",
    "error": "failed",
    "completed": "ok",
}


def _only(kind: type[Struct]) -> Callable[[Record], Record]:
    """A damaged value becomes empty, and a null stays null."""

    def trim(row: Record) -> Record:
        if (value := object_in(row["value"])) is None:
            return row | {"value": None if row["value"] in (None, "null", b"null") else ""}
        return row | {"value": msgspec.json.encode(lenient.coerce(value, kind)).decode()}

    return trim


def _trim_chat(row: Record) -> Record:
    """Editing a prompt deletes what followed it, so the archive keeps each list of bubbles."""
    row = _only(Composer)(row)
    return row | {"revision": digest(_decoded(row, Composer).order)}


def _trim_bubble(db: ForeignDatabase, row: Record) -> Record:
    """A file's contents lie under keys that name no chat, so the archive keeps their difference in the bubble."""
    row = _only(Bubble)(row)
    if "ContentId" not in (row["value"] or "") or not (
        tool := (bubble := _decoded(row, Bubble)).tool_former_data
    ):
        return row
    result, sql = lenient.embedded(tool.result), f"select cast(value as blob) from {_TABLE} where key = ?"
    keys = [first_text(result, name) or "" for name in ("beforeContentId", "afterContentId")]
    before, after = (
        db.peek(_TABLE, sql, [key]) if key.startswith("composer.content.") else [] for key in keys
    )
    if after and (before or not keys[0]):
        old, new = ((found and found[0][0]) or b"" for found in (before, after))
        tool.hunks = diffs.replaced("", old.decode("utf-8", "replace"), new.decode("utf-8", "replace")).hunks
    return row | {"value": msgspec.json.encode(bubble).decode()}


def _decoded(row: Record, kind: type[Shape]) -> Shape:
    return msgspec.json.decode(row.get("value") or "{}", type=kind)


def _chats(db: ForeignDatabase) -> Iterator[tuple[str, Record, list[Record]]]:
    """Each chat's id, its header and its versions."""
    headers = {}
    if db.columns("composerHeaders"):
        listed = db.select(
            "composerHeaders", "composerId value", "workspaceId isArchived", trim=_only(Header)
        )
        headers = {row["composerId"]: row for row in listed}
    where = f"{_UNDER} order by key, rowid"
    rows = db.select(_TABLE, "key value", "", where, ["composerData"], "key revision", _trim_chat)
    for key, versions in groupby(rows, lambda row: str(row["key"])):
        chat_id = key.partition(":")[2]
        yield chat_id, headers.get(chat_id, {}), list(versions)


def read_folders(reading: Reading) -> None:
    """Only where each chat and its sub-agents took place."""
    with reading.database() as db:
        for chat_id, header, versions in _chats(db):
            cwd = _cwd(reading, chat := _decoded(versions[-1], Composer), header)
            family = (chat_id, *chat.subagent_composer_ids, *chat.sub_composer_ids)
            reading.emit(Sighting(each, cwd=cwd) for each in family)


def read(reading: Reading) -> None:
    revisits = Revisits(reading)
    with reading.database() as db:
        for chat_id, header, versions in _chats(db):
            sql = f"select count(*), max(rowid), sum(length(value)) from {_TABLE} {_UNDER}"
            extent = db.peek(_TABLE, sql, [f"bubbleId:{chat_id}"])
            for row in _without_outgrown(versions):
                chat = _decoded(row, Composer)
                cwd = _cwd(reading, chat, header)
                if visit := revisits.begin(chat_id, row["value"], header, extent, cwd):
                    visit.lines += 1
                    if row["value"] == "":
                        visit.problems.append("not valid JSON")
                    _read_chat(reading, db, Sighting(chat_id, cwd=cwd), chat, header, visit)
    revisits.finish()


def _without_outgrown(versions: list[Record]) -> Iterator[Record]:
    """A rebuild has many versions of a chat, most of them just the start of the next."""
    orders = (_decoded(row, Composer).order for row in versions)
    for row, (order, later) in zip(versions, pairwise(orders), strict=False):
        if later[: len(order)] != order:
            yield row
    yield versions[-1]


def _cwd(reading: Reading, chat: Composer, header: Record) -> str | None:
    place = chat.workspace_identifier
    if place and place.uri and place.uri.fs_path:
        return place.uri.fs_path
    workspace = text_of(header.get("workspaceId")) or (place and place.id)
    user = reading.unit.path.removesuffix("globalStorage/state.vscdb")
    return workspaces.folder_of(reading, f"{user}workspaceStorage/{workspace}/") if workspace else None


def _bubbles(db: ForeignDatabase, chat_id: str, chat: Composer, visit: Visit) -> Iterator[tuple[str, Bubble]]:
    inline = {bubble.bubble_id: bubble for bubble in chat.conversation}
    if not chat.full_conversation_headers_only:
        yield from ((each.bubble_id or f"inline{n}", each) for n, each in enumerate(chat.conversation))
        return
    for bubble_id in filter(None, dict.fromkeys(chat.order)):
        key = f"bubbleId:{chat_id}:{bubble_id}"
        rows = list(
            db.select(_TABLE, "key value", "", "where key = ?", [key], trim=partial(_trim_bubble, db))
        )
        visit.lines += len(rows)
        if rows and rows[0]["value"]:
            yield bubble_id, _decoded(rows[0], Bubble)
        elif bubble_id in inline:
            yield bubble_id, inline[bubble_id]
        elif rows and rows[0]["value"] == "":
            visit.problems.append(f"bubble {bubble_id} is not valid JSON")


def _read_chat(
    reading: Reading, db: ForeignDatabase, sighting: Sighting, chat: Composer, header: Record, visit: Visit
) -> None:
    chat_id, timeline = sighting.thread_id, Timeline(sighting)
    info = _decoded(header, Header).subagent_info or chat.subagent_info
    if info and info.parent_composer_id:
        sighting.role = "subagent"
        timeline.rows.append(Claim(chat_id, info.parent_composer_id, "subagent", "header"))
    for child in (*chat.subagent_composer_ids, *chat.sub_composer_ids):
        timeline.rows += [Claim(child, chat_id, "subagent", "parent's list")]
    sighting.title, sighting.title_source, sighting.originator = chat.name, "generated", "ide"
    sighting.archived = bool(header.get("isArchived"))
    sighting.opened_at = times.from_epoch_ms(chat.created_at)
    sighting.last_at = visit.last_at = times.from_epoch_ms(chat.last_updated_at) or sighting.opened_at
    model = chat.model_config.model_name if chat.model_config else None
    for bubble_id, bubble in _bubbles(db, chat_id, chat, visit):
        if bubble.type in (_USER, _ASSISTANT):
            _add(timeline, bubble_id, bubble, model)
            if (tokens := bubble.token_count) and (tokens.input_tokens or tokens.output_tokens):
                visit.passed_over("bubble/tokenCount", "usage that too few bubbles have to give a total")
            if (tool := bubble.tool_former_data) and not tool.name:
                visit.passed_over(
                    "bubble/tool", record=msgspec.json.encode({"output": input_text(tool.result)})
                )
        else:
            visit.unknown(f"bubble/{bubble.type}")
    if timeline.turn and chat.status == "aborted":
        timeline.turn.status = "interrupted"
    if timeline.items:
        sighting.holds = True
        _note_dropped_turns(timeline, visit)
        reading.emit(timeline.take_rows())


def _add(timeline: Timeline, bubble_id: str, bubble: Bubble, chat_model: str | None) -> None:
    at, turn = bubble.created_at, timeline.turn
    ts = times.normalised(at) if isinstance(at, str) else times.from_epoch_ms(at)
    # A fork copies bubbles with their ids and times, and names no parent.
    key = f"cursor:{digest(bubble_id, ts, bubble.text)}"
    model = bubble.model_info.model_name if bubble.model_info else None
    if bubble.type == _USER:
        started = ts or (turn.started_at if turn else timeline.sighting.opened_at)
        turn = open_turn(timeline, bubble_id, started, turn.position + 1 if turn else 1, key)
        turn.model = _named(model or chat_model)
        is_brief = timeline.sighting.role == "subagent"
        timeline.say(bubble_id, started, "brief" if is_brief else "prompt", bubble.text or "", key)
        return
    timeline.advance(ts)
    ts = ts or (turn.ended_at if turn else timeline.sighting.opened_at)
    items: list[Message | ToolCall] = []
    if bubble.thinking and bubble.thinking.text:
        items.append(timeline.say(f"{bubble_id}:thinking", ts, "reasoning", bubble.thinking.text))
    if bubble.text:
        items.append(timeline.say(bubble_id, ts, "message", bubble.text))
    if (tool := bubble.tool_former_data) and tool.name:
        items.append(_call(timeline, f"{bubble_id}:call", ts, tool))
    if not items:
        return
    # Bubbles do not say where one API call ends, so a turn has one response, of unknown usage.
    response = timeline.response
    if response is None or response.turn_id != timeline.turn_id:
        model = _named(model) or (turn.model if turn else _named(chat_model))
        response_id = f"{timeline.thread_id}:{bubble_id}"
        response = timeline.add_response(Response(timeline.thread_id, response_id, ts, model, "turn", key))
    for item in items:
        item.copy_key = f"{key}:{item.kind if isinstance(item, Message) else 'call'}"
        attribute(item, response)
    timeline.advance(None, "completed" if isinstance(items[-1], Message) else "running")


def _named(model: str | None) -> str | None:
    return None if model in ("default", "") else model


def _call(timeline: Timeline, native_id: str, ts: str | None, tool: Tool) -> ToolCall:
    raw, params = lenient.embedded(tool.raw_args), lenient.embedded(tool.params)
    arguments = raw or params
    call = tools.start(timeline, native_id, ts, tool.name, arguments)
    if tool.hunks and isinstance(arguments, dict):
        arguments = arguments | {"streamingContent": tool.hunks}
    said = (tool.user_decision, tool.status, tool.additional_data and tool.additional_data.status)
    if status := next((status for word, status in _OUTCOMES.items() if word in said), None):
        tools.finish(timeline, call, arguments, status, lenient.embedded(tool.result))
    return call


def _note_dropped_turns(timeline: Timeline, visit: Visit) -> None:
    """Turns that an edit removed from the chat stay in the history, as undone."""
    turns = [(digest(row.turn_id)[:8], row.started_at) for row in timeline.rows if isinstance(row, Turn)]
    present = {name for name, _ in turns}
    for position, (name, started_at) in enumerate(visit.turns, 1):
        if name not in present:
            event = Event(f"{timeline.thread_id}:{name}:undo", timeline.thread_id, None, started_at, "undo")
            event.cause, event.from_position, event.to_position = "edit", position, position
            timeline.rows.append(event)
    visit.turns = turns
