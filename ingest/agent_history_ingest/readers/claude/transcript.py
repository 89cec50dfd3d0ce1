"""A transcript file: which thread each line belongs to, and what the file says about its lineage."""

import json
import re
from pathlib import PurePosixPath

from msgspec import Struct

from ...reader_api import (
    UUID,
    Anchor,
    Certainty,
    Claim,
    Reading,
    RequestShape,
    Row,
    Sighting,
    Timeline,
    ToolCall,
    first_text,
    git_refs,
    lenient,
    times,
)
from . import prompts
from .conversation import Conversation
from .left_out import why_no_row
from .records import BOOKKEEPING_TYPES, CHAIN_TYPES, LINES, Line, Shape, agent_thread_id

_UUID = re.compile(UUID)
_LONGEST_SEGMENT_BYTES = 4 * 1024**2
_MOST_REMEMBERED = 32
_CERTAINTIES: dict[str, Certainty] = {
    "requestSessionId": "traced",
    "forkedFrom": "ancestor",
    "session_id": "hint",
    "sessionId": "hint",
}


class _State(Struct):
    main: Conversation | None = None
    sidechains: dict[str, Conversation] = {}
    """Sub-agents that early builds wrote into the session's own file, and those that its progress lines tell of."""
    sidechain_tips: dict[str, str] = {}
    shapes: dict[str, str] = {}
    """The shape of each recent request, by request id."""


def read(reading: Reading) -> None:
    transcript = _Transcript(reading)
    LINES.read(reading, transcript.take)
    transcript.emit()


def _remember(recent: dict[str, str], key: str, value: str) -> None:
    recent[key] = value
    if len(recent) > _MOST_REMEMBERED:
        del recent[next(iter(recent))]


