"""A rollout file: its turns, and which line goes where."""

import hashlib
import re
from collections.abc import Callable

from msgspec import Struct

from ...reader_api import Claim, Event, Message, Reading, Timeline, ToolCall, count_lines, images, times
from . import session_meta, usage
from .dialogue import Dialogue, started
from .left_out import REASONS
from .records import LINES, Item, Line, Payload, text_and_images
from .tools import Calls

_LONGEST_SEGMENT_BYTES = 4 * 1024**2
# Others are counted up in each thread, as `external-import-turn-1` is.
_UNIQUE_TURN_ID = re.compile(r"(?=.{16}).*[0-9a-f]{8}")
_MOST_UNDOABLE_TURNS = 200
_TOOL_ITEMS = frozenset(
    ["CommandExecution", "FileChange", "McpToolCall", "WebSearch", "SubAgentActivity", "CollabAgentToolCall"]
)


class _State(Struct):
    timeline: Timeline
    dialogue: Dialogue
    calls: Calls
    meter: usage.Meter
    root: str
    """The furthest ancestor that the file names: copies of a turn agree on it."""
    reviewing: int = 0
    """How many turns have started since review mode was entered, plus one."""
    prompted: list[int] = []
    """Positions of the turns that a rollback would undo."""
    compaction: Event | None = None


class _RetiredError(Exception):
    pass


def read(reading: Reading) -> None:
    rollout = _Rollout(reading)
    try:
        LINES.read(reading, rollout.take)
    except _RetiredError:
        reading.coverage.format = "rollout-2025"
        reading.coverage.lines = 0
        count_lines(reading)
        reading.only_count("the retired 2025 format has no times, turns, model or usage")
    rollout.emit()


