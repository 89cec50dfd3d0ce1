"""A session's events.jsonl: whose each event is, and what it says of the session as a whole."""

import re
from pathlib import PurePosixPath

from msgspec import Struct, field

from ...reader_api import UUID, Claim, Lines, Reading, Response, Sighting, Timeline, first_text, normalised
from .agent import Agent
from .records import Context, Event
from .totals import Totals

_LINES = Lines(Event, lambda value: "type" in value and "data" in value and "timestamp" in value)
_FORKED_FROM = re.compile(rf"Forked from .*?\(({UUID})\)(?: as |\.?\s*\Z)", re.S)
# Some releases number their agents within the session, and some give each the id of the call that started it.
_UNIQUE_ID = re.compile(rf"{UUID}|(?:call|toolu|tooluse)_[\w-]{{11,}}")
_LEFT_OUT = {
    "a setting of the session": (
        "session.mode_changed session.permissions_changed session.session_limits_changed session.plan_changed "
        "session.remote_steerable_changed session.autopilot_objective_changed session.schedule_created "
        "session.schedule_cancelled session.schedule_rearmed session.workspace_file_changed session.handoff "
        "session.auto_mode_resolved subagent.selected subagent.deselected tool_search.activated"
    ),
    "the CLI's own instructions": "system.message skill.invoked",
    "it repeats other events": (
        "hook.start hook.end permission.requested session.usage_checkpoint session.compaction_start "
        "external_tool.requested external_tool.completed assistant.reasoning"
    ),
    "it changes only what the model is shown": "session.truncation session.context_cleared",
    "it is no text": "session.binary_asset session.canvas.recorded session.canvas.removed",
}
_REASONS = {kind: reason for reason, kinds in _LEFT_OUT.items() for kind in kinds.split()}


class _State(Struct):
    main: Agent
    subagents: dict[str, Agent] = {}
    """By the `agentId` on their events, and by the call that started them where those have none."""
    totals: Totals = field(default_factory=Totals)


def read(reading: Reading) -> None:
    session = _Session(reading)
    _LINES.read(reading, session.take)
    session.flush()


