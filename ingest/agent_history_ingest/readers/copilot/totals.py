"""Usage that only the totals at shutdown tell of.

Older releases give each message its output tokens, and nothing else until the CLI exits. What those totals have
beyond the messages goes to each model's last response, so that the count of responses stays true.
"""

from collections.abc import Iterator

from msgspec import Struct

from ...reader_api import Response
from .records import Metrics, Usage


def fill(response: Response, usage: Usage) -> None:
    """A provider that reports no usage is written down as zeros."""
    if usage.input_tokens or usage.output_tokens:
        response.input_tokens, response.output_tokens = usage.input_tokens, usage.output_tokens
        response.cached_input_tokens = usage.cache_read_tokens
        response.cache_write_input_tokens = usage.cache_write_tokens
        response.reasoning_output_tokens = usage.reasoning_tokens


def _figures(usage: Usage) -> list[int]:
    parts = (usage.cache_read_tokens, usage.cache_write_tokens, usage.output_tokens, usage.reasoning_tokens)
    return [each or 0 for each in (usage.input_tokens, *parts)]


class Totals(Struct):
    """Models are named as in the totals. The empty name is for messages that name none."""

    earlier: dict[str, Metrics] = {}
    """The last shutdown's totals."""
    requests: int = 0
    """Since the CLI was last started."""
    counted: dict[str, list[int]] = {}
    """The figures that responses have had since the last shutdown."""
    waiting: dict[str, tuple[Response, int]] = {}
    """The last response without input tokens, and how many there are."""

    def count(self, response: Response) -> None:
        model = response.model or ""
        cached, written = response.cached_input_tokens, response.cache_write_input_tokens
        own = (
            response.input_tokens,
            cached,
            written,
            response.output_tokens,
            response.reasoning_output_tokens,
        )
        before = self.counted.get(model, [0] * len(own))
        self.counted[model] = [total + (each or 0) for total, each in zip(before, own, strict=True)]
        self.requests += 1
        if response.input_tokens is None:
            last, count = self.waiting.get(model, (response, 0))
            self.waiting[model] = (max(response, last, key=lambda each: each.ts or ""), count + 1)

    def settle(self, metrics: dict[str, Metrics], spare: Response) -> Iterator[Response]:
        """The responses that these totals complete. `spare` is the pattern for a model that no message names."""
        earlier = self.earlier if self._go_on_from_earlier(metrics) else {}
        for model, each in metrics.items() if self.waiting else ():
            known = [_figures(earlier.get(model, Metrics()).usage)]
            known += [self.counted.pop(name) for name in (model, "") if name in self.counted]
            rest = [
                max(total - sum(parts), 0) for total, *parts in zip(_figures(each.usage), *known, strict=True)
            ]
            if rest[0] or rest[3]:
                waiting = self.waiting.pop(model, None) or self.waiting.pop("", None)
                response, count = waiting or (_named(spare, model), 0)
                yield _completed(response, model, rest, is_alone=count == 1)
        self.earlier, self.requests, self.counted, self.waiting = metrics, 0, {}, {}

    def _go_on_from_earlier(self, metrics: dict[str, Metrics]) -> bool:
        """Whether a resume carried the totals on. One that began at zero has too few requests for that."""
        now, before = (sum(each.requests.count for each in one.values()) for one in (metrics, self.earlier))
        return now >= before + self.requests


def _named(spare: Response, model: str) -> Response:
    native_id, key = f"{spare.response_id}:{model}", f"{spare.copy_key}:{model}"
    return Response(spare.thread_id, native_id, spare.ts, model, copy_key=key, turn_id=spare.turn_id)


def _completed(response: Response, model: str, rest: list[int], is_alone: bool) -> Response:
    response.model, response.basis = model, "counter" if is_alone else "turn"
    response.input_tokens, response.cached_input_tokens, response.cache_write_input_tokens = rest[:3]
    response.output_tokens = (response.output_tokens or 0) + rest[3]
    # Reasoning is a part of output, most of which may be counted with other responses.
    if is_alone:
        response.reasoning_output_tokens = rest[4]
    return response
