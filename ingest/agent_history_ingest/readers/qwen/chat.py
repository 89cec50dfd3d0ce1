"""One Qwen Code chat, a person's or a sub-agent's. A fork's copies keep their uuids, which are the copy keys."""

import re
from pathlib import PurePosixPath

from msgspec import Struct, field

from ...reader_api import (
    Branches,
    Claim,
    Lines,
    Message,
    Reading,
    Response,
    Sighting,
    Timeline,
    Toolbox,
    ToolCall,
    attribute,
    digest,
    images,
    plain,
    times,
)
from . import tools
from .records import Content, Line, Telemetry, Usage
from .subagents import meta_of

_LINES = Lines(Line, lambda value: "uuid" in value and "type" in value)
_BOOKKEEPING = frozenset(
    """at_command attribution_snapshot background_task_completed branch_checkpoint file_history_snapshot goal_state
    goal_turn_end omni_recall parent_session session_artifact_event session_artifact_snapshot session_model
    session_source session_sources_snapshot turn_result user_text_elements agent_bootstrap agent_launch_prompt
    agent_retry""".split()  # noqa: SIM905
)
# Older releases give the prompt of a run with -p an id of random hexadecimal digits.
_OF_THE_DIALOGUE = re.compile(r"########|\A[0-9a-f]+\Z")
_UPKEEP = "managed-"
_BEFORE_0_21 = re.compile(r"0\.(?:1?\d|20)\.")
_MID_TURN = "mid_turn_user_message"


class _State(Struct):
    timeline: Timeline
    is_subagent: bool
    model: str | None = None
    branches: Branches = field(default_factory=Branches)
    forked_from: str | None = None
    unanswered: Response | None = None
    """A request of the dialogue is logged just before its reply. One that no reply follows was still billed."""


def read(reading: Reading) -> None:
    chat = _Chat(reading)
    _LINES.read(reading, chat.take)
    chat.timeline.flush(reading)


def _opened(reading: Reading) -> _State:
    path = PurePosixPath(reading.unit.path)
    if path.parent.parent.name != "subagents":
        return _State(Timeline(Sighting(path.stem)), False)
    meta, timeline = meta_of(reading), Timeline(Sighting(path.stem.removeprefix("agent-")))
    timeline.rows.append(
        Claim(timeline.thread_id, meta.parent_agent_id or path.parent.name, "subagent", "folder")
    )
    return _State(timeline, True, meta.model)


def _text_of(content: Content) -> str:
    return "\n".join(part.text for part in content.parts if part.text)


