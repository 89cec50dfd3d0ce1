"""A file of exported traces. Spans come as they end, so each waits for the root of its run."""

from collections.abc import Iterable
from contextlib import closing

import msgspec
from msgspec import Struct

from ...reader_api import Lines, Reading, Response, Sighting, Timeline, Turn, open_utf8, read_document
from .runs import Run, Tree, has_work
from .sessions import SessionsBeside
from .spans import KNOWN, MODEL_CALLS, Item, Line, Span, span_of

# Nothing marks the end of a trace, so the one that has been quiet the longest is taken to be over.
_MOST_OPEN_TRACES = 2000
_CHECKPOINT_BYTES = 16 * 1024**2
_TOLD = (*MODEL_CALLS, "function", "handoff", "agent", "guardrail")
_REASONS = {
    **dict.fromkeys(("task", "turn"), "a sum of the usage of the model calls in it"),
    **dict.fromkeys(("transcription", "speech", "speech_group"), "audio, whose words the agent's run holds"),
    "custom": "the application's own data",
}
_LINES = Lines(Line, lambda value: value.get("object") in ("trace", "trace.span") or _is_body(value))


def _is_body(value: dict[str, object]) -> bool:
    return value.keys() == {"data"} and isinstance(value["data"], list)


class _Thread(Struct, omit_defaults=True):
    workflow: str | None = None
    opened_at: str | None = None
    last_at: str | None = None
    has_text: bool = False
    items: int = 0
    response: Response | None = None
    borrowed_up_to: int = 0


class _Trace(Struct, omit_defaults=True):
    thread_id: str | None = None
    runs: int = 0
    items_before: int = 0
    waiting: dict[str, Span] = {}
    placed: dict[str, int] = {}
    """The run of each span that was told, by which a retry or a straggler is known."""


class _State(Struct):
    traces: dict[str, _Trace] = {}
    threads: dict[str, _Thread] = {}


def read(reading: Reading) -> None:
    with closing(SessionsBeside(reading)) as sessions:
        _TraceFile(reading, sessions).read()