class _Session:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._state = reading, reading.resumed(_State)

    def flush(self) -> None:
        if not (state := self._state):
            return
        self._reading.coverage.last_at = state.main.timeline.sighting.last_at
        for agent in (state.main, *state.subagents.values()):
            rows = agent.timeline.take_rows()
            if agent.timeline.sighting.holds and not agent.is_copy:
                self._reading.emit([*rows, *filter(None, [agent.request])])
            elif not agent.is_copy:
                agent.timeline.rows = rows

    def take(self, event: Event) -> None:
        kind = event.type or ""
        if reason := _REASONS.get(kind) or (kind.startswith("model.") and "a trace of a request"):
            self._reading.passed_over(kind, reason)
            return
        event.timestamp = normalised(event.timestamp)
        state = self._state = self._state or _State(Agent(Timeline(self._sighting(event))))
        event.id = event.id or f"{state.main.timeline.thread_id}-{self._reading.line}"
        agent = self._agent_of(state, event)
        if kind in ("user.message", "assistant.turn_start", "assistant.turn_end"):
            agent.end_request(state.totals)
            if kind == "user.message" and agent is state.main:
                self.flush()
                self._reading.checkpoint(state)
            elif agent.timeline.is_full:
                self.flush()
        if self._converse(state, agent, event) or self._keep_house(state, agent, event):
            sighting = agent.timeline.sighting
            sighting.seen_at(event.timestamp)
        else:
            self._reading.unknown(event.type)

    def _sighting(self, event: Event) -> Sighting:
        """The thread is named after its folder or file if its first line is lost."""
        path = PurePosixPath(self._reading.unit.path or self._reading.path.as_posix())
        name = path.parent.name if path.name == "events.jsonl" else path.stem
        return Sighting(event.data.session_id or name, opened_at=normalised(event.data.start_time))

    def _agent_of(self, state: _State, event: Event) -> Agent:
        data, main = event.data, state.main.timeline.sighting
        call_id = (
            data.tool_call_id if (event.type or "").startswith("subagent.") else data.parent_tool_call_id
        )
        if not (name := event.agent_id or call_id):
            return state.main
        if name not in state.subagents:
            agents = (state.main, *state.subagents.values())
            parent = next((each for each in agents if each.open_call(call_id or "")), state.main)
            thread_id = name if _UNIQUE_ID.fullmatch(name) else f"{main.thread_id}-{name}"
            sighting = Sighting(thread_id, cwd=main.cwd, repo=main.repo, git_branch=main.git_branch)
            sighting.runtime_version, sighting.opened_at = main.runtime_version, event.timestamp
            agent = state.subagents[name] = Agent(Timeline(sighting), is_subagent=True, model=parent.model)
            agent.timeline.rows.append(Claim(thread_id, parent.timeline.thread_id, "subagent", "agent_id"))
            if call := parent.open_call(call_id or ""):
                call.spawned_thread_id, call.action = thread_id, "delegate"
        agent = state.subagents[name]
        agent.is_copy = bool(event.timestamp and main.opened_at and event.timestamp < main.opened_at)
        return agent

    def _converse(self, state: _State, agent: Agent, event: Event) -> bool:
        data = event.data
        match event.type:
            case "user.message":
                agent.hear(event)
            case "assistant.message":
                agent.reply(event, state.totals)
            case "session.usage_record":
                agent.bill(event, state.totals)
            case "tool.execution_start" | "tool.user_requested":
                agent.start_call(event)
            case "permission.completed":
                if pending := agent.calls.get(data.tool_call_id):
                    pending.permission = data.result
            case "tool.execution_complete":
                if not agent.open_call(data.tool_call_id):
                    self._reading.passed_over("tool.execution_complete")
                agent.finish_call(event)
            case "system.notification":
                if not agent.is_busy:
                    agent.start_turn(event, "task")
                agent.say(event, "notice", data.content)
            case "session.task_complete":
                agent.say(event, "message", data.summary)
                agent.timeline.advance(event.timestamp, "completed")
            case "abort":
                agent.interrupt(event)
            case "session.error" | "subagent.failed":
                agent.fail(
                    event, first_text({"message": data.message, "error": data.error}, "message", "error")
                )
            case "session.compaction_complete":
                agent.compact(event)
            case _:
                return event.type in ("assistant.turn_start", "assistant.turn_end", "subagent.completed")
        return True

    def _keep_house(self, state: _State, agent: Agent, event: Event) -> bool:
        data, sighting = event.data, agent.timeline.sighting
        match event.type:
            case "session.start" | "session.resume":
                sighting.runtime_version = data.copilot_version or sighting.runtime_version
                agent.model, agent.effort = data.selected_model or agent.model, data.reasoning_effort
                state.totals.requests = 0
                _move(sighting, data.context or Context())
            case "session.context_changed":
                _move(sighting, data)
            case "session.model_change" | "subagent.started" | "subagent.configured":
                agent.model = data.new_model or data.model or agent.model
                agent.effort, sighting.role = data.reasoning_effort, data.agent_name or sighting.role
            case "session.info" | "session.warning":
                if data.info_type == "fork" and (match := _FORKED_FROM.match(str(data.message))):
                    claim = Claim(sighting.thread_id, match[1], "fork", "session.info", self._reading.line)
                    agent.timeline.rows.append(claim)
                else:
                    self._reading.passed_over(event.type, "a line of the CLI's status")
            case "session.shutdown":
                self._shut_down(state, event)
            case _:
                return False
        return True

    def _shut_down(self, state: _State, event: Event) -> None:
        agents = {each.timeline.thread_id: each for each in (state.main, *state.subagents.values())}
        for agent in agents.values():
            agent.end_request(state.totals)
        main = state.main.timeline
        spare = Response(
            main.thread_id, event.id, event.timestamp, None, copy_key=event.key, turn_id=main.turn_id
        )
        for response in state.totals.settle(event.data.model_metrics, spare):
            timeline = agents[response.thread_id].timeline
            timeline.rows.append(response)
            if timeline.response and timeline.response.response_id == response.response_id:
                # A sum is not the size of a request, for the next one to be compared with.
                timeline.response = None if response.basis == "turn" else response


def _move(sighting: Sighting, context: Context) -> None:
    sighting.cwd, sighting.repo = sighting.cwd or context.cwd, sighting.repo or context.repository
    sighting.git_branch = context.branch or sighting.git_branch
