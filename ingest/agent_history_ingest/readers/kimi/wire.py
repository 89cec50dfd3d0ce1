"""One agent's history. Its lines have no ids, and a fork copies them byte for byte, so each is known by its content."""

import re
from html import unescape

from msgspec import Struct

from ...reader_api import (
    Form,
    Lines,
    Message,
    Reading,
    Response,
    StartedBy,
    Timeline,
    Toolbox,
    ToolCall,
    attribute,
    digest,
    exchanges,
    first_text,
    images,
    plain,
    times,
)
from . import place_of, state, thread_of, tools
from .records import Line, Step, Usage, folder_in, text_of

_LINES = Lines(Line, lambda value: "type" in value and "time" in value)
_NO_ROW = re.compile(
    r"metadata|forked|context\.(?:clear|undone)|turn\.step\..*|(?:agent|config|cron|file_history"
    r"|full_compaction|goal|interaction|llm|mcp|permission|plan|plan_mode|plugin|profile|prompt|runtime|skill|subagent"
    r"|swarm_mode|task|token_counting|tools)\..*"
)
_STARTERS: dict[str, StartedBy] = {"task": "task", "background_task": "task", "hook_result": "hook"}
_SHELL_TAG = re.compile(r"</?bash-\w+>")
_MOST_UNDOABLE = 1000


class _State(Struct):
    timeline: Timeline
    request: tuple[str | None, str | None, str] = (None, None, "")
    """The last one's model, effort and kind. A usage record names only the person's alias for the model."""
    compaction_cause: str | None = None
    standing: list[int] = []
    """The positions of the person's turns that were not undone."""


def read(reading: Reading) -> None:
    wire = _Wire(reading)
    _LINES.read(reading, wire.take)
    wire.timeline.flush(reading)