class _Rollout:
    state: _State
    timeline: Timeline

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.path = reading.unit.path or reading.path.name
        self.segment_start = reading.offset
        self.position = 0
        self.begun = False
        if state := reading.resumed(_State):
            self.adopt(state)

    def adopt(self, state: _State) -> None:
        self.state, self.timeline, self.begun = state, state.timeline, True

    def emit(self) -> None:
        if self.begun:
            self.timeline.sighting.last_at = self.reading.coverage.last_at
            self.reading.emit(self.timeline.take_rows())

    def checkpoint(self) -> None:
        self.emit()
        self.state.calls.forget()
        self.state.meter.unbilled = []
        self.segment_start = self.reading.offset
        self.reading.checkpoint(self.state)

    def is_between_responses(self) -> bool:
        return not (self.state.meter.unbilled or self.state.calls.early.keys() & self.timeline.open_calls)

    def take(self, line: Line) -> None:
        coverage, payload = self.reading.coverage, line.payload
        if payload is None:
            if not self.begun and line.type is None and line.id:
                coverage.last_at = times.normalised(line.timestamp)
                raise _RetiredError
            if line.type in _LINE_TYPES:
                self.reading.bad_line(f"a {line.type} line without a payload")
            elif line.type not in REASONS:
                self.reading.unknown(line.type)
            return
        ts = times.normalised(line.timestamp) or coverage.last_at
        self.position = coverage.lines if line.ordinal is None else line.ordinal
        if not self.begun:
            self.begin(payload if line.type == "session_meta" else Payload(), ts)
        elif (
            self.reading.offset - self.segment_start > _LONGEST_SEGMENT_BYTES and self.is_between_responses()
        ):
            self.checkpoint()
        name = (
            f"{line.type}/{payload.type}" if line.type in ("event_msg", "response_item") else line.type or ""
        )
        if handler := _HANDLERS.get(name):
            before = self.timeline.taken, self.timeline.items
            handler(self, payload, ts)
            if before == (self.timeline.taken, self.timeline.items):
                self.pass_over(f"item/{payload.item.type}" if payload.item else name, payload)
        elif name in REASONS:
            self.pass_over(name, payload)
        else:
            self.reading.unknown(name)
        coverage.last_at = ts

    def pass_over(self, name: str, payload: Payload) -> None:
        if payload.role == "user":
            self.reading.passed_over(name, "stored with the next line, or a copy of it")
        else:
            self.reading.passed_over(
                name, "a copy of the reviewer's line" if self.state.reviewing else REASONS.get(name)
            )

    def begin(self, meta: Payload, ts: str | None) -> None:
        timeline = Timeline(session_meta.sighting(meta, self.path, ts))
        timeline.rows.extend(session_meta.claims(meta, timeline.thread_id))
        dialogue, meter = (
            Dialogue(session_meta.is_subagent(meta)),
            usage.Meter(base=meta.history_base, provider=meta.model_provider),
        )
        self.adopt(
            _State(timeline, dialogue, Calls(meta.cwd), meter, meta.forked_from_id or timeline.thread_id)
        )
        self.reading.coverage.format = (
            f"rollout-{'paginated' if meta.history_mode == 'paginated' else 'legacy'}"
        )
        if session_meta.is_revert(self.path):
            event = timeline.event(f"revert:{ts}", ts, "undo")
            event.cause = "revert"
            event.from_position = meta.history_base.end_ordinal_exclusive if meta.history_base else 0

    def ancestor(self, meta: Payload, ts: str | None) -> None:
        """A legacy fork repeats the first line of each ancestor, nearest first."""
        if meta.id and meta.id != self.timeline.thread_id:
            self.state.root = meta.forked_from_id or meta.id
            self.timeline.rows.append(
                Claim(self.timeline.thread_id, meta.id, "fork", "session_meta", -self.position, "ancestor")
            )

    def start_turn(self, turn_id: str | None, ts: str | None, text: str = "") -> None:
        state, timeline = self.state, self.timeline
        if turn_id and timeline.turn_id == f"{timeline.thread_id}:{turn_id}":
            return
        self.checkpoint()
        if turn_id:
            state.dialogue.release(timeline, ts)
        elif timeline.turn and timeline.turn.status == "running":
            timeline.turn.status = "completed"  # Releases without turn ids do not mark a turn's end.
        state.meter.keyed = not turn_id
        if not turn_id:
            before = timeline.turn.copy_key if timeline.turn else state.root
            # Publishing knows such an id by its prefix, and replaces it.
            turn_id = "said-" + hashlib.sha256(f"{before} {text}".encode()).hexdigest()[:24]
        copy_key = turn_id if _UNIQUE_TURN_ID.match(turn_id) else f"{state.root}:{turn_id}"
        turn = timeline.start_turn(turn_id, ts, "system", self.position, copy_key)
        turn.model, turn.reasoning_effort = state.meter.model, state.meter.effort
        state.compaction = None

    def task_started(self, payload: Payload, ts: str | None) -> None:
        state = self.state
        if state.reviewing == 1:
            state.reviewing = 2  # The reviewer's turn, echoed from its own thread.
            return
        state.reviewing = 0
        if payload.turn_id:
            self.start_turn(payload.turn_id, ts)
        if self.timeline.turn:
            self.timeline.turn.context_window = payload.model_context_window

    def task_ended(self, payload: Payload, ts: str | None) -> None:
        timeline, turn = self.timeline, self.timeline.turn
        self.state.reviewing = 0
        self.state.dialogue.release(timeline, ts)
        if turn is None:
            return
        turn.first_token_ms = payload.time_to_first_token_ms
        if payload.type == "turn_aborted":
            timeline.event(timeline.next_id("interrupt"), ts, "interrupt").cause = payload.reason
            timeline.advance(ts, "interrupted")
        elif payload.error:
            self.failed(payload.error.message, payload.error.codex_error_info, ts)
        else:
            timeline.advance(ts, None if turn.status == "failed" else "completed")

    def failed(self, message: str | None, info: object, ts: str | None) -> None:
        timeline = self.timeline
        event = timeline.event(timeline.next_id("error"), ts, "api_error")
        cause = next(iter(info), None) if isinstance(info, dict) else info
        event.cause, event.message = cause if isinstance(cause, str) else None, message
        timeline.advance(ts, "failed")
        if timeline.turn:
            timeline.turn.error = message

    def settings(self, payload: Payload, ts: str | None) -> None:
        meter, turn = self.state.meter, self.timeline.turn
        if applied := payload.thread_settings:
            meter.model, meter.effort = applied.model or meter.model, applied.reasoning_effort or meter.effort
            meter.service_tier = applied.service_tier
            return
        meter.model, meter.effort = payload.model or meter.model, payload.effort
        meter.service_tier = payload.service_tier or meter.service_tier
        self.state.calls.cwd = payload.cwd or self.state.calls.cwd
        if turn and turn.status == "running":
            turn.model, turn.reasoning_effort = meter.model, meter.effort

    def prompt(self, text: str, shown: list[int | None], ts: str | None) -> None:
        state, timeline = self.state, self.timeline
        if state.reviewing:
            return
        if timeline.turn is None or state.meter.keyed or timeline.turn.status != "running":
            self.start_turn(None, ts, text)
        state.dialogue.prompt(timeline, text, shown, ts)
        timeline.advance(ts)
        if timeline.turn and state.prompted[-1:] != [timeline.turn.position]:
            state.prompted = [*state.prompted[-_MOST_UNDOABLE_TURNS:], timeline.turn.position]

    def user_message(self, payload: Payload, ts: str | None) -> None:
        attached = [*(payload.images or ()), *(payload.local_images or ())]
        self.prompt(payload.message or "", [images.image_tokens(memoryview(image)) for image in attached], ts)

    def produced(self, item: Message | ToolCall, ts: str | None) -> None:
        self.state.meter.unbilled.append(item)
        self.timeline.advance(ts)

    def message(self, payload: Payload, ts: str | None) -> None:
        timeline, dialogue = self.timeline, self.state.dialogue
        if payload.type == "message" and payload.role != "assistant":
            dialogue.injected(timeline, payload, ts)
            return
        dialogue.release(timeline, ts)
        reasoning = payload.type == "reasoning"
        if text := text_and_images((reasoning and payload.summary) or payload.content)[0]:
            native_id = payload.id or timeline.next_id(payload.type)
            said = timeline.say(native_id, ts, "reasoning" if reasoning else "message", text)
            if not reasoning and "<proposed_plan>" in text:
                said.form, said.text = "plan", re.sub(r"</?proposed_plan>\n?", "", text).strip()
            self.produced(said, ts)

    def warning(self, payload: Payload, ts: str | None) -> None:
        if text := payload.message or text_and_images(payload.summary)[0]:
            self.timeline.say(self.timeline.next_id("warning"), ts, "notice", text)

    def renamed(self, payload: Payload, ts: str | None) -> None:
        if payload.thread_name:
            self.timeline.sighting.title, self.timeline.sighting.title_source = payload.thread_name, "custom"

    def call(self, payload: Payload, ts: str | None) -> None:
        self.state.dialogue.release(self.timeline, ts)
        self.produced(self.state.calls.start(self.timeline, payload, ts), ts)

    def output(self, payload: Payload, ts: str | None) -> None:
        self.state.calls.finish(self.timeline, payload, ts)
        self.timeline.advance(ts)

    def item_completed(self, payload: Payload, ts: str | None) -> None:
        item = payload.item or Item()
        if item.type in _TOOL_ITEMS:
            self.describe(item, ts)
        elif item.type == "UserMessage":
            self.prompt(*text_and_images(item.content), ts)
        elif item.type == "EnteredReviewMode":
            self.enter_review(payload.turn_id, item.user_facing_hint, ts)
        elif item.type == "ExitedReviewMode":
            self.exit_review(payload, ts)
        elif item.type == "HookPrompt":
            started(self.timeline, "hook")

    def describe(self, item: Item, ts: str | None) -> None:
        if item.source == "user_shell":
            started(self.timeline, "shell")
        elif not self.state.reviewing:
            self.state.calls.describe(self.timeline, item, ts)

    def legacy_event(self, event: Payload, ts: str | None) -> None:
        if event.type == "patch_apply_end":
            status = event.status or ("failed" if event.success is False else None)
            item = Item("FileChange", event.call_id, status=status, changes=event.changes)
        elif event.type == "mcp_tool_call_end":
            item = event.invocation or Item()
            item.type, item.id, item.result = "McpToolCall", event.call_id, event.result
        else:
            item = Item("SubAgentActivity", event.event_id, agent_thread_id=event.agent_thread_id)
        self.describe(item, ts)

    def enter_review(self, turn_id: str | None, hint: str | None, ts: str | None) -> None:
        self.start_turn(turn_id, ts, hint or "")
        started(self.timeline, "review")
        self.timeline.say(self.timeline.next_id("notice"), ts, "notice", f"/review {hint or ''}".strip())
        self.state.reviewing = 1

    def exit_review(self, payload: Payload, ts: str | None) -> None:
        self.state.reviewing = 0

    def token_count(self, payload: Payload, ts: str | None) -> None:
        state, timeline, info = self.state, self.timeline, payload.info
        sample = usage.sample(timeline, ts, info, payload.rate_limits)
        timeline.rows.append(sample)
        if info is None:
            return
        state.meter.count(timeline, info, ts, self.reading.side_file)
        if timeline.turn:
            timeline.turn.context_window = info.model_context_window or timeline.turn.context_window
        if state.compaction and info.last_token_usage and not info.last_token_usage.input_tokens:
            state.compaction.tokens_after = sample.context_tokens
            timeline.rows.append(state.compaction)
        state.compaction = None

    def compacted(self, payload: Payload, ts: str | None) -> None:
        timeline, last = self.timeline, self.timeline.response
        native_id = timeline.next_id("compaction")
        event = self.state.compaction = timeline.event(native_id, ts, "compaction")
        if last:
            event.tokens_before = last.input_tokens
            if last.turn_id == timeline.turn_id and last.action == "talk":
                last.action = "compact"
        if payload.message:
            timeline.say(native_id, ts, "compaction", payload.message)
        started(timeline, "compaction")

    def rolled_back(self, payload: Payload, ts: str | None) -> None:
        prompted = self.state.prompted
        if payload.num_turns and prompted:
            event = self.timeline.event(self.timeline.next_id("undo"), ts, "undo")
            event.cause, event.to_position = "rollback", self.position
            event.from_position = prompted[-payload.num_turns :][0]
            del prompted[-payload.num_turns :]


