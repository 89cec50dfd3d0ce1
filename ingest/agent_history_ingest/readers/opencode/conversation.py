"""One OpenCode session's messages as turns, items and responses.

A fork copies messages under new ids but with their times, so copy keys are made of time and content.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

import msgspec

from ...reader_api import (
    Claim,
    Response,
    Row,
    Sighting,
    StartedBy,
    Timeline,
    TurnStatus,
    Visit,
    as_served,
    attribute,
    first_text,
    images,
    lenient,
    plain,
    times,
)
from . import tools
from .records import Entry, Failure, Part, Session

_CONTEXT = frozenset(["system", "synthetic", "skill"])
_SETTING_CHANGE = re.compile(r"(?:agent|model|location)[-_.](?:switched|changed|selected)")
_KNOWN_PARTS = frozenset(
    "text reasoning tool file patch compaction step-start step-finish subtask snapshot agent retry".split()  # noqa: SIM905
)
_OUTCOMES: dict[str | None, TurnStatus] = {"succeeded": "completed", "failed": "failed"}
_PLACEHOLDER_TITLE = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z(?: \(fork #\d+\))?")
_NO_ROW = {"step-finish": "a copy of its message's usage", "patch": "a copy of a call's changes"}
_BY_THE_PERSON = "The following tool was executed by the user"
_BRIEF_OPENING = "You are a subagent spawned by another session.\n"
_ARGUMENT = re.compile(r'"(?:[^"]|(?<=\\)")*"')
_LOST_ATTACHMENT = re.compile(r"\s*\[Attachment unavailable after migration: .*\]")


def rows_of(session: Session, entries: list[Entry], claims: Iterable[Claim], visit: Visit) -> list[Row]:
    if not entries:
        return []
    visit.last_at = times.from_epoch_ms(max(entry.created or 0 for entry in entries) or None)
    sighting = Sighting(
        session.id,
        holds=True,
        title=None if _PLACEHOLDER_TITLE.fullmatch(session.title or "") else session.title,
        title_source="generated",
        cwd=session.directory,
        runtime_version=session.version,
        role=session.agent if session.parent_id else None,
        archived=bool(session.time_archived),
        opened_at=times.from_epoch_ms(session.time_created),
        last_at=visit.last_at,
    )
    timeline = Timeline(sighting)
    timeline.rows.extend(claims)
    conversation = Conversation(timeline, bool(session.parent_id), visit)
    for entry in entries:
        try:
            conversation.add(entry)
        except lenient.TooDeepError as error:
            visit.problems.append(f"message {entry.id}: {error}")
    return timeline.take_rows()


def _as_typed(text: str) -> str:
    """`run` puts quotes around an argument that holds a space, and a backslash before each quote in it."""
    return text[1:-1].replace('\\"', '"') if " " in text and _ARGUMENT.fullmatch(text) else text


def _key(*facts: object) -> str:
    return f"opencode:{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"


class Conversation:
    def __init__(self, timeline: Timeline, is_subagent: bool, visit: Visit) -> None:
        self._timeline, self._is_subagent = timeline, is_subagent
        self._turns = 0
        self._opening = ""
        """What began the current turn. It tells apart messages that different sessions made in one millisecond."""
        self._visit, self._runs_for_the_person = visit, False
        self._busy_until = 0
        """When the last response ended, with its calls."""

    def add(self, entry: Entry) -> None:
        ts = times.from_epoch_ms(entry.created)
        for part in entry.content:
            if part.type not in _KNOWN_PARTS:
                self._visit.unknown(f"part/{part.type}")
            elif reason := _NO_ROW.get(part.type):
                self._visit.passed_over(f"part/{part.type}", reason)
        before = self._timeline.taken
        if entry.type == "user":
            self._user(entry, ts)
        elif entry.type == "assistant":
            self._assistant(entry, ts)
        elif entry.type == "compaction":
            self._compaction(entry, ts)
        elif entry.type == "idle":
            self._idle(entry, ts)
        elif entry.type == "shell":
            output = first_text(entry.output, "output") or entry.output
            text = f"$ {entry.command or ''}\n{plain(output) if isinstance(output, str) else ''}"
            self._shell(entry.id, ts, entry.command, key := _key(entry.created, entry.command))
            self._timeline.say(entry.id, ts, "notice", text.strip(), key)
        elif entry.type in _CONTEXT:
            if entry.text:
                self._timeline.say(entry.id, ts, "context", plain(entry.text))
        elif not _SETTING_CHANGE.fullmatch(entry.type):
            self._visit.unknown(entry.type)
            return
        if self._timeline.taken == before:
            reason = (
                "the end of a turn, with a copy of its error" if entry.type == "idle" and entry.error else ""
            )
            self._visit.passed_over(entry.type, reason, record=msgspec.json.encode(entry))

    @property
    def _is_between_turns(self) -> bool:
        return self._timeline.turn is None or self._timeline.turn.status != "running"

    def _start_turn(self, entry: Entry, ts: str | None, started_by: StartedBy) -> str:
        self._turns += 1
        self._opening = key = _key(entry.created or entry.id, _LOST_ATTACHMENT.sub("", entry.text).strip())
        if self._is_subagent:
            # Sub-agents are started together, at times with one brief.
            key = _key(key, self._timeline.thread_id)
        self._timeline.start_turn(entry.id, ts, started_by, self._turns, key)
        return key

    def _shell(self, native_id: str, ts: str | None, command: str | None, key: str) -> None:
        if command:
            self._timeline.say(f"{native_id}:shell", ts, "prompt", f"! {command}", f"{key}:shell", "shell")

    def _user(self, entry: Entry, ts: str | None) -> None:
        timeline = self._timeline
        added = [part.text for part in entry.content if part.text and (part.synthetic or part.ignored)]
        self._runs_for_the_person = added == [_BY_THE_PERSON]
        if entry.text or entry.files:
            # OpenCode answers a queued prompt in a turn of its own, which takes the work over.
            is_queued = 0 < (entry.created or 0) < self._busy_until
            if is_queued and not self._is_between_turns:
                timeline.advance(None, "completed")
            key = self._start_turn(entry, ts, "parent" if self._is_subagent else "person")
            text = entry.text or "\n".join(file.name or file.mime for file in entry.files)
            if self._is_subagent:
                message = timeline.say(entry.id, ts, "brief", text.removeprefix(_BRIEF_OPENING), key)
            else:
                message = timeline.say(
                    entry.id, ts, "prompt", _as_typed(text), key, "queued" if is_queued else None
                )
            images.count(message, (file.data for file in entry.files if file.mime.startswith("image/")))
        if added:
            timeline.say(f"{entry.id}:context", ts, "context", plain("\n\n".join(added)))

    def _response(self, entry: Entry, ts: str | None, key: str) -> Response | None:
        tokens = entry.tokens
        # A rejected or unfinished request has zeros or nothing.
        if tokens is None or not (tokens.all_input or tokens.all_output):
            return None
        variant = entry.variant or entry.model.variant
        provider, model = entry.provider or entry.model.provider, entry.model_id or entry.model.id
        # Other makers have models whose own names end so.
        is_fast = provider in ("anthropic", "openai") and bool(model and model.endswith("-fast"))
        return self._timeline.add_response(
            Response(
                self._timeline.thread_id,
                entry.id,
                ts,
                model.removesuffix("-fast") if model and is_fast else as_served(provider, model),
                copy_key=key,
                speed="fast" if is_fast and provider == "anthropic" else None,
                service_tier="priority" if is_fast and provider == "openai" else None,
                input_tokens=tokens.all_input,
                cached_input_tokens=tokens.cache.read,
                cache_write_input_tokens=tokens.cache.write,
                output_tokens=tokens.all_output,
                reasoning_output_tokens=tokens.reasoning,
                reasoning_effort=None if variant == "default" else variant,
            )
        )

    def _assistant(self, entry: Entry, ts: str | None) -> None:
        timeline = self._timeline
        if timeline.turn is None:
            self._start_turn(entry, ts, "system")
        key = _key(self._opening, entry.created, entry.tokens)
        response = self._response(entry, ts, key)
        timeline.advance(ts, "running")
        # An upgrade drops the ids of parts and some kinds of them, so each is numbered among its own kind.
        numbers: Counter[str] = Counter()
        for part in entry.content:
            numbers[part.type] += 1
            self._part(entry, part, f"{part.type}{numbers[part.type]}", key, response)
        self._busy_until = entry.time.completed or 0
        ended_at = times.from_epoch_ms(entry.time.completed)
        if entry.error:
            self._fail(entry.id, ended_at or ts, entry.error, key)
        elif ended_at:
            is_last = entry.finish not in ("tool-calls", "unknown")
            goes_on = entry.summary is True and timeline.turn and timeline.turn.started_by != "compaction"
            timeline.advance(ended_at, "completed" if is_last and not goes_on else None)

    def _part(self, entry: Entry, part: Part, name: str, key: str, response: Response | None) -> None:
        timeline, native_id, key = self._timeline, f"{entry.id}:{name}", f"{key}:{name}"
        began = part.time.ran or part.time.created or part.time.start or part.state.time.start
        ts = times.from_epoch_ms(began or entry.created)
        if part.type == "tool":
            call = tools.add_call(timeline, native_id, ts, part)
            call.copy_key = key
            if self._runs_for_the_person:
                self._shell(native_id, ts, call.command, key)
                self._runs_for_the_person = False
            tools.add_dialogue(timeline, call, part)
            if response:
                attribute(call, response)
        elif part.type in ("text", "reasoning") and part.text.strip():
            message = timeline.say(native_id, ts, "message", part.text, key)
            if part.type == "reasoning":
                message.kind = "reasoning"
            elif entry.summary is True:
                message.kind = "compaction"
            if response:
                attribute(message, response)
        elif part.type == "retry" and part.error:
            self._api_error(native_id, ts, part.error, key)

    def _api_error(self, native_id: str, ts: str | None, failure: Failure, key: str) -> None:
        event = self._timeline.event(native_id, ts, "api_error", key)
        event.cause, event.message = str(failure.status or "") or failure.type, failure.message

    def _fail(self, native_id: str, ts: str | None, failure: Failure, key: str) -> None:
        timeline = self._timeline
        if re.search("abort|interrupt", failure.type or "", re.I):
            timeline.event(native_id, ts, "interrupt", key)
            timeline.advance(ts, "interrupted")
            return
        self._api_error(native_id, ts, failure, key)
        timeline.advance(ts, "failed")
        if timeline.turn:
            timeline.turn.error = failure.message or failure.type

    def _compaction(self, entry: Entry, ts: str | None) -> None:
        timeline = self._timeline
        if timeline.turn is None or (entry.reason == "manual" and self._is_between_turns):
            self._start_turn(entry, ts, "compaction")
        key = _key(self._opening, entry.created, "compaction")
        event = timeline.event(entry.id, ts, "compaction", key)
        event.cause = entry.reason
        event.tokens_before = timeline.response.input_tokens if timeline.response else None
        response = self._response(entry, ts, _key(key, entry.tokens))
        timeline.advance(ts)
        if isinstance(entry.summary, str) and entry.summary:
            message = timeline.say(entry.id, ts, "compaction", entry.summary, key)
            if response:
                attribute(message, response)
            if timeline.turn and timeline.turn.started_by == "compaction":
                timeline.advance(ts, "completed")

    def _idle(self, entry: Entry, ts: str | None) -> None:
        timeline = self._timeline
        if (turn := timeline.turn) is None:
            return
        status = _OUTCOMES.get(entry.outcome, "interrupted")
        key = _key(self._opening, entry.created, "idle")
        if status == "failed" and turn.status != status and entry.error:
            self._fail(entry.id, ts, entry.error, key)
            return
        if status == "interrupted" and turn.status != status:
            timeline.event(entry.id, ts, "interrupt", key)
        timeline.advance(ts, status)