class _Chat:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._state = reading, reading.resumed(_State) or _opened(reading)
        self.timeline = self._state.timeline
        self._tools = Toolbox(self.timeline, tools.TOOLS)

    def take(self, line: Line) -> None:
        state, timeline, ts = self._state, self.timeline, times.normalised(line.timestamp)
        timeline.checkpoint(self._reading, state, is_prompt=line.type == "user")
        self._describe(line, ts)
        key = line.uuid or digest(line.type, ts)
        if line.type == "user":
            self._user(line, key, ts)
        elif line.type == "assistant":
            self._reply(line, key, ts)
        elif line.type == "tool_result":
            for result in filter(None, (part.function_response for part in line.message.parts)):
                if call := timeline.open_calls.get(result.id):
                    tools.finish(self._tools, timeline, call, result, line.tool_call_result, ts)
        elif line.type == "system":
            self._system(line, key, ts)
        else:
            self._reading.unknown(line.type)
        state.branches.note(timeline, line.uuid)

    def _describe(self, line: Line, ts: str | None) -> None:
        state, sighting = self._state, self.timeline.sighting
        sighting.cwd, sighting.git_branch = sighting.cwd or line.cwd, line.git_branch or sighting.git_branch
        sighting.runtime_version, sighting.role = (
            line.version or sighting.runtime_version,
            sighting.role or line.agent_name,
        )
        sighting.seen_at(ts)
        if not line.forked_from:
            sighting.opened_at = sighting.opened_at or ts
        elif not state.forked_from and (parent := line.forked_from.session_id):
            state.forked_from = parent
            self.timeline.rows.append(Claim(sighting.thread_id, parent, "fork", "forkedFrom"))

    def _user(self, line: Line, key: str, ts: str | None) -> None:
        timeline, is_subagent = self.timeline, self._state.is_subagent
        # `message` has the files named with @ pasted in.
        text = line.system_payload.display_text or _text_of(line.message)
        # Older releases name no provenance.
        is_typed = line.provenance == "real_user" if line.provenance else line.subtype in ("", _MID_TURN)
        if line.subtype == _MID_TURN and timeline.turn:
            if is_typed:
                timeline.say(key, ts, "prompt", text, key, "queued")
            else:
                timeline.say(key, ts, "notice", plain(text), key)
            return
        self._bill_unanswered()
        if not is_typed and not is_subagent:
            timeline.next_turn(key, ts, "task" if line.subtype == "notification" else "system", key)
            timeline.say(key, ts, "notice", plain(text), key)
            return
        timeline.next_turn(key, ts, "parent" if is_subagent else "person", key)
        prompt = timeline.say(key, ts, "brief" if is_subagent else "prompt", text, key)
        attached = filter(None, (part.inline_data for part in line.message.parts))
        images.count(prompt, (each.data for each in attached if each.mime_type.startswith("image/")))

    def _response(self, key: str, ts: str | None, model: str | None, usage: Usage) -> Response:
        output = usage.output
        # Google's own API leaves the thoughts out of the output, which the total shows.
        if usage.thoughts and usage.total == (usage.input or 0) + (output or 0) + usage.thoughts:
            output = (output or 0) + usage.thoughts
        return Response(
            self.timeline.thread_id,
            key,
            ts,
            model,
            copy_key=key,
            input_tokens=usage.input,
            cached_input_tokens=usage.cached,
            output_tokens=output,
            reasoning_output_tokens=usage.thoughts,
        )

    def _reply(self, line: Line, key: str, ts: str | None) -> None:
        """A sub-agent's is split over lines, of which only the first has usage."""
        state, timeline = self._state, self.timeline
        turn = timeline.turn or timeline.next_turn(key, ts, "system", key)
        turn.context_window = line.context_window_size or turn.context_window
        if line.usage_metadata:
            timeline.add_response(self._response(key, ts, line.model or state.model, line.usage_metadata))
        elif state.unanswered:
            timeline.add_response(state.unanswered)
        state.unanswered = None
        for number, part in enumerate(line.message.parts):
            name = f"{key}:{number}"
            item: Message | ToolCall
            if call := part.function_call:
                item = self._tools.start(call.id or name, ts, call.name, call.args, name)
            elif part.text.strip():
                item = timeline.say(name, ts, "reasoning" if part.thought else "message", part.text, name)
            else:
                continue
            if timeline.response and timeline.response.turn_id == turn.turn_id:
                attribute(item, timeline.response)
        goes_on = all(part.thought for part in line.message.parts) or any(
            part.function_call for part in line.message.parts
        )
        timeline.advance(ts, "running" if goes_on else "completed")

    def _bill_unanswered(self) -> None:
        if response := self._state.unanswered:
            self.timeline.add_side_request(response, "other")
        self._state.unanswered = None

    def _system(self, line: Line, key: str, ts: str | None) -> None:
        timeline, payload = self.timeline, line.system_payload
        if payload.ui_event:
            self._telemetry(payload.ui_event, key, ts)
        elif line.subtype == "chat_compression":
            event, info = timeline.event(key, ts, "compaction", key), payload.info
            event.cause, event.tokens_before = info.trigger_reason, info.original_token_count
            event.tokens_after = info.new_token_count
            if payload.compressed_history:
                timeline.say(key, ts, "compaction", _text_of(payload.compressed_history[0]), key)
        elif line.subtype == "rewind":
            self._state.branches.go_on_from(timeline, line.parent_uuid, ts, key)
        elif line.subtype == "custom_title":
            timeline.sighting.title = payload.custom_title
            timeline.sighting.title_source = "generated" if payload.title_source == "auto" else "custom"
        elif line.subtype == "slash_command" and payload.phase == "invocation" and payload.raw_command:
            timeline.say(key, ts, "prompt", payload.raw_command, key, "command")
        elif line.subtype in _BOOKKEEPING or line.subtype == "slash_command":
            self._reading.passed_over(f"system/{line.subtype}", "the CLI's own state")
        else:
            self._reading.unknown(f"system/{line.subtype}")

    def _is_in_a_subagents_chat(self, event: Telemetry) -> bool:
        """Upkeep has no chat. Before 0.21 a sub-agent's chat has no usage, if it has a chat at all."""
        name = event.subagent_id or event.subagent_name
        if not name or name.startswith(_UPKEEP):
            return False
        return not _BEFORE_0_21.match(self.timeline.sighting.runtime_version or "")

    def _telemetry(self, event: Telemetry, key: str, ts: str | None) -> None:
        timeline = self.timeline
        is_dialogue = _OF_THE_DIALOGUE.search(event.prompt_id) and not event.subagent_id
        if event.name.endswith("api_error") and is_dialogue:
            timeline.fail(key, ts, event.error_message, str(event.status_code or "") or None)
        elif not event.name.endswith("api_response") or self._is_in_a_subagents_chat(event):
            self._reading.passed_over("system/ui_telemetry", "a copy of a call, or of a sub-agent's usage")
        elif is_dialogue:
            if (earlier := self._state.unanswered) and earlier.response_id != key:
                self._bill_unanswered()
            self._state.unanswered = self._response(key, ts, event.model, event.usage)
            if timeline.turn and timeline.turn.first_token_ms is None:
                timeline.turn.first_token_ms = event.ttft_ms
        else:
            action = "compact" if event.prompt_id.startswith("compress") else "other"
            timeline.add_side_request(self._response(key, ts, event.model, event.usage), action)
