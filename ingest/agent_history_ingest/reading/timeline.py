"""Building one thread's rows in order. Every reader's turns, items and responses are made here."""

from collections.abc import Sequence

from msgspec import Struct

from ..model import times
from ..model.rows import (
    Action,
    CallStatus,
    Event,
    EventKind,
    FileTouch,
    Form,
    Message,
    MessageKind,
    Response,
    Row,
    Sighting,
    StartedBy,
    ToolCall,
    Turn,
    TurnStatus,
)
from . import git_refs, shell, tool_text
from .diffs import Change
from .reading import Reading

IDLE_MS = 30 * 60 * 1000
_MOST_OPEN_CALLS = 64
_MOST_ROWS_HELD = 2000


class Timeline(Struct, dict=True):
    """The fields are what must survive a checkpoint; `rows` is what was made since the last one."""

    sighting: Sighting
    turn: Turn | None = None
    response: Response | None = None
    open_calls: dict[str, ToolCall] = {}
    items: int = 0
    numbered: dict[str, int] = {}

    def __post_init__(self) -> None:
        self.thread_id = self.sighting.thread_id
        self.finished = 0
        self._carry_over()

    @property
    def taken(self) -> int:
        """It changes whenever a row is made or a call gets its result."""
        return len(self.rows) + self.finished

    def _carry_over(self) -> None:
        carried = [self.sighting, self.turn, self.response, *self.open_calls.values()]
        self.rows: list[Row] = [row for row in carried if row is not None]

    def take_rows(self) -> list[Row]:
        """The rows so far. Those that may still change will be taken again next time."""
        rows = self.rows
        while len(self.open_calls) > _MOST_OPEN_CALLS:
            del self.open_calls[next(iter(self.open_calls))]
        self._carry_over()
        return rows

    def flush(self, reading: Reading) -> None:
        """Emit the rows of a unit that has this one thread. They wait until there is a turn."""
        if self.sighting.holds:
            reading.coverage.last_at = self.sighting.last_at
            reading.emit(self.take_rows())

    def checkpoint(self, reading: Reading, state: object, is_prompt: bool) -> None:
        """Call it before each line is taken. Reading can go on from a prompt, and a long turn is emitted in pieces.

        A `Toolbox` does not survive a checkpoint, so none is made while a call of this turn may yet return. One that
        an earlier turn left open never will.
        """
        if is_prompt and self.turn and all(call.turn_id != self.turn_id for call in self.open_calls.values()):
            self.flush(reading)
            reading.checkpoint(state)
        elif self.is_full:
            self.flush(reading)

    @property
    def is_full(self) -> bool:
        """Whether its rows should be emitted before the turn ends."""
        return len(self.rows) > _MOST_ROWS_HELD

    @property
    def turn_id(self) -> str | None:
        return self.turn.turn_id if self.turn else None

    def next_id(self, name: str) -> str:
        """A native id for something that has none: its number among its kind in the turn."""
        number = self.numbered[name] = self.numbered.get(name, 0) + 1
        turn = self.turn.turn_id[len(self.thread_id) + 1 :] if self.turn else "start"
        return f"{turn}:{name}{number}"

    def start_turn(
        self,
        native_id: str,
        ts: str | None,
        started_by: StartedBy,
        position: int,
        copy_key: str | None = None,
    ) -> Turn:
        if self.turn and self.turn.status == "running":
            self.turn.status = "abandoned"
        self.turn = Turn(
            f"{self.thread_id}:{native_id}", self.thread_id, position, started_by, ts, ts, copy_key
        )
        self.numbered = {}
        self.rows.append(self.turn)
        self.advance(ts)
        return self.turn

    def next_turn(
        self, native_id: str, ts: str | None, started_by: StartedBy, copy_key: str | None = None
    ) -> Turn:
        """For a store whose turns are known only by their order. With its first, it holds the thread."""
        self.sighting.holds = True
        return self.start_turn(
            native_id, ts, started_by, self.turn.position + 1 if self.turn else 1, copy_key
        )

    def fail(
        self, key: str, ts: str | None, message: str | None, cause: str | None = None, ends_turn: bool = True
    ) -> Event:
        """A request failed, which ends the turn unless more follows. `key` is the event's id and copy key."""
        event = self.event(key, ts, "api_error", key)
        event.cause, event.message = cause, message
        if self.turn and ends_turn:
            self.advance(ts, "failed")
            self.turn.error = message
        return event

    def advance(self, ts: str | None, status: TurnStatus | None = None) -> None:
        """Note work at this time, which lengthens the turn."""
        if (turn := self.turn) is None:
            return
        turn.steps += 1
        if status:
            turn.status = status
        if turn.started_at is None:
            turn.started_at = turn.ended_at = ts
        if (gap := times.ms_between(turn.ended_at, ts)) is not None:
            turn.ended_at = ts
            turn.duration_ms = (turn.duration_ms or 0) + gap
            turn.active_ms = (turn.active_ms or 0) + (gap if gap <= IDLE_MS else 0)

    def add_response(self, response: Response) -> Response:
        previous, turn = self.response, self.turn
        response.git_branch = response.git_branch or self.sighting.git_branch
        if previous:
            response.gap_ms = times.ms_between(previous.ts, response.ts)
            response.previous_input_tokens = previous.input_tokens
            response.previous_model, response.previous_shape_id = previous.model, previous.shape_id
        if turn:
            response.turn_id = turn.turn_id
            earlier = previous.turn_position if previous and previous.turn_id == turn.turn_id else None
            response.turn_position = (earlier or 0) + 1
            turn.model = response.model or turn.model
            turn.reasoning_effort = response.reasoning_effort or turn.reasoning_effort
        self.response = response
        self.rows.append(response)
        return response

    def add_side_request(self, response: Response, action: str) -> None:
        """One that is billed to the turn, but is no step of the dialogue."""
        response.basis, response.action, response.turn_id = "side_request", action, self.turn_id
        response.git_branch = self.sighting.git_branch
        self.rows.append(response)

    def say(
        self,
        native_id: str,
        ts: str | None,
        kind: MessageKind,
        text: str,
        copy_key: str | None = None,
        form: Form | None = None,
    ) -> Message:
        self.items += 1
        item_id = f"{self.thread_id}:{native_id}"
        message = Message(
            item_id, self.thread_id, self.turn_id, self.items, ts, kind, text, copy_key, form=form
        )
        self.rows.append(message)
        return message

    def call(
        self,
        native_id: str,
        ts: str | None,
        tool: str,
        action: Action,
        input_text: str | None,
        command: str | None = None,
    ) -> ToolCall:
        self.items += 1
        item_id = f"{self.thread_id}:{native_id}"
        call = ToolCall(item_id, self.thread_id, self.turn_id, self.items, ts, tool, action, input=input_text)
        if command:
            call.command = command
            call.command_program, call.command_pipe = shell.program_and_pipe(command)
        self.open_calls[native_id] = call
        self.rows.append(call)
        return call

    def finish(self, call: ToolCall, ts: str | None, status: CallStatus, output: str | None) -> None:
        """Give a call its result. `ts` is None where the store does not say when that came."""
        self.open_calls.pop(call.item_id[len(self.thread_id) + 1 :], None)
        self.finished += 1
        call.duration_ms = times.ms_between(call.ts, ts)
        if output is not None:
            call.output = output = tool_text.plain(output)
            call.output_chars = len(output)
            if call.command:
                self.rows.extend(git_refs.printed_by(call, call.command, output))
                if branch := git_refs.branch_after(call, call.command, output, self.sighting.cwd):
                    self.sighting.git_branch = branch
        set_status(call, status)

    def read_file(self, call: ToolCall, path: str) -> None:
        self.rows.append(FileTouch(call.item_id, path, "read", self.thread_id, call.ts))

    def change_files(self, call: ToolCall, changes: Sequence[Change]) -> None:
        if not changes:
            return
        touches = [
            FileTouch(
                call.item_id,
                each.path,
                "write",
                self.thread_id,
                call.ts,
                each.lines_added,
                each.lines_deleted,
            )
            for each in changes
        ]
        self.rows.extend(touches)
        call.path = call.path or changes[0].path
        call.diff = "\n".join(change.diff for change in changes)
        call.lines_added = sum(touch.lines_added or 0 for touch in touches)
        call.lines_deleted = sum(touch.lines_deleted or 0 for touch in touches)

    def event(self, native_id: str, ts: str | None, kind: EventKind, copy_key: str | None = None) -> Event:
        event = Event(f"{self.thread_id}:{native_id}", self.thread_id, self.turn_id, ts, kind, copy_key)
        self.rows.append(event)
        return event


def set_status(call: ToolCall, status: CallStatus) -> None:
    call.status = status
    if status == "failed":
        call.error_class = tool_text.error_class(call.output or "", call.exit_code)
    else:
        call.error_class = status if status in ("denied", "aborted") else None


def attribute(item: Message | ToolCall, response: Response) -> None:
    """Record that a response produced this item. Its first call says what the response went on to do."""
    item.response_id = response.response_id
    if type(item) is ToolCall and response.action in ("talk", "plan"):
        response.action = item.action