class _Wire:
    def __init__(self, reading: Reading) -> None:
        folder, self._session_id, self._agent = place_of(reading.unit.path)
        if not (resumed := reading.resumed(_State)):
            sighting, claims = state.described(reading, folder, self._session_id, self._agent)
            resumed = _State(Timeline(sighting))
            resumed.timeline.rows.extend(claims)
        self._reading, self._state, self.timeline = reading, resumed, resumed.timeline
        self._tools = Toolbox(self.timeline, tools.TOOLS)
        # Older releases write a step's usage after the step, and nothing at the end of a turn.
        self._unbilled: list[Message | ToolCall] | None = []
        """What this step has made before its usage. None once that has come."""
        self._awaits_end = False

    def take(self, line: Line) -> None:
        timeline, ts = self.timeline, times.from_epoch_ms(line.time)
        timeline.checkpoint(self._reading, self._state, is_prompt=line.type == "turn.prompt")
        timeline.sighting.seen_at(ts)
        # Sub-agents are started together, at times with one brief.
        key = digest(self._agent, line.type, line.time, line.usage, line.event.uuid, line.input, line.message)
        match line.type:
            case "turn.prompt" | "turn.steer":
                self._prompt(line, key, ts)
            case "context.append_message":
                self._appended(line, key, ts)
            case "context.append_loop_event":
                self._step(line.event, key, ts)
            case "llm.request":
                self._state.request = (line.model, line.thinking_effort, line.kind)
            case "usage.record" if line.usage:
                self._usage(line, line.usage, key, ts)
            case "turn.ended":
                self._end(line, key, ts)
            case "turn.cancel":
                if self._is_running and line.target != "queued":
                    self._interrupt(key, ts)
            case "subagent.spawned" if call := timeline.open_calls.get(line.parent_tool_call_id):
                call.spawned_thread_id = thread_of(self._session_id, line.subagent_id)
            case "config.update" if not timeline.sighting.cwd:
                timeline.sighting.cwd = folder_in(line)
            case "full_compaction.begin":
                self._state.compaction_cause = line.source
            case "context.apply_compaction":
                event = timeline.event(key, ts, "compaction", key)
                event.cause, event.tokens_before = self._state.compaction_cause, line.tokens_before
                event.tokens_after = line.tokens_after
                timeline.say(key, ts, "compaction", line.summary, key)
            case "context.undo":
                self._undo(line.count, key, ts)
            case name if _NO_ROW.fullmatch(name):
                self._reading.passed_over(name, "a copy of another line, or the CLI's own state")
            case name:
                self._reading.unknown(name)

    @property
    def _is_running(self) -> bool:
        return bool(self.timeline.turn and self.timeline.turn.status == "running")

    def _prompt(self, line: Line, key: str, ts: str | None) -> None:
        timeline, origin, text = self.timeline, line.origin, text_of(line.input)
        is_command = origin.kind == "skill_activation" and origin.trigger == "user-slash"
        is_persons, is_brief = (
            origin.kind == "user" or is_command,
            self._agent != "main" and origin.kind not in _STARTERS,
        )
        is_queued = line.type == "turn.steer" and (self._is_running or self._awaits_end)
        if not is_queued:
            self._unbilled, self._awaits_end = [], False
            by: StartedBy = (
                "parent" if is_brief else "person" if is_persons else _STARTERS.get(origin.kind, "system")
            )
            position = timeline.next_turn(key, ts, by, key).position
            self._state.standing = (self._state.standing + [position] * is_persons)[-_MOST_UNDOABLE:]
        if is_command:
            timeline.say(key, ts, "prompt", f"/{origin.skill_name} {origin.skill_args}".strip(), key)
            timeline.say(f"{key}:skill", ts, "context", plain(text), f"{key}:skill")
        elif is_brief or is_persons:
            form: Form | None = "queued" if is_queued and not is_brief else None
            prompt = timeline.say(key, ts, "brief" if is_brief else "prompt", text, key, form)
            images.count(prompt, filter(None, (first_text(part.image_url, "url") for part in line.input)))
        else:
            timeline.say(key, ts, "notice", plain(text), key)

    def _appended(self, line: Line, key: str, ts: str | None) -> None:
        timeline, origin = self.timeline, line.message.origin
        if origin.kind != "shell_command":
            self._reading.passed_over(line.type, "a copy of a prompt, or a reminder")
            return
        text = unescape(_SHELL_TAG.sub("\n", text_of(line.message.content))).strip()
        if origin.phase == "input":
            timeline.say(key, ts, "prompt", f"! {text}", key, "shell")
        else:
            timeline.say(key, ts, "notice", plain(text), key)

    def _usage(self, line: Line, usage: Usage, key: str, ts: str | None) -> None:
        model, effort, kind = self._state.request
        response = Response(
            self.timeline.thread_id,
            key,
            ts,
            model or line.model,
            copy_key=key,
            input_tokens=usage.input_other + usage.input_cache_read + usage.input_cache_creation,
            cached_input_tokens=usage.input_cache_read,
            cache_write_input_tokens=usage.input_cache_creation,
            output_tokens=usage.output,
            reasoning_effort=effort,
        )
        if line.usage_scope == "session":
            self.timeline.add_side_request(response, "compact" if kind == "compaction" else "other")
        else:
            self.timeline.add_response(response)
            self.timeline.advance(ts)
            for item in self._unbilled or ():
                attribute(item, response)
            self._unbilled = None

    def _step(self, step: Step, key: str, ts: str | None) -> None:
        timeline, text = self.timeline, step.part.text or step.part.think
        item: Message | ToolCall | None = None
        if step.type == "content.part" and text.strip():
            item = timeline.say(key, ts, "message" if step.part.text else "reasoning", text, key)
        elif step.type == "tool.call":
            item = self._tools.start(step.tool_call_id or key, ts, step.name, step.args, key)
            exchanges.say(timeline, item, ts, "plan", first_text(step.display, "plan"))
        elif step.type == "tool.result" and (call := timeline.open_calls.get(step.tool_call_id)):
            if not call.spawned_thread_id and (agent := tools.agent_named_by(call, step.result)):
                call.spawned_thread_id = thread_of(self._session_id, agent)
            tools.finish(self._tools, timeline, call, step.result, ts)
        elif step.type == "step.begin":
            self._unbilled = []
            timeline.advance(None, "running")
        elif step.type == "step.end":
            self._end_step(step, ts)
        elif step.type not in ("content.part", "tool.result"):
            self._reading.unknown(f"context.append_loop_event/{step.type}")
        if item and self._unbilled is not None:
            self._unbilled.append(item)
        elif item and timeline.response:
            attribute(item, timeline.response)

    def _end_step(self, step: Step, ts: str | None) -> None:
        if (turn := self.timeline.turn) and turn.first_token_ms is None:
            turn.first_token_ms = step.llm_first_token_latency_ms
        if step.finish_reason == "end_turn":
            self._awaits_end = self._unbilled is None
            self.timeline.advance(ts, "completed")

    def _interrupt(self, key: str, ts: str | None) -> None:
        if not self.timeline.turn or self.timeline.turn.status != "interrupted":
            self.timeline.event(key, ts, "interrupt", key)
        self.timeline.advance(ts, "interrupted")

    def _end(self, line: Line, key: str, ts: str | None) -> None:
        self._awaits_end = False
        if line.reason == "completed":
            self.timeline.advance(ts, "completed")
        elif line.reason == "cancelled":
            self._interrupt(key, ts)
        else:
            self.timeline.fail(
                key, ts, first_text(line.error, "message"), first_text(line.error, "code") or line.reason
            )

    def _undo(self, count: int, key: str, ts: str | None) -> None:
        standing, turn = self._state.standing, self.timeline.turn
        if count and standing and turn:
            event = self.timeline.event(key, ts, "undo", key)
            event.cause, event.from_position, event.to_position = "undo", standing[-count:][0], turn.position
            del standing[-count:]
