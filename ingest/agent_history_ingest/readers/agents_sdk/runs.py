"""A tree of spans as runs, and a run as one turn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from ...reader_api import Response, StartedBy, Timeline, attribute
from . import dialogue
from .dialogue import Answer
from .spans import MODEL_CALLS, Span, Usage

_HEADS = ("task", "agent")
_CALLERS = ("function", "guardrail")
_WORK = (*MODEL_CALLS, *_HEADS, "turn", "function")


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = {span.id: span for span in sorted(spans, key=lambda span: span.started_at or "")}
        self.children: dict[str | None, list[Span]] = defaultdict(list)
        for span in self.spans.values():
            self.children[span.parent_id].append(span)

    def below(self, top: Span, stop_at: tuple[str, ...] = ()) -> list[Span]:
        """Its descendants, without looking beneath spans of the kinds in `stop_at`."""
        found, seen, waiting = [], {top.id}, [top]
        while waiting:
            for span in self.children[waiting.pop().id]:
                if span.id not in seen:
                    seen.add(span.id)
                    found.append(span)
                    if span.kind not in stop_at:
                        waiting.append(span)
        return found

    def hands_over_to(self, head: Span) -> str | None:
        """Without task spans, the agents of one run are siblings, joined only by their handoffs."""
        if head.kind != "agent" or head.error:
            return None
        handoffs = (span for span in self.below(head, _CALLERS) if span.kind == "handoff" and not span.error)
        return next((span.name for span in handoffs), None)

    def runs_ended_by(self, root: Span) -> list[list[Span]]:
        if self.hands_over_to(root):
            return []
        below = self.below(root)
        if root.kind == "task":
            return [[root, *below]]
        if root.kind == "agent":
            heads = [span for span in self.children[None] if span.kind == "agent"]
            return [run for run in self._joined(heads) if any(span is root for span in run)]
        heads = [span for span in self.below(root, (*_HEADS, *_CALLERS)) if span.kind in _HEADS]
        runs = self._joined(sorted(heads, key=lambda span: span.started_at or "")) or [[]]
        placed = {span.id for run in runs for span in run}
        runs[0] += [span for span in (root, *below) if span.id not in placed]
        return runs

    def _joined(self, heads: list[Span]) -> list[list[Span]]:
        runs: list[list[Span]] = []
        awaited: dict[str | None, list[list[Span]]] = defaultdict(list)
        for head in heads:
            if head.kind == "agent" and awaited[head.name]:
                run = awaited[head.name].pop(0)
            else:
                runs.append(run := [])
            run += [head, *self.below(head)]
            if successor := self.hands_over_to(head):
                awaited[successor].append(run)
        return runs

    def nested(self) -> set[str]:
        """The spans of agents that ran as a tool or as a guardrail."""
        callers = (span for span in self.spans.values() if span.kind in _CALLERS)
        return {span.id for caller in callers for span in self.below(caller)}

    def usage_of(self, call: Span) -> Usage | None:
        """Its own, else what is left of its turn's once the runs nested in that turn are taken out."""
        turn = self.spans.get(call.parent_id or "")
        if call.usage or not turn or turn.kind != "turn" or not turn.usage:
            return call.usage
        calls = [span for span in self.children[turn.id] if span.kind in MODEL_CALLS]
        if call is not next(
            (span for span in reversed(calls) if not span.usage and _was_answered(span)), None
        ):
            return None
        # A guardrail's agent runs in a context of its own, so the turn never counted it.
        tasks = [span for span in self.below(turn, ("task", "guardrail")) if span.kind == "task"]
        with_nested = turn.usage.less([span.usage for span in calls if span.usage])
        own = with_nested.less([span.usage for span in tasks if span.usage])
        # Nothing left means that a tool started a run of its own, which the turn did not count either.
        return own if own.input_tokens else with_nested


def has_work(spans: Iterable[Span]) -> bool:
    return any(span.kind in _WORK for span in spans)


def _was_answered(call: Span) -> bool:
    return bool(call.response_id or call.usage or not call.error)


