"""Replaying a chat's log of changes.

What was removed or rewritten later had still been said and paid for. So a removal only marks turns as undone,
and a patch of `content`, which repeats or masks what is known, changes nothing.
"""

from pathlib import PurePosixPath

from msgspec import Struct

from ...reader_api import Claim, Lines, Reading, Sighting, Timeline, images, lenient, read_document, times
from . import projects, replies
from .records import Line, is_line, parts_of, pictures_in, text_of

_LINES = Lines(Line, is_line)
_TYPES = frozenset(["user", "gemini", "info", "warning", "error"])
_CONTEXT = ("<session_context>", "<hook_context>")
_MOST_PENDING = 200
_MOST_REMEMBERED = 2000


class _State(Struct):
    timeline: Timeline
    is_subagent: bool
    turns: int = 0
    seen: dict[str, tuple[int, bool]] = {}
    """Recent message ids, each with its turn's position and whether it opened that turn."""


def read(reading: Reading) -> None:
    chat = _Chat(reading)
    if reading.unit.format == "chat":
        _LINES.read(reading, chat.take)
    elif document := read_document(reading, Line):
        chat.take(document)
    chat.flush()


def _is_prompt(message: Line) -> bool:
    if message.type != "user" or replies.is_snapshot(message):
        return False
    parts, text = parts_of(message.content), text_of(message.content).lstrip()
    if any(part.function_response for part in parts) or text.startswith(_CONTEXT):
        return False
    return bool(text) or any(part.inline_data for part in parts)


class _Chat:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._state = reading, reading.resumed(_State)
        self._pending: dict[str, Line] = {}
        """A message is written again as it grows, so it waits here until its turn is over."""
        self._is_replaying = False
        self._withheld: Line | None = None

    def take(self, line: Line) -> None:
        if line.update:
            self._header(line.update)
        elif line.session_id or line.messages is not None:
            self._header(line)
        elif line.patch:
            self._remove(line.patch.remove_ids)
        elif line.rewind_to:
            state = self._open(line)
            position, opens = state.seen.get(line.rewind_to, (state.turns, False))
            self._undo(state, line.rewind_to, "rewind", position + (not opens), state.turns)
        else:
            self._message(line, is_whole_line=True)

    def flush(self) -> None:
        if self._state:
            while self._pending:
                self._settle_oldest(self._state)
            self._reading.coverage.last_at = self._state.timeline.sighting.last_at
            self._reading.emit(self._state.timeline.take_rows())

    def _settle_oldest(self, state: _State) -> None:
        native_id = next(iter(self._pending))
        try:
            replies.add(state.timeline, native_id, self._pending.pop(native_id))
        except lenient.TooDeepError as error:
            self._reading.bad_line(f"message {native_id}: {error}")

    def _open(self, header: Line) -> _State:
        """The thread, which is named after its file if the header is lost."""
        if self._state is None:
            path = PurePosixPath(self._reading.unit.path or self._reading.path.name)
            parent = path.parent.name if path.parent.parent.name == "chats" else None
            cwd = projects.working_folder(self._reading, header.project_hash)
            sighting = Sighting(
                header.session_id or path.stem,
                cwd=cwd or next(iter(header.directories), None),
                opened_at=times.normalised(header.start_time),
            )
            self._state = _State(Timeline(sighting), bool(parent) or header.kind == "subagent")
            if parent:
                self._state.timeline.rows.append(Claim(sighting.thread_id, parent, "subagent", "folder"))
        return self._state

    def _header(self, header: Line) -> None:
        state = self._open(header)
        sighting = state.timeline.sighting
        # A sub-agent's summary is its result.
        if header.summary and not state.is_subagent:
            sighting.title, sighting.title_source = header.summary, "generated"
        if header.messages is not None:
            forgotten_before = sighting.last_at if len(state.seen) >= _MOST_REMEMBERED else None
            for message in header.messages:
                if not forgotten_before or (times.normalised(message.timestamp) or "") >= forgotten_before:
                    self._message(message, is_whole_line=False)
            self._is_replaying, self._withheld = False, None

    def _remove(self, ids: list[str]) -> None:
        if ids and self._is_replaying:
            self._is_replaying, self._withheld = False, None
        elif state := self._state:
            for removed in ids:
                position, opens = state.seen.get(removed, (0, False))
                if opens:
                    self._undo(state, removed, "removed", position, position)

    def _undo(self, state: _State, target: str, cause: str, first: int, last: int) -> None:
        if first <= last:
            event = state.timeline.event(f"{target}:undo", state.timeline.sighting.last_at, "undo")
            event.cause, event.from_position, event.to_position = cause, first, last

    def _message(self, message: Line, is_whole_line: bool) -> None:
        if message.type not in _TYPES:
            self._reading.unknown(message.type)
            return
        state = self._open(Line())
        native_id = message.id or f"{message.type}:{message.timestamp}"
        if native_id in self._pending:
            # A list of all messages may hold a barer version than the log did.
            if is_whole_line:
                message.tokens = message.tokens or self._pending[native_id].tokens
                self._pending[native_id] = message
        elif native_id in state.seen:
            replies.finish_late(state.timeline, native_id, message)
        elif self._is_replaying and message.tokens is None:
            self._reading.passed_over(message.type, "a copy that follows a compression")
            self._withheld = message if _is_prompt(message) else None
            self._remember(state, native_id, opens=False)
        else:
            if self._is_replaying:
                # No patch closed the copies that follow a compression. What got an answer was not one of them.
                self._is_replaying, withheld, self._withheld = False, self._withheld, None
                if withheld:
                    self._new_message(state, withheld.id or f"user:{withheld.timestamp}", withheld)
            if is_whole_line and _is_prompt(message):
                self.flush()
                self._reading.checkpoint(state)
            self._new_message(state, native_id, message)

    def _new_message(self, state: _State, native_id: str, message: Line) -> None:
        timeline, ts, is_prompt = state.timeline, times.normalised(message.timestamp), _is_prompt(message)
        timeline.sighting.holds = True
        timeline.sighting.seen_at(ts)
        if is_prompt:
            self._prompt(state, native_id, ts, message)
        elif replies.steering(message) or not any(
            part.function_response for part in parts_of(message.content)
        ):
            self._is_replaying = replies.is_snapshot(message)
            self._pending[native_id] = message
            if len(self._pending) > _MOST_PENDING:
                self._settle_oldest(state)
                self._reading.emit(timeline.take_rows())
        else:
            self._reading.passed_over("user", "a copy of a call's result")
        self._remember(state, native_id, is_prompt)

    def _prompt(self, state: _State, native_id: str, ts: str | None, message: Line) -> None:
        while self._pending:
            self._settle_oldest(state)
        timeline, key = state.timeline, replies.copy_key(message)
        state.turns += 1
        timeline.start_turn(native_id, ts, "parent" if state.is_subagent else "person", state.turns, key)
        # `content` has the files named with @ pasted in.
        text = replies.steering(message) or text_of(message.display_content) or text_of(message.content)
        item = timeline.say(native_id, ts, "brief" if state.is_subagent else "prompt", text, key)
        images.count(item, pictures_in(message.content))

    def _remember(self, state: _State, native_id: str, opens: bool) -> None:
        state.seen[native_id] = (state.turns, opens)
        if len(state.seen) > _MOST_REMEMBERED:
            del state.seen[next(iter(state.seen))]