class _Transcript:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.state = reading.resumed(_State) or _State()
        self.path = PurePosixPath(reading.unit.path or reading.path.name)
        self.segment_start = reading.offset
        self.rows: list[Row] = []

    def emit(self) -> None:
        state = self.state
        for conversation in filter(None, [state.main, *state.sidechains.values()]):
            self.reading.emit(conversation.timeline.take_rows())
            conversation.forget()
        self.reading.emit(self.rows)
        self.rows = []

    def checkpoint(self) -> None:
        self.emit()
        sidechains = self.state.sidechains
        while len(sidechains) > _MOST_REMEMBERED:
            del sidechains[next(iter(sidechains))]
        self.segment_start = self.reading.offset
        self.reading.checkpoint(self.state)

    def take(self, line: Line) -> None:
        ts = times.normalised(line.timestamp)
        coverage = self.reading.coverage
        if line.type in CHAIN_TYPES:
            self.chain_line(line, ts or coverage.last_at)
        elif line.type == "summary":
            if line.leaf_uuid and line.summary:
                self.rows.append(Sighting(line.leaf_uuid, title=line.summary, title_source="summary"))
        else:
            self.session_line(line, ts)
        if ts and ts > (coverage.last_at or ""):
            coverage.last_at = ts

    def main(self, line: Line) -> Conversation:
        if self.state.main is None:
            stem = self.path.stem
            if stem.startswith("agent-") or (line.agent_id and not _UUID.fullmatch(stem)):
                folders = self.path.parts
                above = folders[folders.index("subagents") - 1] if "subagents" in folders[1:] else None
                # /branch copies these files into another session's folder, so the lines know best.
                session = line.session_id or line.parent_session_id or above
                self.state.main = self.subagent(line.agent_id or stem.removeprefix("agent-"), session)
            else:
                thread_id = stem if _UUID.fullmatch(stem) else line.session_id or stem
                self.state.main = Conversation(Timeline(Sighting(thread_id)), in_subagent=False)
        return self.state.main

    def subagent(self, agent_id: str, session: str | None) -> Conversation:
        thread_id = agent_thread_id(agent_id, session)
        if session:
            self.rows.append(Claim(thread_id, session, "subagent", "sessionId"))
        return Conversation(Timeline(Sighting(thread_id)), in_subagent=True)

    def conversation(self, line: Line, key: str) -> Conversation:
        main, state = self.main(line), self.state
        if main.in_subagent or not line.is_sidechain:
            return main
        agent_id = line.agent_id or state.sidechain_tips.get(line.parent_uuid or "") or key[:15]
        _remember(state.sidechain_tips, key, agent_id)
        if agent_id not in state.sidechains:
            state.sidechains[agent_id] = self.subagent(agent_id, main.timeline.thread_id)
        return state.sidechains[agent_id]

    def chain_line(self, line: Line, ts: str | None) -> None:
        reading = self.reading
        position = reading.coverage.lines
        key = line.uuid or f"line{position}"
        if reading.offset - self.segment_start > _LONGEST_SEGMENT_BYTES:
            self.checkpoint()
        conversation = self.conversation(line, key)
        if line.data and line.data.type == "agent_progress":
            self.progress(conversation, line, ts)
        self.tell(conversation, line, key, ts)

    def progress(self, parent: Conversation, line: Line, ts: str | None) -> None:
        """A sub-agent's line, at second hand: the only record of its work if its own file is missing."""
        told, agent_id = line.data and line.data.message, line.data and line.data.agent_id
        if not (isinstance(told, Line) and agent_id):
            return
        sidechains = self.state.sidechains
        if agent_id not in sidechains:
            session = line.session_id or parent.timeline.thread_id
            sighting = sidechains.setdefault(agent_id, self.subagent(agent_id, session)).timeline.sighting
            sighting.stand_in = 1
            if call := parent.timeline.open_calls.get(line.parent_tool_use_id or ""):
                call.spawned_thread_id = sighting.thread_id
                sighting.title, sighting.title_source = call.text, "generated"
                sighting.role = first_text(lenient.embedded(call.input or ""), "subagent_type")
        if sidechains[agent_id].timeline.sighting.stand_in:
            told.cwd, told.git_branch, told.version, told.session_id = (
                line.cwd,
                line.git_branch,
                line.version,
                line.session_id,
            )
            key = told.uuid or line.uuid or f"line{self.reading.coverage.lines}"
            self.tell(sidechains[agent_id], told, key, times.normalised(told.timestamp) or ts)

    def close_told_of(self, calls: list[ToolCall], ts: str | None) -> None:
        """Progress lines leave out a sub-agent's answer, which is the result of the call that started it."""
        ended = {
            call.spawned_thread_id: call
            for call in calls
            if call.spawned_thread_id and call.status != "running"
        }
        for conversation in self.state.sidechains.values() if ended else ():
            timeline = conversation.timeline
            if timeline.sighting.stand_in and (call := ended.get(timeline.thread_id)):
                if call.status == "ok" and call.output:
                    timeline.say(timeline.next_id("answer"), ts, "message", call.output)
                timeline.advance(ts, "completed" if call.status == "ok" else "interrupted")

    def tell(self, conversation: Conversation, line: Line, key: str, ts: str | None) -> None:
        reading, timeline = self.reading, conversation.timeline
        before = timeline.taken, timeline.items, timeline.response and timeline.response.output_tokens
        if line.type == "assistant":
            conversation.take_queued(ts)
            conversation.assistant(line, key, ts, self.state.shapes.get(line.request_ref or ""), reading)
        elif line.type == "user":
            self.user_line(conversation, line, key, ts)
        elif line.type == "attachment":
            conversation.attachment(line, key, ts, reading.coverage.lines)
        elif line.type == "system":
            conversation.system(line, key, ts)
        if before == (timeline.taken, timeline.items, timeline.response and timeline.response.output_tokens):
            reading.passed_over(*why_no_row(line))
        self.note_thread(conversation, line, ts)

    def user_line(self, conversation: Conversation, line: Line, key: str, ts: str | None) -> None:
        content = line.message.content if line.message else None
        is_result = isinstance(content, list) and any(block.type == "tool_result" for block in content)
        if is_result and isinstance(content, list):
            waiting = list(conversation.timeline.open_calls.values()) if self.state.sidechains else []
            conversation.tool_results(line, key, ts, content, self.reading)
            self.close_told_of(waiting, ts)
            if len(content) == 1 and not conversation.awaits_fork_brief:
                return
        text, shown = prompts.text_and_images(content)
        said = prompts.classify(line, text, bool(shown), conversation.in_subagent)
        if is_result and conversation.awaits_fork_brief:
            # A forked sub-agent's task rides on a made-up result of the call that launched it.
            said = said._replace(
                kind="brief", text=said.text.removeprefix("Your directive: "), starts="parent"
            )
            conversation.awaits_fork_brief = False
            if turn := conversation.timeline.turn:
                turn.status = "completed"
        elif is_result:
            is_typed = said.kind == "prompt" and said.text
            said = said._replace(
                kind="prompt" if is_typed else "context", starts=None, form="approval" if is_typed else None
            )
        else:
            conversation.queue.note_delivered(text)
            conversation.take_queued(ts)
        if said.starts:
            if not is_result and conversation is self.state.main:
                self.checkpoint()
            conversation.start_turn(line, key, ts, said.starts, self.reading.coverage.lines)
        conversation.user_text(line, key, ts, said, shown)

    def note_thread(self, conversation: Conversation, line: Line, ts: str | None) -> None:
        sighting = conversation.timeline.sighting
        thread_id = sighting.thread_id
        sighting.holds = True
        sighting.opened_at = sighting.opened_at or ts
        sighting.last_at = ts or sighting.last_at
        sighting.cwd = sighting.cwd or line.cwd
        sighting.git_branch = line.git_branch or sighting.git_branch
        sighting.runtime_version = line.version or sighting.runtime_version
        sighting.originator = line.entrypoint or sighting.originator
        if conversation.in_subagent:
            return
        if line.uuid and not line.entrypoint and line.type != "progress":
            # Builds without `entrypoint` write titles elsewhere, addressed to any message of the thread.
            self.rows.append(Anchor(line.uuid, thread_id, self.reading.coverage.lines))
        for evidence, other in (
            ("requestSessionId", line.request_session_id),
            ("forkedFrom", line.forked_from and line.forked_from.session_id),
            ("session_id", line.process_session_id),
            ("sessionId", line.session_id),
        ):
            if other and other != thread_id:
                position, certainty = self.reading.coverage.lines, _CERTAINTIES[evidence]
                self.rows.append(Claim(thread_id, other, "fork", evidence, position, certainty))

    def session_line(self, line: Line, ts: str | None) -> None:
        """A line about the session that is no part of its conversation."""
        if line.type in BOOKKEEPING_TYPES:
            self.reading.passed_over(line.type, "bookkeeping, or a copy of another line")
            if not (ts and line.session_id):
                return
        if line.type not in BOOKKEEPING_TYPES and line.type not in _SESSION_TYPES:
            self.reading.unknown(line.type)
            return
        conversation = self.main(line)
        timeline = conversation.timeline
        sighting, thread_id = timeline.sighting, timeline.thread_id
        # Copies keep their times, but a fork's file often opens with a line stamped when it was made.
        sighting.opened_at = sighting.opened_at or ts
        if line.type == "queue-operation":
            conversation.queue.note(line)
            self.reading.passed_over(*why_no_row(line))
        elif line.type == "custom-title" and line.custom_title:
            sighting.title, sighting.title_source = line.custom_title, "custom"
        elif line.type == "ai-title" and line.ai_title and sighting.title_source != "custom":
            sighting.title, sighting.title_source = line.ai_title, "generated"
        elif line.type == "pr-link" and line.pr_url:
            timeline.rows.extend(git_refs.pull_requests(thread_id, None, ts, line.pr_url))
        elif line.type == "continued-in" and line.continued_in_session_id:
            self.rows.append(Claim(line.continued_in_session_id, thread_id, "continued", "continued-in"))
        elif line.type == "fork-context-ref":
            conversation.awaits_fork_brief = True
        elif line.type == "cost-state" and line.total_cost_usd is not None:
            native_id = f"cost:{line.start_time}:{line.total_cost_usd}"
            event = timeline.event(native_id, sighting.last_at, "cost_snapshot", f"{thread_id}:{native_id}")
            event.usd, event.since = line.total_cost_usd, times.from_epoch_ms(line.start_time)
        elif line.type == "api-request" and line.id and line.shape_hash:
            _remember(self.state.shapes, line.id, line.shape_hash[:16])
        elif line.type == "api-request-shape" and line.shape_hash and line.shape:
            self.rows.append(_request_shape(line.shape_hash[:16], line.shape))


def _request_shape(shape_id: str, shape: Shape) -> RequestShape:
    def size(part: object) -> int:
        return len(json.dumps(part, ensure_ascii=False))

    names = [str(tool.get("name")) for tool in shape.tools]
    read = {str(tool.get("name")): size(tool) for tool in shape.tools if not tool.get("defer_loading")}
    return RequestShape(
        shape_id, json.dumps(names), len(names), size(shape.tools), size(shape.system), json.dumps(read)
    )


_SESSION_TYPES = frozenset(
    [
        "queue-operation",
        "custom-title",
        "ai-title",
        "pr-link",
        "continued-in",
        "fork-context-ref",
        "cost-state",
        "api-request",
        "api-request-shape",
    ]
)