class Run:
    """Every item's id comes from a span's, so a run that is told again when it has ended replaces itself."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._tree = Tree(spans)
        self._spans, self._nested = list(self._tree.spans.values()), self._tree.nested()
        self._own = [span for span in self._spans if span.id not in self._nested]
        self._answers = [span.answer for span in self._own if span.answer]
        self.started_at = min(filter(None, (span.started_at for span in self._spans)), default=None)
        self.ended_at = max(filter(None, (span.ended_at for span in self._spans)), default=None)
        self.prompt = next((span.input for span in self._own if span.answer and span.input), None)
        self.reply = Answer()
        """From a session, for a trace that has no text."""

    def tell(self, timeline: Timeline, native_id: str, position: int, has_ended: bool) -> None:
        is_run = not has_ended or any(span.kind in _HEADS for span in self._own)
        started_by: StartedBy = "person" if is_run else "system"
        turn = timeline.start_turn(native_id, self.started_at, started_by, position)
        timeline.say(
            f"{native_id}:prompt", self.started_at, "prompt" if is_run else "brief", self.prompt or ""
        )
        self.tell_steps(timeline)
        for number, said in enumerate(self.reply.said):
            timeline.say(f"{native_id}:session{number}", self.ended_at, said.kind, said.text)
        for moment in sorted(filter(None, (span.ended_at for span in self._spans))):
            timeline.advance(moment)
        turn.steps = int(has_ended)
        if has_ended:
            turn.error = next(self._failures(), None)
            turn.status = "failed" if turn.error else "completed"
            turn.copy_key = dialogue.run_key(self._answers)

    def _failures(self) -> Iterator[str]:
        yield from (f"Guardrail {span.name} tripped" for span in self._own if span.triggered)
        yield from (span.error for span in self._own if span.error and span.kind in _HEADS)

    def tell_steps(self, timeline: Timeline) -> None:
        asked_by: dict[str | None, Response] = {}
        for span in self._spans:
            if span.kind in MODEL_CALLS and _was_answered(span):
                asked_by[span.parent_id] = self._response(timeline, span)
            elif span.kind in MODEL_CALLS:
                timeline.event(span.id, span.ended_at, "api_error").message = span.error
            elif span.kind == "function":
                self._function(timeline, span, asked_by.get(span.parent_id))
            elif span.kind == "handoff":
                timeline.say(span.id, span.started_at, "notice", span.error or f"Handed over to {span.name}")
            elif span.triggered:
                timeline.say(span.id, span.started_at, "notice", f"Guardrail {span.name} tripped")

    def _response(self, timeline: Timeline, span: Span) -> Response:
        ts, usage = span.ended_at or span.started_at, self._tree.usage_of(span) or Usage()
        # Servers that imitate Chat Completions reuse their ids, so only the span's can tell calls apart.
        response = Response(timeline.thread_id, span.response_id or span.id, ts, span.model, **asdict(usage))
        response.copy_key, response.reasoning_effort = f"{span.id}:{ts}", span.effort
        timeline.add_response(response)
        answer = span.answer or Answer()
        for number, hosted in enumerate(answer.hosted):
            call = timeline.call(f"{span.id}:hosted{number}", ts, hosted.tool, hosted.action, hosted.input)
            call.mcp_server = hosted.server
            timeline.finish(call, None, "failed" if hosted.failed else "ok", hosted.output)
            attribute(call, response)
        for number, said in enumerate(answer.said):
            # A nested agent's answer is its tool's output, and was not said to the person.
            kind = "context" if span.id in self._nested and said.kind == "message" else said.kind
            attribute(timeline.say(f"{span.id}:{number}", ts, kind, said.text), response)
        return response

    def _function(self, timeline: Timeline, span: Span, response: Response | None) -> None:
        call = dialogue.call(timeline, span.id, span.started_at, span.name or "function", span.input)
        if span.server:
            call.action, call.mcp_server = "mcp", span.server
        elif any(child.kind in _HEADS for child in self._tree.below(span)):
            call.action = "delegate"
        timeline.finish(call, span.ended_at, "failed" if span.error else "ok", span.output or span.error)
        if response:
            attribute(call, response)
