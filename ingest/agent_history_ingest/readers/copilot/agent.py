"""One agent's events, as the rows of its thread. A session's file interleaves those of all its agents."""

from msgspec import Struct

from ...reader_api import (
    Message,
    MessageKind,
    Response,
    StartedBy,
    Timeline,
    Toolbox,
    ToolCall,
    attribute,
    first_text,
    images,
    lenient,
)
from . import tools, totals
from .records import Event, ToolRequest


class Agent(Struct, dict=True):
    timeline: Timeline
    is_subagent: bool = False
    is_copy: bool = False
    """Of a sub-agent in the history that a fork inherited. It belongs to the parent's file."""
    model: str | None = None
    effort: str | None = None
    calls: dict[str, tools.Pending] = {}
    request: Response | None = None
    """The model request under way. It is a side request until a message shows otherwise."""
    api_call_id: str | None = None

    def __post_init__(self) -> None:
        self._toolbox = Toolbox(self.timeline, tools.TOOLS, finishes=False)

    def open_call(self, call_id: str) -> ToolCall | None:
        return self.timeline.open_calls.get(self.calls[call_id].native_id) if call_id in self.calls else None

    def start_turn(self, event: Event, started_by: StartedBy) -> None:
        self.timeline.next_turn(event.id, event.timestamp, started_by, event.key)

    def say(self, event: Event, kind: MessageKind, text: str | None) -> Message | None:
        if not (text and text.strip()):
            return None
        return self.timeline.say(f"{event.id}:{kind}", event.timestamp, kind, text, f"{event.key}:{kind}")

    @property
    def is_busy(self) -> bool:
        return bool(self.timeline.turn and self.timeline.turn.status == "running")

    def hear(self, event: Event) -> None:
        """A `user.message`, which skills, other agents and autopilot send too."""
        data, source = event.data, event.data.source or "user"
        kind: MessageKind
        started_by: StartedBy
        if source.startswith("skill-"):
            kind, started_by = "context", "system"
        elif self.is_subagent:
            kind, started_by = "brief", "parent"
        elif source != "user" or data.is_autopilot_continuation:
            kind, started_by = "notice", "agent" if source.startswith("agent-") else "system"
        else:
            kind, started_by = "prompt", "person"
        joins = self.is_busy and (data.delivery == "steering" or kind in ("context", "notice"))
        if not joins:
            self.start_turn(event, started_by)
        pictures = [each.data for each in data.attachments if each.mime_type.startswith("image/")]
        if item := self.say(event, kind, data.content or "[Image]" * bool(pictures)):
            images.count(item, pictures)
            item.form = "agent" if started_by == "agent" else "queued" if joins and kind == "prompt" else None

    def end_request(self, sums: totals.Totals) -> None:
        if self.request:
            sums.count(self.request)
            self.timeline.rows.append(self.request)
        self.request = None

    def _request(self, event: Event, api_call_id: str | None, sums: totals.Totals) -> Response:
        if api_call_id and self.api_call_id and api_call_id != self.api_call_id:
            self.end_request(sums)
        if self.request is None:
            # The API's own id is not used: some gateways give every response the same one.
            self.request = self._response(event, self.model)
            self.timeline.add_side_request(self.request, "talk")
        self.api_call_id = api_call_id
        return self.request

    def _response(self, event: Event, model: str | None) -> Response:
        return Response(self.timeline.thread_id, event.id, event.timestamp, model, copy_key=event.key)

    def bill(self, event: Event, sums: totals.Totals) -> None:
        if not (usage := event.data.usage):
            return
        if self.request and self.request.input_tokens is not None:
            self.end_request(sums)
        response = self._request(event, usage.api_call_id, sums)
        response.model, response.reasoning_effort = usage.model or response.model, usage.reasoning_effort
        totals.fill(response, usage)
        if turn := self.timeline.turn:
            turn.context_window = usage.max_prompt_tokens or turn.context_window
            if turn.first_token_ms is None and 0 <= (wait := usage.time_to_first_token_ms or -1) < 2**40:
                turn.first_token_ms = round(wait)

    def reply(self, event: Event, sums: totals.Totals) -> None:
        data = event.data
        if self.timeline.turn is None:
            self.start_turn(event, "parent" if self.is_subagent else "system")
        response = self._request(event, data.api_call_id, sums)
        if response.input_tokens is None:
            response.model = data.model or response.model
            response.output_tokens = max(response.output_tokens or 0, data.output_tokens or 0) or None
        if response.basis == "side_request":
            response.basis, response.reasoning_effort = "record", response.reasoning_effort or self.effort
            self.timeline.add_response(response)
        for item in (
            self.say(event, "reasoning", data.reasoning_text),
            self.say(event, "message", data.content),
        ):
            if item:
                attribute(item, response)
        for number, request in enumerate(data.tool_requests, 1):
            attribute(self._call(event, number, request), response)
        self.timeline.advance(event.timestamp, "running" if data.tool_requests else "completed")

    def _call(self, event: Event, number: int, request: ToolRequest) -> ToolCall:
        request.arguments = lenient.embedded(request.arguments)
        call, pending = tools.start(self._toolbox, f"{event.id}:call{number}", event.timestamp, request)
        call.copy_key, self.calls[request.tool_call_id] = f"{event.key}:call{number}", pending
        tools.ask(self.timeline, call, request.arguments)
        return call

    def start_call(self, event: Event) -> None:
        """It repeats a message's request, unless the person ran it or that message is lost."""
        data = event.data
        if event.type == "tool.user_requested":
            if not self.is_busy:
                self.start_turn(event, "shell")
            if item := self.say(event, "prompt", first_text(data.arguments, "command")):
                item.form = "shell"
        if (call := self.open_call(data.tool_call_id)) is None:
            self._call(
                event, 1, ToolRequest(data.tool_call_id, data.tool_name, data.arguments, data.mcp_server_name)
            )
        elif data.mcp_server_name:
            call.action, call.mcp_server = "mcp", data.mcp_server_name

    def finish_call(self, event: Event) -> None:
        if call := self.open_call(event.data.tool_call_id):
            tools.finish(
                self.timeline, call, self.calls.pop(event.data.tool_call_id), event.timestamp, event.data
            )
            is_shell = self.timeline.turn and self.timeline.turn.started_by == "shell"
            self.timeline.advance(event.timestamp, "completed" if is_shell else None)

    def interrupt(self, event: Event) -> None:
        self.timeline.event(event.id, event.timestamp, "interrupt", event.key).cause = event.data.reason
        if self.is_busy:
            self.timeline.advance(event.timestamp, "interrupted")
        for call in filter(None, map(self.open_call, self.calls)):
            # It stays open, since its own result may still follow.
            call.status = call.error_class = "aborted"

    def fail(self, event: Event, message: str | None) -> None:
        data = event.data
        cause = str(data.status_code) if data.status_code else data.error_type
        self.timeline.fail(
            event.id, event.timestamp, message, cause, ends_turn=self.is_busy
        ).copy_key = event.key

    def compact(self, event: Event) -> None:
        data = event.data
        if usage := data.compaction_tokens_used:
            response = self._response(event, usage.model or self.model)
            totals.fill(response, usage)
            self.timeline.add_side_request(response, "compact")
        if data.success:
            self.say(event, "compaction", data.summary_content)
            row = self.timeline.event(event.id, event.timestamp, "compaction", event.key)
            row.cause = data.trigger
            row.tokens_before, row.tokens_after = data.pre_compaction_tokens, data.post_compaction_tokens
