"""One session's rows: plain prompts, and the frames of the Claude Agent SDK for every kind of agent."""

from typing import Any

from msgspec import Struct

from ...reader_api import (
    Reading,
    Record,
    Response,
    Sighting,
    Timeline,
    ToolCall,
    Visit,
    attribute,
    diffs,
    exchanges,
    first_text,
    images,
    input_text,
    lenient,
    object_in,
    times,
)
from ..claude import exchanges as claude_exchanges
from ..claude import tools
from ..claude.prompts import text_and_images
from ..claude.records import ApiMessage, Block, Line, ToolResult, Usage

_BOOKKEEPING = frozenset(
    ["stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status"]
)
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_MOST_HELD_ROWS = 2000


class _Frame(Struct):
    type: str = ""
    subtype: str | None = None
    message: ApiMessage | None = None
    parent_tool_use_id: str | None = None
    usage: Usage | None = None
    is_error: bool | None = None
    content: Any = None
    result: Any = None
    tool_use_result: ToolResult | str | None = None

    @property
    def blocks(self) -> list[Block]:
        content = self.message.content if self.message else None
        return [Block("text", content)] if isinstance(content, str) else content or []


class Chat:
    def __init__(self, reading: Reading, sighting: Sighting, model: str | None, visit: Visit) -> None:
        self._reading, self._timeline, self._model, self._visit = reading, Timeline(sighting), model, visit
        self._turn_key: str | None = None
        self._response: Response | None = None
        self._arguments: dict[str, Any] = {}
        self._calls: set[str] = set()
        self.is_answered = False

    def flush(self) -> None:
        sighting = self._timeline.sighting
        sighting.holds, self._visit.last_at = self._timeline.items > 0, sighting.last_at
        self._reading.emit(self._timeline.take_rows() if sighting.holds else [sighting])

    def take(self, row: Record) -> None:
        sighting, value = self._timeline.sighting, object_in(row["content"])
        ts = times.normalised(row["sent_at"]) or times.normalised(row["created_at"])
        sighting.seen_at(ts)
        self._visit.lines += 1
        frame, native_id = lenient.coerce(value or {}, _Frame), row["id"] or f"row{row['rowid']}"
        is_result = frame.type == "user" and any(block.type == "tool_result" for block in frame.blocks)
        # A prompt may itself be JSON, so under the role `user` only a whole frame is taken for one.
        is_frame = frame.type in ("user", "assistant") and bool(frame.blocks)
        is_prompt_frame = frame.type == "user" and not is_result and not frame.parent_tool_use_id
        if row["role"] == "user" and (not is_frame or is_prompt_frame):
            text, estimates = text_and_images(frame.blocks) if is_frame else (row["content"], [])
            self._prompt(native_id, ts, row["turn_id"], text, estimates)
        elif value is None:
            self._plain(native_id, ts, row)
        elif frame.type == "assistant":
            self._reply(native_id, ts, frame, row["model"])
        elif frame.type == "user":
            self._results(ts, frame, value)
        elif frame.type in ("result", "error"):
            self._end(native_id, ts, frame, row["model"])
        elif frame.type == "system":
            if frame.subtype == "compact_boundary" and not frame.parent_tool_use_id:
                self._timeline.event(native_id, ts, "compaction")
            else:
                self._visit.passed_over(
                    f"system/{frame.subtype}", record=row["content"].encode("utf-8", "replace")
                )
        elif frame.type in _BOOKKEEPING:
            self._visit.passed_over(frame.type, "bookkeeping, or a copy of another frame")
        else:
            self._visit.unknown(frame.type)

    def _prompt(
        self, native_id: str, ts: str | None, key: str | None, text: str, estimates: list[int | None]
    ) -> None:
        timeline = self._timeline
        # A prompt typed while the agent works joins the running turn.
        is_queued = key is not None and key == self._turn_key
        if not is_queued:
            if len(timeline.rows) > _MOST_HELD_ROWS:
                self.flush()
            timeline.start_turn(native_id, ts, "person", timeline.turn.position + 1 if timeline.turn else 1)
            self._turn_key, self._response = key, None
        message = timeline.say(native_id, ts, "prompt", text, form="queued" if is_queued else None)
        message.image_count, message.image_tokens = images.total(estimates)

    def _plain(self, native_id: str, ts: str | None, row: Record) -> None:
        if row["content"].lstrip().startswith("{"):
            self._visit.problems.append(f"message {native_id} is not valid JSON")
        elif row["content"]:
            self._timeline.say(
                native_id, ts, "message" if row["role"] == "assistant" else "notice", row["content"]
            )

    def _open_response(self, native_id: str, ts: str | None, model: str | None) -> Response:
        """Usage comes once, at the end, for all of a turn's API calls."""
        timeline, self.is_answered = self._timeline, True
        if self._response is None:
            response_id = f"{timeline.thread_id}:{native_id}"
            response = Response(timeline.thread_id, response_id, ts, model or self._model, "turn")
            self._response = timeline.add_response(response)
        return self._response

    def _reply(self, native_id: str, ts: str | None, frame: _Frame, model: str | None) -> None:
        timeline, parent = self._timeline, frame.parent_tool_use_id
        named = frame.message.model if frame.message and frame.message.model != "<synthetic>" else None
        response = self._open_response(native_id, ts, None if parent else named or model)
        timeline.advance(ts)
        for index, block in enumerate(frame.blocks):
            item_id, text = f"{native_id}:{index}", block.text or block.thinking
            if block.type in _CALLS:
                self._call(block.id or item_id, ts, block, parent, response)
            elif block.type not in ("text", "thinking", "redacted_thinking"):
                self._visit.unknown(f"assistant/{block.type}")
            elif text and parent:
                # As a thread of its own, a sub-agent would be counted again beside the agent's own file of it.
                timeline.say(item_id, ts, "notice", f"Sub-agent: {text}")
            elif text:
                attribute(timeline.say(item_id, ts, "message" if block.text else "reasoning", text), response)

    def _call(
        self, native_id: str, ts: str | None, block: Block, parent: str | None, response: Response
    ) -> None:
        if native_id in self._calls:
            return
        call = tools.start(self._timeline, block, native_id, ts)
        if call.tool.endswith("spawn_agent"):
            call.action = "delegate"
        if parent in self._calls:
            call.enclosing_item_id = f"{call.thread_id}:{parent}"
        attribute(call, response)
        if not parent and (proposed := claude_exchanges.proposal(call.tool, block.input)):
            exchanges.say(self._timeline, call, ts, *proposed)
        self._calls.add(native_id)
        self._arguments[native_id] = block.input

    def _results(self, ts: str | None, frame: _Frame, value: dict[str, Any]) -> None:
        timeline = self._timeline
        timeline.advance(ts)
        for block in frame.blocks:
            if block.tool_use_id and (call := timeline.open_calls.get(block.tool_use_id)):
                arguments = self._arguments.pop(block.tool_use_id, None)
                if edit := _edit_object(value, block.tool_use_id):
                    self._finish_edit(call, ts, edit, block.is_error or edit.get("status") == "failed")
                else:
                    tools.finish(timeline, call, arguments, block, Line(), ts, lambda alias: None)
                    detail = frame.tool_use_result
                    if said := claude_exchanges.reply(
                        call, detail if isinstance(detail, ToolResult) else None
                    ):
                        exchanges.say(timeline, call, ts, *said)

    def _finish_edit(self, call: ToolCall, ts: str | None, edit: dict[str, Any], failed: bool) -> None:
        diff = first_text(edit, "diffString")
        self._timeline.finish(call, ts, "failed" if failed else "ok", input_text(edit))
        if diff and call.path and not failed:
            self._timeline.change_files(call, [diffs.Change(call.path, diff[max(diff.find("@@"), 0) :])])

    def _end(self, native_id: str, ts: str | None, frame: _Frame, model: str | None) -> None:
        timeline, problem = self._timeline, input_text(frame.content or frame.result) or frame.subtype or ""
        if frame.parent_tool_use_id:
            return
        if frame.usage:
            self._bill(self._open_response(native_id, ts, model), frame.usage)
        if frame.type == "result":
            self._response = None
        if frame.type == "result" and not frame.is_error:
            timeline.advance(ts, "completed")
        elif any(word in problem.lower() for word in ("abort", "interrupt", "cancel")):
            timeline.advance(ts, "interrupted")
            timeline.event(native_id, ts, "interrupt")
        elif timeline.turn and timeline.turn.status != "interrupted":
            timeline.advance(ts, "failed")
            timeline.turn.error = problem or None

    def _bill(self, response: Response, usage: Usage) -> None:
        usage.apply_to(response)
        response.wasted_output_tokens = None
        cached = (response.cached_input_tokens or 0) + (response.cache_write_input_tokens or 0)
        # OpenAI counts cached tokens as part of the input, and Anthropic apart from it.
        if self._timeline.sighting.runtime == "codex" and (usage.input_tokens or 0) >= cached:
            response.input_tokens = usage.input_tokens


def _edit_object(frame: dict[str, Any], call_id: str) -> dict[str, Any] | None:
    """A result that is an object, which Claude Code's own format does not have."""
    for block in frame["message"]["content"]:
        if isinstance(block, dict) and block.get("tool_use_id") == call_id:
            return content if isinstance(content := block.get("content"), dict) else None
    return None
