"""One Pi session. Its file is a tree, every branch of which was billed.

The first format has no ids, and opening such a file invents them. So a line is known by its times and its content.
"""

import re

from msgspec import Struct, field

from ...reader_api import (
    Action,
    Branches,
    CallStatus,
    Claim,
    Lines,
    Message,
    Reading,
    Response,
    Sighting,
    Timeline,
    Toolbox,
    ToolCall,
    TurnStatus,
    as_served,
    attribute,
    digest,
    first_text,
    images,
    plain,
    times,
)
from . import id_in
from .records import Line, Said, Usage, blocks_of, text_of

_LINES = Lines(Line, lambda value: "type" in value and "timestamp" in value)
_TOOLS: dict[Action, str] = {
    "read": "read",
    "edit": "edit write",
    "run": "bash powershell",
    "search": "grep find ls",
}
_NO_ROW = {
    "label": "a bookmark",
    "custom": "an extension's state",
    "context_edit": "a change of later context",
}
_ENDINGS: dict[str | None, TurnStatus] = {
    "stop": "completed",
    "length": "completed",
    "error": "failed",
    "aborted": "interrupted",
}
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})\s*\Z")
_ABORTED = re.compile(r"(?:Command|Operation) aborted\s*\Z|^Skipped due to queued user message")
# What was typed during a turn is handed over as soon as a call returns.
_HANDED_OVER_MS = 2000
# Local servers give ids such as `chatcmpl-42`, which recur.
_SHORTEST_UNIQUE_ID = 16


class _State(Struct):
    timeline: Timeline
    branches: Branches = field(default_factory=Branches)
    model: str | None = None
    effort: str | None = None


def read(reading: Reading) -> None:
    session = _Session(reading)
    _LINES.read(reading, session.take)
    session.timeline.flush(reading)


