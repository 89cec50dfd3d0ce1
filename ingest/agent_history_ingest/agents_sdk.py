"""Keep the history of an application built on the OpenAI Agents SDK for Python.

import agent_history_ingest.agents_sdk as history; history.install()
"""

import json
import logging
import os
import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .machine import trace_spools

try:
    from agents.tracing import Span, Trace, TracingProcessor, add_trace_processor, set_trace_processors
except ImportError as error:
    raise ImportError(
        "The trace processor needs the OpenAI Agents SDK: pip install 'datasette-agent-history[agents-sdk]'"
    ) from error

__all__ = ["HistoryProcessor", "install"]

_MOST_WAITING = 10_000
_MOST_AT_ONCE = 500
_FLUSH_SECONDS = 5.0
_NOT_TEXT = ("encrypted_content", "result", "logprobs")
_log = logging.getLogger(__name__)


def install(folder: str | os.PathLike[str] | None = None, *, replace: bool = False) -> "HistoryProcessor":
    """Record every trace. `replace` removes the other processors, among them the SDK's export to OpenAI."""
    processor = HistoryProcessor(folder)
    if replace:
        set_trace_processors([processor])
    else:
        add_trace_processor(processor)
    return processor


class HistoryProcessor(TracingProcessor):
    """Writes from a thread of its own. What cannot be written is dropped, and counted in `dropped`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute() if folder else trace_spools.of_this_user()
        self.dropped = 0
        self._queues: dict[int, queue.Queue[bytes | threading.Event]] = {}

    def on_trace_start(self, trace: Trace) -> None:
        self._record(lambda: trace.export())

    def on_trace_end(self, trace: Trace) -> None:
        pass

    def on_span_start(self, span: Span[Any]) -> None:
        pass

    def on_span_end(self, span: Span[Any]) -> None:
        self._record(lambda: _with_dialogue(span))

    def force_flush(self) -> None:
        if waiting := self._queues.get(os.getpid()):
            written = threading.Event()
            try:
                waiting.put(written, timeout=_FLUSH_SECONDS)
            except queue.Full:
                return
            written.wait(_FLUSH_SECONDS)

    def shutdown(self) -> None:
        self.force_flush()

    def _record(self, export: Callable[[], dict[str, Any] | None]) -> None:
        try:
            if item := export():
                # Encoded at once, since the application goes on changing the objects.
                self._queue().put_nowait(json.dumps(item, default=_plain, skipkeys=True).encode())
        except Exception as error:
            self._drop(1, error)

    def _queue(self) -> "queue.Queue[bytes | threading.Event]":
        """One for each process, since a fork inherits no thread."""
        if (waiting := self._queues.get(os.getpid())) is None:
            new: queue.Queue[bytes | threading.Event] = queue.Queue(_MOST_WAITING)
            if (waiting := self._queues.setdefault(os.getpid(), new)) is new:
                threading.Thread(target=self._write, args=[new], name="agent-history", daemon=True).start()
        return waiting

    def _write(self, waiting: "queue.Queue[bytes | threading.Event]") -> None:
        while True:
            taken = [waiting.get()]
            while len(taken) < _MOST_AT_ONCE and not waiting.empty():
                taken.append(waiting.get())
            if lines := [each for each in taken if isinstance(each, bytes)]:
                try:
                    trace_spools.append(self.folder, lines, durable=False)
                except Exception as error:
                    self._drop(len(lines), error)
            for each in taken:
                if isinstance(each, threading.Event):
                    each.set()

    def _drop(self, count: int, error: Exception) -> None:
        if not self.dropped:
            _log.warning("Traces are not being recorded in %s: %r", self.folder, error)
        self.dropped += count


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json", warnings=False) if hasattr(value, "model_dump") else str(value)


def _newest_prompt(history: Any) -> Any:
    """Each call repeats the whole conversation, which would make the spool grow with its square."""
    if not history or isinstance(history, str):
        return history
    return [item for item in history if isinstance(item, dict) and item.get("role") == "user"][-1:]


def _with_dialogue(span: Span[Any]) -> dict[str, Any] | None:
    item = span.export()
    if not item or item["span_data"].get("type") not in ("response", "generation"):
        return item
    data = item["span_data"] | {"input": _newest_prompt(span.span_data.input)}
    data.pop("tools", None)
    if response := getattr(span.span_data, "response", None):
        data["model"] = response.model
        data["model_config"] = {"reasoning": response.reasoning}
        data["usage"] = data.get("usage") or response.usage
        data["output"] = [
            {name: value for name, value in _plain(each).items() if name not in _NOT_TEXT}
            for each in response.output or []
        ]
    return item | {"span_data": data}