_LINE_TYPES = frozenset(["session_meta", "turn_context", "response_item", "event_msg", "token_usage_record"])
_HANDLERS: dict[str, Callable[[_Rollout, Payload, str | None], None]] = {
    "session_meta": _Rollout.ancestor,
    "turn_context": _Rollout.settings,
    "compacted": _Rollout.compacted,
    "token_usage_record": lambda self, payload, ts: self.state.meter.record(self.timeline, payload, ts),
    "response_item/message": _Rollout.message,
    "response_item/reasoning": _Rollout.message,
    "response_item/agent_message": lambda self, said, ts: self.state.dialogue.between_agents(
        self.timeline, said, ts
    ),
    "response_item/function_call": _Rollout.call,
    "response_item/custom_tool_call": _Rollout.call,
    "response_item/tool_search_call": _Rollout.call,
    "response_item/web_search_call": _Rollout.call,
    "response_item/local_shell_call": _Rollout.call,
    "response_item/image_generation_call": _Rollout.call,
    "response_item/function_call_output": _Rollout.output,
    "response_item/custom_tool_call_output": _Rollout.output,
    "response_item/tool_search_output": _Rollout.output,
    **{
        f"event_msg/{name}": _Rollout.warning
        for name in ("warning", "guardian_warning", "stream_error", "deprecation_notice")
    },
    "event_msg/thread_name_updated": _Rollout.renamed,
    "event_msg/task_started": _Rollout.task_started,
    "event_msg/task_complete": _Rollout.task_ended,
    "event_msg/turn_aborted": _Rollout.task_ended,
    "event_msg/error": lambda self, payload, ts: self.failed(payload.message, None, ts),
    "event_msg/thread_settings_applied": _Rollout.settings,
    "event_msg/thread_rolled_back": _Rollout.rolled_back,
    "event_msg/token_count": _Rollout.token_count,
    "event_msg/item_completed": _Rollout.item_completed,
    "event_msg/user_message": _Rollout.user_message,
    "event_msg/patch_apply_end": _Rollout.legacy_event,
    "event_msg/mcp_tool_call_end": _Rollout.legacy_event,
    "event_msg/sub_agent_activity": _Rollout.legacy_event,
    "event_msg/entered_review_mode": lambda self, event, ts: self.enter_review(
        event.turn_id, event.user_facing_hint, ts
    ),
    "event_msg/exited_review_mode": _Rollout.exit_review,
}
