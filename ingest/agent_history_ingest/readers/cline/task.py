"""One task of the editor extension of Cline, or of Roo Code, which began as a copy of it."""

from pathlib import PurePosixPath
from typing import Any, TypeVar

from msgspec import Struct, field

from ...reader_api import (
    Claim,
    Count,
    Form,
    Integer,
    Message,
    MessageKind,
    Reading,
    Response,
    Revisits,
    Sighting,
    Timeline,
    Toolbox,
    ToolCall,
    Visit,
    as_served,
    attribute,
    exchanges,
    first_text,
    images,
    lenient,
    plain,
    times,
)
from . import task_files, task_tools
from .documents import ABOUT
from .records import About

Item = TypeVar("Item", Message, ToolCall)

_OUTPUTS = (
    "command_output",
    "mcp_server_response",
    "browser_action_result",
    "codebase_search_result",
    "subtask_result",
)
_ERRORS = ("error", "diff_error", "rooignore_error", "clineignore_error", "command_permission_denied")
_NOTICES = (
    *_ERRORS,
    "info",
    "user_feedback_diff",
    "condense_context_error",
    "new_task",
    "condense",
)
_NO_ROW = frozenset(
    """api_req_finished api_req_retried api_req_retry_delayed api_req_rate_limit_wait api_req_deleted deleted_api_reqs
    auto_approval_max_req_reached checkpoint_created checkpoint_saved error_retry hook_status hook_output_stream image
    load_mcp_documentation mcp_notification mcp_server_request_started mistake_limit_reached resume_completed_task
    shell_integration_warning shell_integration_warning_with_suggestion sliding_window_truncation task_progress
    too_many_tools_warning user_edit_todos""".split()  # noqa: SIM905
)


class _Request(Struct, rename="camel"):
    request: str = ""
    tokens_in: Count = 0
    tokens_out: Count = 0
    cache_reads: Count | None = None
    cache_writes: Count | None = None
    cancel_reason: str | None = None


class _Model(Struct, rename="camel"):
    provider_id: str | None = None
    model_id: str | None = None


class _Condensed(Struct, rename="camel"):
    summary: str = ""
    prev_context_tokens: Count | None = None
    new_context_tokens: Count | None = None


class _Shown(Struct, rename="camel"):
    ts: Integer | None = None
    say: str = ""
    ask: str = ""
    text: str = ""
    images: list[str] = []
    request: _Request = field(default_factory=_Request)
    model_info: _Model = field(default_factory=_Model)
    context_condense: _Condensed | None = None


def read(reading: Reading, may_include_cache: bool = False) -> None:
    """`may_include_cache` is for an extension whose count of input holds the cache in some releases."""
    found = dict(reading.documents(lambda: task_files.documents(reading.path)))
    thread_id, revisits = PurePosixPath(reading.unit.path).parent.name, Revisits(reading)
    if visit := revisits.begin(thread_id, found):
        task = _Task(thread_id, lenient.decode(found.pop(ABOUT), About), visit, may_include_cache)
        visit.take_each(found, _Shown, task.add)
        visit.last_at = task.timeline.sighting.last_at
        if task.timeline.sighting.holds:
            reading.emit(task.timeline.take_rows())
    revisits.finish()