class _TraceFile:
    def __init__(self, reading: Reading, sessions: SessionsBeside) -> None:
        self._reading, self._sessions = reading, sessions
        self._state = reading.resumed(_State) or _State()
        self._touched: dict[str, _Trace] = {}
        self._saved_at = reading.offset

    def read(self) -> None:
        reading = self._reading
        with open_utf8(reading.path) as file:
            is_indented = file.readline(16).decode("utf-8-sig", "replace").strip() == "{"
        if is_indented:
            reading.resumable = False
            if body := read_document(reading, Line):
                self._take(body)
        else:
            _LINES.read(reading, self._take)
        self._tell_unfinished()
        if reading.resumable and reading.offset:
            with reading.path.open("rb") as plain:
                plain.seek(reading.offset - 1)
                if plain.read(1) == b"\n":
                    reading.checkpoint(self._state)
        # After the checkpoint, since their trace may yet come.
        for trace in self._state.traces.values():
            self._count_if_unnamed(trace)

    def _count_if_unnamed(self, trace: _Trace) -> None:
        if trace.thread_id is None and has_work(trace.waiting.values()):
            counts, kind = self._reading.coverage.unaccounted, "span without its trace"
            counts[kind] = counts.get(kind, 0) + len(trace.waiting)

    def _take(self, line: Line) -> None:
        if self._reading.offset - self._saved_at > _CHECKPOINT_BYTES:
            self._tell_unfinished()
            self._reading.checkpoint(self._state)
            self._saved_at = self._reading.offset
        items: list[Item] = [line] if line.data is None else line.data
        for item in sorted(items, key=lambda item: item.object != "trace"):
            if item.object == "trace" and item.id:
                trace = self._trace(item.id)
                self._name(trace, str(item.group_id or item.id), item.workflow_name)
            elif item.object == "trace.span" and item.id and item.trace_id:
                self._span(item.trace_id, span_of(item.id, item), item)
            elif item.object in ("trace", "trace.span"):
                self._reading.bad_line("a trace or span without its id")
            else:
                self._reading.unknown(item.object)

    def _trace(self, trace_id: str) -> _Trace:
        traces = self._state.traces
        trace = traces.pop(trace_id, _Trace())
        traces[trace_id] = self._touched[trace_id] = trace
        if len(traces) > _MOST_OPEN_TRACES:
            oldest = next(iter(traces))
            self._count_if_unnamed(traces[oldest])
            self._tell_so_far(oldest, traces.pop(oldest))
            self._touched.pop(oldest, None)
            self._state.threads.pop(oldest, None)
        return trace

    def _name(self, trace: _Trace, thread_id: str, workflow: str | None) -> str:
        """A trace stays in the thread it was first filed under, since its rows cannot be taken back."""
        if trace.thread_id is None:
            thread = self._state.threads.setdefault(thread_id, _Thread(workflow))
            trace.thread_id, trace.items_before = thread_id, thread.items
            self._note(thread_id, trace.waiting.values())
        return trace.thread_id

    def _note(self, thread_id: str, spans: Iterable[Span]) -> None:
        thread, coverage = self._thread(thread_id), self._reading.coverage
        for span in spans:
            thread.opened_at = min(filter(None, (thread.opened_at, span.started_at)), default=None)
            thread.last_at = max(filter(None, (thread.last_at, span.ended_at)), default=None)
            thread.has_text |= bool(span.answer and span.input)
        coverage.last_at = max(filter(None, (coverage.last_at, thread.last_at)), default=None)

    def _thread(self, thread_id: str) -> _Thread:
        return self._state.threads.setdefault(thread_id, _Thread())

    def _span(self, trace_id: str, span: Span, item: Item) -> None:
        trace = self._trace(trace_id)
        if span.id in trace.placed or span.id in trace.waiting:
            self._reading.passed_over(f"span/{span.kind}", "a copy that was sent again")
            return
        if span.kind not in KNOWN:
            self._reading.unknown(f"span/{span.kind}")
        elif span.kind not in _TOLD:
            record = msgspec.json.encode(item.span_data)
            self._reading.passed_over(f"span/{span.kind}", _REASONS.get(span.kind), record)
        trace.waiting[span.id] = span
        if trace.thread_id:
            self._note(trace.thread_id, [span])
        if span.parent_id is not None and span.parent_id not in trace.placed:
            return
        thread_id, tree = self._name(trace, trace_id, None), Tree(trace.waiting.values())
        if number := trace.placed.get(span.parent_id or ""):
            late = [span, *tree.below(span)]
            self._tell_late(thread_id, f"{trace_id}:{number}", late)
            self._place(trace, late, number)
            return
        for spans in tree.runs_ended_by(span):
            if has_work(spans):
                trace.runs += 1
                self._tell_ended(thread_id, trace_id, trace.runs, Run(spans))
                trace.items_before = self._thread(thread_id).items
            self._place(trace, spans, trace.runs)

    def _place(self, trace: _Trace, spans: list[Span], number: int) -> None:
        for span in spans:
            trace.placed[span.id] = number
            del trace.waiting[span.id]

    def _sighting(self, thread_id: str) -> Sighting:
        thread = self._thread(thread_id)
        # An empty title withdraws the workflow's name, in favour of the first prompt.
        title = "" if thread.has_text else thread.workflow or ""
        sighting = Sighting(thread_id, True, title, "summary", originator=thread.workflow)
        sighting.opened_at, sighting.last_at = thread.opened_at, thread.last_at
        return sighting

    def _tell_ended(self, thread_id: str, trace_id: str, number: int, run: Run) -> None:
        thread = self._thread(thread_id)
        if run.prompt is None and thread_id != trace_id:
            stored = self._sessions.run_during(thread_id, run.started_at, run.ended_at, thread.borrowed_up_to)
            if stored:
                thread.borrowed_up_to, run.prompt, run.reply = stored
                thread.has_text = True
        timeline = Timeline(self._sighting(thread_id), items=thread.items)
        timeline.response = thread.response
        run.tell(timeline, f"{trace_id}:{number}", number, has_ended=True)
        thread.items, thread.response = timeline.items, timeline.response
        self._reading.emit(timeline.rows)

    def _tell_late(self, thread_id: str, native_id: str, spans: list[Span]) -> None:
        thread = self._thread(thread_id)
        timeline = Timeline(self._sighting(thread_id), items=thread.items)
        timeline.turn = Turn(f"{thread_id}:{native_id}", thread_id, 0, "person", None, None, None)
        Run(spans).tell_steps(timeline)
        thread.items = timeline.items
        self._reading.emit(timeline.rows)

    def _tell_unfinished(self) -> None:
        for trace_id, trace in self._touched.items():
            self._tell_so_far(trace_id, trace)
        self._touched = {}

    def _tell_so_far(self, trace_id: str, trace: _Trace) -> None:
        """Waiting spans are told under the next run's id, so that a run that never ends is still billed."""
        if trace.thread_id is None or not (trace.runs or has_work(trace.waiting.values())):
            return
        timeline = Timeline(self._sighting(trace.thread_id), items=trace.items_before)
        if has_work(trace.waiting.values()):
            number = trace.runs + 1
            Run(trace.waiting.values()).tell(timeline, f"{trace_id}:{number}", number, has_ended=False)
        self._reading.emit(timeline.rows)
