"""An exported span, cut down to what rows are made from."""

from typing import Any

from msgspec import Struct

from ...reader_api import Count, first_text, input_text, lenient, times
from .dialogue import Answer, answer_in, newest_prompt, objects

MODEL_CALLS = ("response", "generation")
KNOWN = (
    *MODEL_CALLS,
    *("task", "turn", "agent", "function", "handoff", "guardrail", "custom"),
    *("mcp_tools", "transcription", "speech", "speech_group"),
)


class Item(Struct):
    """A trace, a span, or a body that holds several."""

    object: str | None = None
    id: str | None = None
    workflow_name: str | None = None
    group_id: str | int | None = None
    trace_id: str | None = None
    parent_id: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    span_data: dict[str, Any] = {}
    error: Any = None


class Line(Item):
    data: list[Item] | None = None


class Usage(Struct, omit_defaults=True):
    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None

    def less(self, others: list["Usage"]) -> "Usage":
        left = {
            name: max(whole - sum(getattr(other, name) or 0 for other in others), 0)
            for name in self.__struct_fields__
            if (whole := getattr(self, name)) is not None
        }
        return Usage(**left)


class Span(Struct, omit_defaults=True):
    id: str
    kind: str
    parent_id: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    name: str | None = None
    """Of an agent, tool or guardrail; for a handoff, of the agent that takes over."""
    error: str | None = None
    usage: Usage | None = None
    model: str | None = None
    effort: str | None = None
    response_id: str | None = None
    input: str | None = None
    output: str | None = None
    answer: Answer | None = None
    server: str | None = None
    triggered: bool = False


def _object(value: object) -> dict[str, Any]:
    return next(iter(objects(value)), {})


def _usage(value: object) -> Usage | None:
    given = _object(value)
    read = _object(given.get("input_tokens_details") or given.get("prompt_tokens_details"))
    written = _object(given.get("output_tokens_details") or given.get("completion_tokens_details"))
    counts = {
        "input_tokens": given.get("input_tokens", given.get("prompt_tokens")),
        "cached_input_tokens": given.get("cached_input_tokens", read.get("cached_tokens")),
        "cache_write_input_tokens": given.get("cache_write_input_tokens", read.get("cache_write_tokens")),
        "output_tokens": given.get("output_tokens", given.get("completion_tokens")),
        "reasoning_output_tokens": written.get("reasoning_tokens"),
    }
    usage = lenient.coerce(counts, Usage)
    # The SDKs write zeros where a provider reported nothing.
    return usage if usage.input_tokens or usage.output_tokens else None


def _error(error: object) -> str | None:
    if not isinstance(error, dict):
        return str(error) if error else None
    parts = (first_text(error, "message"), first_text(error.get("data"), "error"))
    return ": ".join(filter(None, parts)) or "Error"


def span_of(span_id: str, item: Item) -> Span:
    data = item.span_data
    lenient.check_depth(data)
    inner, kind = _object(data.get("data")), first_text(data, "type") or ""
    if kind == "custom" and inner.get("sdk_span_type") in ("task", "turn"):
        kind, data = inner["sdk_span_type"], inner
    ended_at = times.normalised(item.ended_at)
    span = Span(
        span_id, kind, item.parent_id or None, times.normalised(item.started_at) or ended_at, ended_at
    )
    span.name, span.error = first_text(data, "name", "to_agent"), _error(item.error)
    span.usage, span.triggered = _usage(data.get("usage")), data.get("triggered") is True
    if kind in MODEL_CALLS:
        first, settings = _object(data.get("output")), _object(data.get("model_config"))
        span.usage = span.usage or _usage(first.get("usage"))
        span.model = first_text(data, "model") or first_text(first, "model")
        span.effort = first_text(settings.get("reasoning"), "effort") or first_text(
            settings, "reasoning_effort"
        )
        span.response_id = first_text(data, "response_id")
        span.input, span.answer = newest_prompt(data.get("input")), answer_in(data.get("output"))
    elif kind == "function":
        span.input, span.output = (input_text(data.get(name)) for name in ("input", "output"))
        span.server = first_text(data.get("mcp_data"), "server")
    return span