class _Session:
    def __init__(self, reading: Reading) -> None:
        name = reading.unit.path or reading.path.name
        self._reading, self._name = reading, id_in(name) or name.removesuffix(".jsonl")
        self._open(reading.resumed(_State) or _State(Timeline(Sighting(self._name))))

    def _open(self, state: _State) -> None:
        self._state, self.timeline, self._tools = state, state.timeline, Toolbox(state.timeline, _TOOLS)

    def take(self, line: Line) -> None:
        ts, said = times.normalised(line.timestamp), line.message or Said()
        if line.type == "session":
            self._header(line, ts)
            return
        state, timeline = self._state, self.timeline
        timeline.checkpoint(self._reading, state, is_prompt=said.role == "user")
        key = digest(
            ts, line.type, said.timestamp, said.usage, said.tool_call_id, text_of(said.content)[:200]
        )
        if line.id:
            state.branches.go_on_from(timeline, line.parent_id, ts, key)
        if line.type == "message":
            self._message(said, key, ts)
        else:
            self._other(line, key, ts)
        state.branches.note(timeline, line.id)
        timeline.sighting.seen_at(ts)

    def _header(self, line: Line, ts: str | None) -> None:
        if self.timeline.sighting.holds:
            return
        self._open(_State(Timeline(Sighting(line.id or self._name, cwd=line.cwd, opened_at=ts))))
        self._state.model = as_served(line.provider, line.model_id)
        if parent := id_in(line.parent_session or line.branched_from or ""):
            self.timeline.rows.append(Claim(self.timeline.thread_id, parent, "fork", "parentSession"))

    def _other(self, line: Line, key: str, ts: str | None) -> None:
        state, timeline = self._state, self.timeline
        if line.type == "model_change":
            state.model = as_served(line.provider, line.model_id)
        elif line.type == "thinking_level_change":
            state.effort = line.thinking_level
        elif line.type == "session_info":
            timeline.sighting.title, timeline.sighting.title_source = line.name, "custom"
        elif line.type == "custom_message":
            timeline.say(key, ts, "context", plain(text_of(line.content)), key)
        elif line.type in ("compaction", "branch_summary", "usage"):
            if line.summary:
                timeline.say(
                    key, ts, "compaction" if line.type == "compaction" else "context", line.summary, key
                )
            if line.type == "compaction":
                timeline.event(key, ts, "compaction", key).tokens_before = line.tokens_before
            model = as_served(line.provider, line.model) or state.model
            if response := self._response(key, ts, model, line.usage):
                timeline.add_side_request(response, "compact" if line.summary else "other")
        elif reason := _NO_ROW.get(line.type):
            self._reading.passed_over(line.type, reason)
        else:
            self._reading.unknown(line.type)

    def _message(self, said: Said, key: str, ts: str | None) -> None:
        timeline = self.timeline
        if said.role == "user":
            turn, since_ms = (
                timeline.turn,
                times.ms_between(timeline.turn.ended_at if timeline.turn else None, ts),
            )
            is_queued = (
                turn and turn.status == "running" and since_ms is not None and since_ms < _HANDED_OVER_MS
            )
            if not is_queued:
                timeline.next_turn(key, ts, "person", key)
            prompt = timeline.say(
                key, ts, "prompt", text_of(said.content), key, "queued" if is_queued else None
            )
            _count_images(prompt, said)
        elif said.role == "assistant":
            self._reply(said, key, ts)
        elif said.role == "toolResult":
            self._result(said, ts)
        elif said.role == "bashExecution":
            timeline.next_turn(key, ts, "shell", key)
            timeline.say(key, ts, "prompt", f"! {said.command}", key, "shell")
            timeline.say(
                f"{key}:output", ts, "notice", plain(f"$ {said.command}\n{said.output}"), f"{key}:output"
            )
            timeline.advance(ts, "completed")
        elif said.role in ("custom", "hookMessage"):
            timeline.say(key, ts, "context", plain(text_of(said.content)), key)
        elif said.role == "system":
            self._reading.passed_over("message/system", "the system prompt")
        else:
            self._reading.unknown(f"message/{said.role}")

    def _response(self, key: str, ts: str | None, model: str | None, usage: Usage | None) -> Response | None:
        """A rejected request has zeros."""
        if not usage or not (tokens := usage.input + usage.cache_read + usage.cache_write) + usage.output:
            return None
        return Response(
            self.timeline.thread_id,
            key,
            ts,
            model,
            copy_key=key,
            input_tokens=tokens,
            cached_input_tokens=usage.cache_read,
            cache_write_input_tokens=usage.cache_write,
            cache_write_1h_input_tokens=usage.cache_write1h,
            output_tokens=usage.output,
            reasoning_output_tokens=usage.reasoning,
        )

    def _reply(self, said: Said, key: str, ts: str | None) -> None:
        state, timeline = self._state, self.timeline
        if not timeline.turn:
            timeline.next_turn(key, ts, "system", key)
        state.model = as_served(said.provider, said.model) or state.model
        if response := self._response(key, ts, state.model, said.usage):
            response.reasoning_effort = said.thinking_level or state.effort
            if said.response_id and len(said.response_id) >= _SHORTEST_UNIQUE_ID:
                response.response_id = said.response_id
                response.copy_key = digest(said.response_id, response.input_tokens, response.output_tokens)
            timeline.add_response(response)
        status = _ENDINGS.get(said.stop_reason, "running")
        for number, block in enumerate(blocks_of(said.content)):
            name = f"{key}:{number}"
            item: Message | ToolCall
            if block.type == "toolCall":
                item = self._tools.start(block.id or name, ts, block.name, block.arguments, name)
                if status in ("failed", "interrupted"):
                    timeline.finish(item, None, "aborted", None)
            elif (text := block.text or block.thinking).strip():
                item = timeline.say(name, ts, "message" if block.text else "reasoning", text, name)
            else:
                continue
            if response:
                attribute(item, response)
        if status == "failed":
            timeline.fail(key, ts, said.error_message)
        elif status == "interrupted":
            timeline.event(key, ts, "interrupt", key)
        timeline.advance(ts, status)

    def _result(self, said: Said, ts: str | None) -> None:
        if not (call := self.timeline.open_calls.get(said.tool_call_id)):
            self._reading.passed_over("message/toolResult", "the result of a call that is not in the file")
            return
        output, call.reported_duration_ms = text_of(said.content), said.duration_ms
        is_aborted = said.is_error and _ABORTED.search(output[-200:])
        if call.command and (not said.is_error or (code := _EXIT_CODE.search(output[-200:]))):
            call.exit_code = int(code[1]) if said.is_error and code else 0
        _count_images(call, said)
        status: CallStatus = "aborted" if is_aborted else "failed" if said.is_error else "ok"
        self._tools.finish(call, ts, status, output, first_text(said.details, "patch"))


def _count_images(item: Message | ToolCall, said: Said) -> None:
    images.count(item, (block.data for block in blocks_of(said.content) if block.type == "image"))
