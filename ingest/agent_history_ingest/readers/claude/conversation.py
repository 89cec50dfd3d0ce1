"""One thread's chain of lines, turned into turns, responses and items."""

import re
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from ...reader_api import (
    Anchor,
    Message,
    Reading,
    Response,
    StartedBy,
    Timeline,
    ToolCall,
    attribute,
    first_text,
    images,
    lenient,
)
from . import billing, exchanges, prompts, tools
from .queue import Queue
from .records import ApiMessage, Block, Line, ToolResult

_MOST_REMEMBERED_PROMPTS = 64
_ONLY_A_COMMAND = re.compile(r"/[\w:-]+")


class Conversation(Struct, dict=True):
    timeline: Timeline
    in_subagent: bool
    awaits_fork_brief: bool = False
    prompt_parents: dict[str, int] = {}
    """The position of each recent prompt, by the line it followed: a second one there is a rewind."""
    edit_arguments: dict[str, Any] = {}
    queue: Queue = field(default_factory=Queue)
    has_stopped: bool = False
    """Whether the last response has said why it stopped."""

    def __post_init__(self) -> None:
        self.responses: dict[str, Response] = {}

    def forget(self) -> None:
        """Drop what a checkpoint does not keep."""
        self.responses.clear()
        still_open = self.timeline.open_calls
        self.edit_arguments = {key: value for key, value in self.edit_arguments.items() if key in still_open}

    def start_turn(self, line: Line, key: str, ts: str | None, started_by: StartedBy, position: int) -> None:
        timeline, parents = self.timeline, self.prompt_parents
        current = timeline.turn
        if started_by == "person" and line.parent_uuid:
            if (
                (rewound := parents.pop(line.parent_uuid, None)) is not None
                and current
                and current.copy_key != key
            ):
                event = timeline.event(f"{key}:undo", ts, "undo", key)
                event.cause, event.from_position, event.to_position = "rewind", rewound, current.position
            parents[line.parent_uuid] = position
            if len(parents) > _MOST_REMEMBERED_PROMPTS:
                del parents[next(iter(parents))]
        turn = timeline.start_turn(key, ts, started_by, position, line.uuid)
        if started_by == "shell":
            turn.status = "completed"

    def user_text(
        self, line: Line, key: str, ts: str | None, said: prompts.UserText, shown: list[int | None]
    ) -> None:
        timeline = self.timeline
        if said.injected:
            timeline.say(f"{key}:context", ts, "context", said.injected, line.uuid)
        if said.interrupts:
            timeline.event(key, ts, "interrupt", line.uuid)
            timeline.advance(ts, "interrupted")
        elif said.text or shown:
            message = timeline.say(key, ts, said.kind, said.text, line.uuid, said.form)
            message.image_count, message.image_tokens = images.total(shown)

    def take_queued(self, ts: str | None) -> None:
        """Call it when the conversation goes on, since an attachment would have come by then."""
        for typed in self.queue.taken:
            said = prompts.classify(Line(), typed.text, False, self.in_subagent)
            if said.kind != "context":
                self.user_text(Line(), typed.key, ts, _queued(said), [])
        self.queue.taken = []

    def tool_results(
        self, line: Line, key: str, ts: str | None, blocks: list[Block], reading: Reading
    ) -> None:
        timeline = self.timeline
        for number, block in enumerate(blocks):
            if block.type == "tool_result":
                self._tool_result(line, f"{key}:{number}", ts, block, reading)
        if not self.awaits_fork_brief:
            timeline.advance(ts, "running")

    def _tool_result(self, line: Line, key: str, ts: str | None, block: Block, reading: Reading) -> None:
        timeline, call_id = self.timeline, block.tool_use_id or ""
        if call := timeline.open_calls.get(call_id):
            tools.finish(
                timeline, call, self.edit_arguments.pop(call_id, None), block, line, ts, reading.side_file
            )
            self._after_call(call, line, key, ts)
        elif text := prompts.text_and_images(block.content)[0]:
            # Its call was on a damaged line, or before the point that a fork copied from.
            timeline.say(key, ts, "notice", text, line.uuid)

    def _after_call(self, call: ToolCall, line: Line, key: str, ts: str | None) -> None:
        timeline, detail = (
            self.timeline,
            line.tool_use_result if isinstance(line.tool_use_result, ToolResult) else None,
        )
        if said := exchanges.reply(call, detail):
            timeline.say(f"{key}:reply", ts, "prompt", said[1], line.uuid, said[0])
        if searches := tools.web_searches(call, detail):
            asking = self.responses.get(call.response_id or "") or timeline.response
            if asking and asking.response_id == call.response_id:
                asking.web_searches = (asking.web_searches or 0) + searches

    def assistant(self, line: Line, key: str, ts: str | None, shape_id: str | None, reading: Reading) -> None:
        timeline, message = self.timeline, line.message or ApiMessage()
        content = message.content
        blocks = content if isinstance(content, list) else [Block("text", content)]
        if message.model == "<synthetic>" or line.is_api_error_message:
            self._synthetic(line, key, ts, prompts.text_and_images(blocks)[0])
            return
        if known := billing.identity(line, message, key, timeline, self.has_stopped):
            response_id = copy_key = known
        else:
            response_id, copy_key = f"{timeline.thread_id}:{key}", line.uuid or ""
        if timeline.turn is None:
            # Only a copy starts with an answer, so the turn is whoever's the answer is.
            timeline.start_turn(key, ts, "system", reading.coverage.lines, copy_key or None)
        response = self._response(line, message, response_id, copy_key or None, ts, shape_id)
        self.has_stopped = message.stop_reason is not None
        timeline.rows += billing.beside(response, message)
        for number, block in enumerate(blocks):
            block_key = f"{key}:{number}" if number else key
            proposed = exchanges.proposal(block.name, block.input) if block.name else None
            shown = proposed and timeline.say(
                f"{block_key}:said", ts, "message", proposed[1], None, proposed[0]
            )
            for item in filter(None, [shown, self._item(line, block, block_key, ts, reading)]):
                item.copy_key = response.copy_key
                attribute(item, response)
        answered = response.action == "talk" and message.stop_reason != "tool_use"
        timeline.advance(ts, "completed" if answered and blocks and blocks[-1].type == "text" else "running")
        if line.uuid and line.entrypoint and message.stop_reason == "end_turn":
            timeline.rows.append(Anchor(line.uuid, timeline.thread_id, reading.coverage.lines))

    def _response(
        self,
        line: Line,
        message: ApiMessage,
        response_id: str,
        copy_key: str | None,
        ts: str | None,
        shape_id: str | None,
    ) -> Response:
        response = self.timeline.response
        if response is None or response.response_id != response_id:
            response = self.responses.get(response_id)
        if response is None:
            response = Response(self.timeline.thread_id, response_id, ts, message.model, "record", copy_key)
            response.reasoning_effort, response.shape_id, response.git_branch = (
                line.effort,
                shape_id,
                line.git_branch,
            )
            self.responses[response_id] = self.timeline.add_response(response)
        # Early lines of a response can hold a placeholder for its output.
        if (usage := message.usage) and (usage.output_tokens or 0) >= (response.output_tokens or 0):
            usage.apply_to(response)
        return response

    def _item(
        self, line: Line, block: Block, key: str, ts: str | None, reading: Reading
    ) -> Message | ToolCall | None:
        timeline = self.timeline
        if block.type == "text":
            return timeline.say(key, ts, "message", block.text) if block.text else None
        if block.type == "thinking":
            return timeline.say(key, ts, "reasoning", block.thinking) if block.thinking else None
        if block.type.endswith("tool_use"):
            try:
                call = tools.start(timeline, block, block.id or key, ts)
            except lenient.TooDeepError as error:
                reading.bad_line(str(error))
                return None
            call.skill = call.skill or line.attribution_skill
            if call.action == "edit":
                self.edit_arguments[block.id or key] = block.input
            return call
        if block.type == "fallback":
            return timeline.say(
                key, ts, "notice", f"Fell back to {first_text(block.to, 'model') or 'another model'}."
            )
        if block.type.endswith("tool_result"):
            self._tool_result(line, key, ts, block, reading)
        elif block.type != "redacted_thinking":
            reading.unknown(f"assistant/{block.type}")
        return None

    def _synthetic(self, line: Line, key: str, ts: str | None, text: str) -> None:
        timeline = self.timeline
        if line.is_api_error_message:
            event = timeline.event(key, ts, "api_error", line.uuid)
            event.cause = str(line.api_error_status or "") or (
                line.error if isinstance(line.error, str) else None
            )
            event.message = text
            timeline.advance(ts, "failed")
            if timeline.turn:
                timeline.turn.error = text
        elif text:
            timeline.say(key, ts, "notice", text, line.uuid)

    def attachment(self, line: Line, key: str, ts: str | None, position: int) -> None:
        attachment = line.attachment
        if attachment is None:
            return
        if attachment.type == "queued_command":
            text, shown = prompts.text_and_images(attachment.prompt)
            self.queue.note_attached(text)
            sender = replace(
                line, origin=attachment.origin or line.origin, is_meta=attachment.is_meta or line.is_meta
            )
            said = prompts.classify(sender, text, bool(shown), self.in_subagent)
            if attachment.command_mode not in (None, "prompt"):
                said = prompts.UserText("notice", text)
            if said.starts and self.timeline.turn is None:
                self.start_turn(line, key, ts, said.starts, position)
            else:
                said = _queued(said)
            self.user_text(line, key, ts, said, shown)
            return
        if attachment.type.startswith("hook_") and "error" in attachment.type:
            reasons = (
                first_text(attachment.blocking_error, "blockingError"),
                attachment.stderr,
                attachment.content,
            )
            if text := "\n".join(each for each in reasons if each and isinstance(each, str)):
                self.timeline.say(key, ts, "notice", text, line.uuid, "hook")
                return
        contents = [part.content for part in line.rendered] if line.rendered else [attachment.content]
        if text := "\n".join(content for content in contents if isinstance(content, str)):
            self.timeline.say(key, ts, "context", text, line.uuid)

    def system(self, line: Line, key: str, ts: str | None) -> None:
        timeline = self.timeline
        if line.subtype == "compact_boundary":
            event = timeline.event(key, ts, "compaction", line.uuid)
            if facts := line.compact_metadata:
                event.cause, event.tokens_before, event.tokens_after = (
                    facts.trigger,
                    facts.pre_tokens,
                    facts.post_tokens,
                )
        elif line.subtype == "api_error":
            event = timeline.event(key, ts, "api_error", line.uuid)
            error = line.error if isinstance(line.error, dict) else {}
            event.cause = str(error.get("status") or "")[:20] or None
            event.message = str(error.get("formatted") or error.get("message") or "") or None
        elif line.hook_errors:
            timeline.say(key, ts, "notice", "\n".join(map(str, line.hook_errors)), line.uuid, "hook")
        elif isinstance(line.content, str) and line.content.startswith("<command-name>"):
            self.user_text(line, key, ts, prompts.classify(line, line.content, False, self.in_subagent), [])
        elif isinstance(line.content, str) and (text := prompts.command_output(line.content)):
            timeline.say(key, ts, "notice" if line.subtype else "context", text, line.uuid)


def _queued(said: prompts.UserText) -> prompts.UserText:
    if said.kind == "prompt" and said.form is None:
        return said._replace(form="command" if _ONLY_A_COMMAND.fullmatch(said.text) else "queued")
    return said
