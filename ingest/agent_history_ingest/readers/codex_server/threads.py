"""What a server told of its threads, just now or in the archive, as rows."""

from collections.abc import Iterator
from contextlib import ExitStack

import msgspec

from ...reader_api import Reading, Row, Sighting, Timeline, TurnStatus, times
from ..codex import session_meta
from ..codex.dialogue import Dialogue
from ..codex.records import Git, Payload
from . import fetching, items
from .addresses import is_server
from .records import PlacedTurn, Thread

_SHORTEST_UNIQUE_TURN_ID = 16
_STATUSES: dict[str, TurnStatus] = {
    "completed": "completed",
    "interrupted": "interrupted",
    "failed": "failed",
}


def read(reading: Reading, cannot_say: str) -> None:
    markers = reading.resumed(dict[str, str]) or {}
    coverage = reading.coverage
    coverage.reason = f"the API does not tell: {cannot_say[0].lower()}{cannot_say[1:].rstrip('.')}"
    # Every refused thread is asked for again, so only this pass's refusals stand.
    coverage.bad_lines, coverage.bad_positions = 0, []
    threads: dict[str, Thread] = {}
    with ExitStack() as stack:

        def fetch() -> Iterator[tuple[str, str]]:
            if is_live := is_server(reading.path):
                from .running import connected

                client = stack.enter_context(connected(reading.path))
            else:
                from .launching import launched

                client = stack.enter_context(launched(reading.path))
            return fetching.documents(client, is_live, markers, reading.bad_line)

        for key, text in reading.documents(fetch):
            if " " in key:
                placed = msgspec.json.decode(text, type=PlacedTurn)
                reading.emit(_turn_rows(reading, threads[placed.thread_id], placed))
            else:
                thread = threads[key] = msgspec.json.decode(text, type=Thread)
                sighting = _sighting(thread)
                coverage.last_at = max(filter(None, [coverage.last_at, sighting.last_at]), default=None)
                reading.emit([sighting, *session_meta.claims(_meta(thread), thread.id)])
    reading.checkpoint(markers)


def _time(seconds: int | None) -> str | None:
    return times.from_epoch_ms(seconds * 1000) if seconds else None


def _meta(thread: Thread) -> Payload:
    git = thread.git_info
    return Payload(
        id=thread.id,
        cwd=thread.cwd,
        originator=thread.originator,
        cli_version=thread.cli_version,
        source={"subagent": thread.source.get("subAgent")} if isinstance(thread.source, dict) else None,
        git=Git(git.branch, git.origin_url) if git else None,
        parent_thread_id=thread.parent_thread_id,
        forked_from_id=thread.forked_from_id,
        agent_role=thread.agent_role,
    )


def _sighting(thread: Thread) -> Sighting:
    sighting = session_meta.sighting(_meta(thread), "", _time(thread.created_at))
    sighting.runtime, sighting.archived, sighting.last_at = "codex", thread.archived, _time(thread.updated_at)
    if thread.name:
        sighting.title, sighting.title_source = thread.name, "custom"
    return sighting


def _turn_rows(reading: Reading, thread: Thread, placed: PlacedTurn) -> list[Row]:
    """They include the sighting, by which the store knows them for stand-ins in whichever batch they land."""
    told, timeline = placed.turn, Timeline(_sighting(thread), items=placed.items_before)
    dialogue = Dialogue(session_meta.is_subagent(_meta(thread)))
    first = told.items[0].started_at_ms if told.items else None
    ts = times.from_epoch_ms(first) or _time(told.started_at) or _time(thread.created_at)
    copy_key = told.id if len(told.id) >= _SHORTEST_UNIQUE_TURN_ID else None
    turn = timeline.start_turn(told.id, ts, "system", placed.position, copy_key)
    for item in told.items:
        ts = times.from_epoch_ms(item.started_at_ms) or ts
        if not items.take(timeline, dialogue, item, ts):
            reading.unknown(f"item/{item.type}")
        timeline.advance(times.from_epoch_ms(item.completed_at_ms) or ts)
    ts = max(filter(None, [turn.ended_at, _time(told.completed_at)]), default=None)
    timeline.advance(ts, _STATUSES.get(told.status))
    if told.duration_ms is not None:
        turn.duration_ms, turn.active_ms = told.duration_ms, min(turn.active_ms or 0, told.duration_ms)
    if placed.is_last:
        turn.model, turn.reasoning_effort = thread.model, thread.reasoning_effort
    if told.error:
        event, info = timeline.event(timeline.next_id("error"), ts, "api_error"), told.error.codex_error_info
        cause = next(iter(info), None) if isinstance(info, dict) else info
        event.cause = items.snake_case(cause) if isinstance(cause, str) else None
        turn.error = event.message = told.error.message
    elif told.status == "interrupted":
        timeline.event(timeline.next_id("interrupt"), ts, "interrupt")
    return timeline.take_rows()
