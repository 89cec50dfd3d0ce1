"""Responses, from usage records where there are any and from the running counter where not."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from ...reader_api import (
    Basis,
    Message,
    Response,
    Timeline,
    TokenCount,
    ToolCall,
    as_served,
    attribute,
    lenient,
    normalised,
    open_utf8,
    times,
)
from .records import Counter, HistoryBase, LimitWindow, Line, Payload, RateLimits, Usage

Parts = tuple[int, int, int, int]
_MOST_UNCOUNTED_RECORDS = 8
_MOST_BASES = 50


class Meter(Struct, dict=True):
    model: str | None = None
    effort: str | None = None
    service_tier: str | None = None
    total: Parts | None = None
    """The counter's last total."""
    recorded: list[Parts] = []
    """Usage records whose counter has yet to come."""
    base: HistoryBase | None = None
    keyed: bool = False
    """Whether responses need copy keys of their own, because the turn has no id to go by."""

    provider: str | None = None

    def __post_init__(self) -> None:
        self.unbilled: list[Message | ToolCall] = []

    def record(self, timeline: Timeline, payload: Payload, ts: str | None) -> None:
        if (usage := payload.usage) is None:
            return
        response_id, last = (
            payload.response_id or f"{timeline.thread_id}:{timeline.next_id('record')}",
            timeline.response,
        )
        if last and last.response_id == response_id:
            return
        self.recorded = [*self.recorded[-_MOST_UNCOUNTED_RECORDS:], usage.parts]
        self._bill(timeline, response_id, ts, "record", payload.model or self.model, usage)

    def count(
        self, timeline: Timeline, info: Counter, ts: str | None, side_file: Callable[[str], Path | None]
    ) -> None:
        total, last = info.total_token_usage, info.last_token_usage
        if total is None or last is None:
            return
        previous, self.total = self.total, total.parts
        if previous and total.input_tokens < previous[0]:
            event = timeline.event(timeline.next_id("decrease"), ts, "counter_decrease")
            event.tokens_before, event.tokens_after = previous[0], total.input_tokens
        if previous == total.parts or not (last.input_tokens or last.output_tokens):
            return
        if last.parts in self.recorded:
            del self.recorded[: self.recorded.index(last.parts) + 1]
        elif previous or not self.base or self._is_new_after(self.base, total.parts, side_file):
            turn = (timeline.turn and timeline.turn.copy_key) or timeline.thread_id
            self._bill(
                timeline,
                f"{turn}:{total.input_tokens}+{total.output_tokens}",
                ts,
                "counter",
                self.model,
                last,
            )

    def _is_new_after(self, base: HistoryBase, total: Parts, side_file: Callable[[str], Path | None]) -> bool:
        """A file that goes on from another may open by repeating that one's last counter."""
        for _ in range(_MOST_BASES):
            if not base.thread_id or not (path := side_file(base.thread_id)):
                break
            previous, earlier = _last_total(path, base.end_ordinal_exclusive)
            if previous or not earlier:
                return previous != total
            base = earlier
        return any(type(item) is ToolCall or item.kind == "message" for item in self.unbilled)  # type: ignore[union-attr]

    def _bill(
        self,
        timeline: Timeline,
        response_id: str,
        ts: str | None,
        basis: Basis,
        model: str | None,
        usage: Usage,
    ) -> None:
        response = Response(
            timeline.thread_id,
            response_id,
            ts,
            as_served(self.provider, model),
            basis,
            response_id if self.keyed else None,
            input_tokens=usage.input_tokens,
            cached_input_tokens=usage.cached_input_tokens,
            cache_write_input_tokens=usage.cache_write_input_tokens,
            output_tokens=usage.output_tokens,
            reasoning_output_tokens=usage.reasoning_output_tokens,
            service_tier=self.service_tier,
            reasoning_effort=self.effort,
            web_searches=sum(map(_is_search, self.unbilled)) or None,
        )
        timeline.add_response(response)
        for item in self.unbilled:
            attribute(item, response)
        self.unbilled = []


def _is_search(item: Message | ToolCall) -> bool:
    """The same tool opens pages and looks in them, which is free."""
    is_call = type(item) is ToolCall and item.tool == "web_search" and item.status == "ok"
    return is_call and "type: search" in (getattr(item, "input", None) or "type: search")


def _last_total(path: Path, before_ordinal: int) -> tuple[Parts | None, HistoryBase | None]:
    total, base = None, None
    with open_utf8(path) as file:
        for text in file:
            try:
                line = msgspec.json.decode(text.decode("utf-8-sig", "replace"), type=Line)
            except (ValueError, RecursionError):
                continue
            if (line.ordinal or 0) >= before_ordinal:
                break
            if payload := line.payload:
                base = base or payload.history_base
                if payload.info and payload.info.total_token_usage:
                    total = payload.info.total_token_usage.parts
    return total, base


def _reset(window: LimitWindow, ts: str | None) -> str | None:
    """Today in epoch seconds. Early releases gave a time as text, or counted from the line's own."""
    if isinstance(window.resets_at, str):
        return normalised(window.resets_at)
    if window.resets_at is not None:
        return _from_seconds(window.resets_at)
    if ts and window.resets_in_seconds is not None:
        return _from_seconds(datetime.fromisoformat(ts).timestamp() + window.resets_in_seconds)
    return None


@lru_cache(maxsize=16)
def _from_seconds(seconds: float) -> str | None:
    return times.from_epoch_ms(1000 * seconds) if seconds > 0 else None


def sample(timeline: Timeline, ts: str | None, info: Counter | None, limits: RateLimits | None) -> TokenCount:
    row = TokenCount(timeline.thread_id, timeline.next_id("sample"), timeline.turn_id, ts)
    if info:
        row.context_window = info.model_context_window
        if total := info.total_token_usage:
            row.total_input_tokens, row.total_output_tokens = total.input_tokens, total.output_tokens
        if last := info.last_token_usage:
            row.context_tokens = last.total_tokens
    if limits:
        row.limit_id, row.plan, row.limit_reached = (
            limits.limit_id,
            limits.plan_type,
            limits.rate_limit_reached_type,
        )
        if window := limits.primary:
            row.primary_window_minutes, row.primary_used_percent = window.window_minutes, window.used_percent
            row.primary_resets_at = _reset(window, ts)
        if window := limits.secondary:
            row.secondary_window_minutes, row.secondary_used_percent = (
                window.window_minutes,
                window.used_percent,
            )
            row.secondary_resets_at = _reset(window, ts)
        if limits.credits:
            balance = lenient.embedded(limits.credits.balance)
            row.credit_balance = (
                float(balance) if type(balance) in (int, float) and abs(balance) < 1e15 else None
            )
    return row
