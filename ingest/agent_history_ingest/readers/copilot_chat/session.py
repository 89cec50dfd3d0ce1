"""One chat: its thread, its folder, and a turn for each request."""

import hashlib
import re
from pathlib import PurePosixPath
from typing import Any

from ...reader_api import (
    Reading,
    Response,
    Sighting,
    StartedBy,
    Timeline,
    UnreadableError,
    first_text,
    lenient,
    read_document,
    times,
    workspaces,
)
from . import change_log
from .records import Chat, ModelTotal, Request, Result, markdown
from .reply import Reply

_COMPLETE, _CANCELLED, _FAILED = 1, 2, 3
# VS Code puts such a link in place of a prompt file's slash command.
_LINK_TO_A_FILE = re.compile(r"\[([^][\n]+)\]\((?:file|vscode-remote|vscode-userdata):[^()\s]+\)")


def read(reading: Reading) -> None:
    chat, removed = _chat(reading)
    entries = chat.requests or []
    requests = [lenient.coerce(each, Request) for each in removed + entries if isinstance(each, dict)]
    for _ in range(len(entries) + len(removed) - len(requests)):
        reading.bad_line("a request that is no JSON object")
    if not requests:
        return
    kept = {first_text(each, "requestId") or "" for each in entries}
    # A request that was cut and pushed again counts in its last version.
    latest = {each.request_id or n: each for n, each in enumerate(requests)}
    timeline = Timeline(_sighting(reading, chat, requests))
    for number, request in enumerate(sorted(latest.values(), key=lambda each: each.timestamp or 0)):
        try:
            _add_turn(reading, timeline, request, number, is_undone=request.request_id not in kept)
        except lenient.TooDeepError as error:
            reading.bad_line(f"request {request.request_id}: {error}")
        reading.emit(timeline.take_rows())
    reading.coverage.last_at = timeline.sighting.last_at


def check_workspace(reading: Reading) -> None:
    """Its chats read it as a side file. Here it is only reported if it is damaged."""
    read_document(reading, Chat)


def _chat(reading: Reading) -> tuple[Chat, list[Any]]:
    if reading.unit.format == "chat-log":
        state, removed = change_log.replay(reading)
        return lenient.coerce(state, Chat), removed
    chat = read_document(reading, Chat)
    if chat and chat.requests is None:
        raise UnreadableError("it is no chat of VS Code's: it has no list of requests")
    return chat or Chat(), []


def _sighting(reading: Reading, chat: Chat, requests: list[Request]) -> Sighting:
    path = PurePosixPath(reading.unit.path)
    # An export has no id of its own, but Copilot notes it in each result.
    noted = (each.result.metadata.session_id for each in requests if each.result)
    names = (chat.session_id, path.stem, *noted, requests[0].request_id, reading.path.stem)
    sighting = Sighting(
        next(filter(None, names)), holds=True, opened_at=times.from_epoch_ms(chat.creation_date)
    )
    folder = workspaces.folder_of(reading, f"{path.parent.parent}/") or _base_of_links(requests)
    sighting.cwd = workspaces.path_of(chat.working_directory) or folder
    if title := chat.custom_title or chat.computed_title:
        # The model's titles and the person's are kept in one field.
        sighting.title, sighting.title_source = title, "generated"
    return sighting


def _base_of_links(requests: list[Request]) -> str | None:
    """An export names its folder only in this way, and so does a workspace with several."""
    bases = (part.get("baseUri") for each in requests for part in each.response if isinstance(part, dict))
    return (next(filter(None, map(workspaces.path_of, bases)), None) or "").rstrip("/") or None


def _add_turn(reading: Reading, timeline: Timeline, request: Request, number: int, is_undone: bool) -> None:
    ts, text = times.from_epoch_ms(request.timestamp), _LINK_TO_A_FILE.sub(r"\1", markdown(request.message))
    native_id = request.request_id or f"request{number}"
    # A fork gives its copies new ids, and keeps their times.
    key = ts and f"copilot-chat:{ts}:{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    started_by: StartedBy = "system" if request.is_system_initiated else "person"
    # VS Code rewrites the file without the removed requests, so only a time is a lasting position.
    turn = timeline.start_turn(native_id, ts, started_by, request.timestamp or number, key)
    if request.confirmation:
        timeline.say(native_id, ts, "prompt", request.confirmation, key, "answer")
    elif text:
        timeline.say(native_id, ts, "notice" if request.is_system_initiated else "prompt", text, key)
    sighting, result = timeline.sighting, request.result or Result()
    sighting.runtime_version = first_text(request.agent, "extensionVersion") or sighting.runtime_version
    responses = [timeline.add_response(each) for each in _responses(timeline, request, native_id, ts, key)]
    reply = Reply(reading, timeline, request, key, responses[0] if responses else None)
    reply.add()
    elapsed = request.timestamp and result.timings.total_elapsed
    ended = request.model_state.completed_at or (elapsed and (request.timestamp or 0) + elapsed)
    _end_turn(timeline, request, f"{native_id}:end", times.from_epoch_ms(ended or None) or reply.now, key)
    turn.first_token_ms = result.timings.first_progress
    sighting.seen_at(turn.ended_at)
    if is_undone:
        event = timeline.event(f"{native_id}:undo", turn.ended_at, "undo", key and f"{key}:undo")
        event.cause, event.from_position, event.to_position = "removed", turn.position, turn.position


def _responses(
    timeline: Timeline, request: Request, native_id: str, ts: str | None, key: str | None
) -> list[Response]:
    if not (request.response or request.result):
        return []
    result = request.result or Result()
    metadata, usage = result.metadata, result.usage
    model = metadata.resolved_model or (request.model_id or "").removeprefix("copilot/") or None
    rounds = metadata.tool_call_rounds
    is_single = len(rounds) == 1 or bool(request.result and not rounds and not _has_calls(request))
    total = ModelTotal(model, output_tokens=request.completion_tokens)
    if is_single:
        total.input_tokens = request.prompt_tokens or metadata.prompt_tokens or usage.prompt_tokens
        total.output_tokens = request.completion_tokens or metadata.output_tokens or usage.completion_tokens
    responses = []
    for number, each in enumerate(request.model_totals or [total]):
        response = Response(
            timeline.thread_id, f"{timeline.thread_id}:{native_id}:{number}", ts, each.model or model
        )
        response.basis = "record" if is_single else "turn"
        response.copy_key = key and f"{key}:{number}"
        response.input_tokens, response.output_tokens = each.input_tokens, each.output_tokens
        response.cached_input_tokens = each.cached_tokens
        if each.input_tokens is not None and (each.cached_tokens or 0) > each.input_tokens:
            response.input_tokens = each.input_tokens + (each.cached_tokens or 0)
        responses.append(response)
    return responses


def _has_calls(request: Request) -> bool:
    return any(first_text(part, "kind") == "toolInvocationSerialized" for part in request.response)


def _end_turn(timeline: Timeline, request: Request, native_id: str, ts: str | None, key: str | None) -> None:
    error, state = request.result and request.result.error_details, request.model_state.value
    message, code = first_text(error, "message"), first_text(error, "code")
    if request.is_canceled or state == _CANCELLED or code == "canceled" or message == "Canceled":
        timeline.event(native_id, ts, "interrupt", key and f"{key}:end")
        timeline.advance(ts, "interrupted")
    elif error or state == _FAILED:
        timeline.fail(f"{key}:end" if key else f"{timeline.thread_id}:{native_id}", ts, message, code)
    else:
        timeline.advance(ts, "completed" if request.result or state == _COMPLETE else None)