class _Task:
    def __init__(self, thread_id: str, about: About, visit: Visit, may_include_cache: bool) -> None:
        self.timeline = Timeline(Sighting(thread_id, cwd=about.cwd))
        self._visit, self._may_include_cache, self._is_subagent = visit, may_include_cache, bool(about.parent)
        self._tools = Toolbox(self.timeline, task_tools.TOOLS)
        self._open: list[tuple[ToolCall, dict[str, Any], list[str]]] = []
        """The calls since the last request, with their arguments and what they printed."""
        self._has_failed, self._is_asking = False, False
        self._remark: Message | None = None
        """What the person wrote while a call waited for approval."""
        if about.parent:
            self.timeline.rows.append(Claim(thread_id, about.parent, "subagent", "parentTaskId"))

    def add(self, name: str, shown: _Shown) -> None:
        timeline, kind, ts = self.timeline, shown.say or shown.ask, times.from_epoch_ms(shown.ts)
        timeline.sighting.seen_at(ts)
        if kind in ("user_feedback", "task") or (kind == "text" and not timeline.turn):
            self._typed(name, shown, ts)
        elif kind == "api_req_started":
            self._request(name, shown, ts)
        elif kind in task_tools.CALLS:
            tool, arguments = task_tools.described(kind, shown.text)
            self._open.append((self._made(self._tools.start(name, ts, tool, arguments), ts), arguments, []))
        elif kind in _OUTPUTS and self._open:
            self._open[-1][2].append(shown.text)
        elif kind in (
            "text",
            "reasoning",
            "completion_result",
            "followup",
            "plan_mode_respond",
            "act_mode_respond",
        ):
            self._written(name, kind, shown.text, ts)
        elif kind == "api_req_failed":
            timeline.fail(name, ts, shown.text)
        elif kind == "resume_task" and timeline.turn and timeline.turn.status == "running":
            timeline.advance(None, "interrupted")
        elif done := shown.context_condense:
            event = timeline.event(name, ts, "compaction")
            event.tokens_before, event.tokens_after = done.prev_context_tokens, done.new_context_tokens
            timeline.say(name, ts, "compaction", done.summary)
        elif kind in (*_NOTICES, *_OUTPUTS):
            self._has_failed |= kind in _ERRORS and bool(self._open)
            timeline.say(name, ts, "notice", plain(shown.text))
        elif kind in _NO_ROW or kind in ("resume_task", "condense_context"):
            self._visit.passed_over(kind, "the extension's own state")
        else:
            self._visit.unknown(kind)

    def _made(self, item: Item, ts: str | None) -> Item:
        if self.timeline.response:
            attribute(item, self.timeline.response)
        self.timeline.advance(ts, "running")
        return item

    def _typed(self, name: str, shown: _Shown, ts: str | None) -> None:
        timeline, is_brief = self.timeline, self._is_subagent and not self.timeline.turn
        is_running = timeline.turn and timeline.turn.status == "running"
        form: Form | None = "answer" if self._is_asking else "queued" if is_running and self._open else None
        if not form:
            timeline.next_turn(name, ts, "parent" if is_brief else "person")
        prompt = timeline.say(name, ts, "brief" if is_brief else "prompt", shown.text, form=form)
        images.count(prompt, shown.images)
        self._is_asking, self._remark = False, prompt if form == "queued" else None

    def _written(self, name: str, kind: str, text: str, ts: str | None) -> None:
        if kind in ("followup", "plan_mode_respond") and (given := lenient.at(lenient.embedded(text))):
            choices = (*exchanges.listed(given, "options"), *exchanges.listed(given, "suggest"))
            lines = (f"- {first_text(each, 'answer') or each}" for each in choices)
            text = "\n".join([first_text(given, "question", "response") or "", *lines])
        elif kind == "completion_result":
            text = text.removesuffix("HAS_CHANGES")  # Cline's note to itself, to draw a button.
        self._is_asking = kind == "followup"
        if text.strip():
            said: MessageKind = "reasoning" if kind == "reasoning" else "message"
            self._made(
                self.timeline.say(name, ts, said, text, form="question" if self._is_asking else None), ts
            )
        if kind in ("completion_result", "plan_mode_respond"):
            self.timeline.advance(ts, "completed")

    def _request(self, name: str, shown: _Shown, ts: str | None) -> None:
        timeline, request = self.timeline, shown.request
        self._finish_calls(request.request, ts)
        cached = (request.cache_reads or 0) + (request.cache_writes or 0)
        if request.tokens_in + request.tokens_out + cached:
            model = as_served(shown.model_info.provider_id, shown.model_info.model_id)
            response = Response(timeline.thread_id, name, ts, model, output_tokens=request.tokens_out)
            is_included = self._may_include_cache and request.tokens_in >= cached
            response.input_tokens = request.tokens_in + cached * (not is_included)
            response.cached_input_tokens, response.cache_write_input_tokens = (
                request.cache_reads,
                request.cache_writes,
            )
            timeline.add_response(response)
        timeline.advance(ts, "running")
        if request.cancel_reason == "user_cancelled":
            timeline.event(name, ts, "interrupt")

    def _finish_calls(self, told: str, ts: str | None) -> None:
        """Where there were several, what the model was told goes with the last."""
        if is_cut_off := task_tools.is_resumption(told):
            told, ts = "", None
        for number, (call, arguments, printed) in enumerate(self._open, 1):
            is_last = number == len(self._open)
            status, call.exit_code = task_tools.outcome(told * is_last, bool(call.command))
            if status == "denied" and self._remark:
                self._remark.form = "refusal"
            status = "failed" if is_last and self._has_failed and status == "ok" else status
            output = "\n".join(printed).strip() or told * is_last
            if is_cut_off and is_last and status == "ok" and not output:
                status = "aborted"
            task_tools.finish(self._tools, self.timeline, call, arguments, ts, status, output or None)
        self._open, self._has_failed, self._is_asking, self._remark = [], False, False, None
