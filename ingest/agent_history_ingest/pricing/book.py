"""Turns a response's token counts into dollars."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from .names import ModelNames, is_regional
from .rates import Rate

_NO_END = "~"  # It sorts after every date.
_REGIONAL_UPLIFT = 1.1
# Anthropic and OpenAI charge for a search by the call, whatever the model, and LiteLLM lists it only for some.
_SEARCH_FEE, _CHARGES_FOR_SEARCH = 0.01, re.compile(r"claude-|gpt-[5-9]|codex-|o[3-9]")
COST_COLUMNS = (
    "model, input_tokens, cached_input_tokens, cache_write_input_tokens, cache_write_1h_input_tokens, "
    "output_tokens, speed, service_tier, inference_geo, web_searches, ts, basis"
)
"""What `PriceBook.cost` takes of a response."""


class _TokenPrices(NamedTuple):
    """Dollars per million tokens, with every gap in the rate filled."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class _Tariff(NamedTuple):
    rate: Rate
    usual: _TokenPrices
    long: _TokenPrices
    service_tiers: dict[str | None, float]
    web_search: float


class PriceBook:
    """Rates by model and day. Of two rates for one model and period, the later wins."""

    def __init__(self, rates: Iterable[Rate]) -> None:
        self._rates: defaultdict[str, dict[str, Rate]] = defaultdict(dict)
        for rate in rates:
            self._rates[rate.model.lower()][getattr(rate, "until", _NO_END)] = rate
        self._names = ModelNames(self._rates)
        self._tariffs: dict[str | None, list[tuple[str, _Tariff | None]]] = {}

    def rate(self, model: str | None) -> Rate | None:
        """The rate of a model, however its name is spelled, or None if it is unpriced."""
        tariff = self._tariff(model)
        return tariff.rate if tariff else None

    def usual_prices(self, model: str) -> tuple[float, ...]:
        """Input, output, cache read and both cache writes, as they are charged. Empty if unpriced."""
        tariff = self._tariff(model)
        return tariff.usual if tariff else ()

    def cost(
        self,
        model: str | None,
        input_tokens: int | None,
        cached_input_tokens: int | None,
        cache_write_input_tokens: int | None,
        cache_write_1h_input_tokens: int | None,
        output_tokens: int | None,
        speed: str | None,
        service_tier: str | None,
        inference_geo: str | None,
        web_searches: int | None,
        ts: str | None = None,
        basis: str = "record",
    ) -> float | None:
        """Dollars for one response, or None if the model or the usage is unknown.

        `input_tokens` includes cache reads and writes, and the writes include the one-hour ones.
        """
        tariff = self._tariff(model, ts)
        if tariff is None or (input_tokens is None and output_tokens is None):
            return None
        rate, prices, long_prices, service_tiers, search_fee = tariff

        all_input = input_tokens or 0
        read = cached_input_tokens or 0
        written = cache_write_input_tokens or 0
        # Claude Code zeroes the totals of a copied response but leaves the split by tier filled.
        written_1h = min(cache_write_1h_input_tokens or 0, written)
        # A turn's total says nothing of the size of any one request.
        if rate.long_context_above is not None and all_input > rate.long_context_above and basis != "turn":
            prices = long_prices
        dollars = (
            max(all_input - read - written, 0) * prices.input
            + read * prices.cache_read
            + (written - written_1h) * prices.cache_write
            + written_1h * prices.cache_write_1h
            + (output_tokens or 0) * prices.output
        ) / 1_000_000

        if speed == "fast" and rate.fast_multiplier is not None:
            dollars *= rate.fast_multiplier
        if inference_geo == "us" and rate.us_multiplier is not None:
            dollars *= rate.us_multiplier
        dollars *= service_tiers.get(service_tier, 1.0)
        return dollars + (web_searches or 0) * search_fee

    def _tariff(self, model: str | None, ts: str | None = None) -> _Tariff | None:
        if (periods := self._tariffs.get(model)) is None:
            periods = self._tariffs[model] = self._periods(model or "")
        for until, tariff in periods:
            if until == _NO_END or (ts and ts < until):
                return tariff
        return None

    def _periods(self, model: str) -> list[tuple[str, _Tariff | None]]:
        # Some models have `fast` in their own name, so that is tried first.
        is_fast = not (name := self._names.find(model))
        if not (name := name or self._names.find(model.removesuffix("-fast"))):
            return []
        uplift = _REGIONAL_UPLIFT if is_regional(model, name) else 1.0
        return [
            (until, _tariff_of(rate, uplift, is_fast)) for until, rate in sorted(self._rates[name].items())
        ]


def _tariff_of(rate: Rate, uplift: float, is_fast: bool) -> _Tariff | None:
    if is_fast:
        if not (mode := rate.fast_multiplier or rate.priority_multiplier):
            return None
        uplift *= mode
        rate = msgspec.structs.replace(rate, fast_multiplier=None, priority_multiplier=None)
    if rate.input is None or rate.output is None:
        return None
    cache_write = _stated(rate.cache_write, rate.input)
    # Anthropic bills the one-hour tier at twice the input rate; entries older than the tier omit it.
    default_1h = 2 * rate.input if rate.model.startswith("claude-") else cache_write
    usual = _TokenPrices(
        rate.input,
        rate.output,
        _stated(rate.cache_read, rate.input),
        cache_write,
        _stated(rate.cache_write_1h, default_1h),
    )
    long_input = _stated(rate.long_input, rate.input)
    rise = long_input / rate.input if rate.input else 1.0
    long = _TokenPrices(
        long_input,
        _stated(rate.long_output, rate.output),
        _stated(rate.long_cache_read, usual.cache_read * rise),
        _stated(rate.long_cache_write, usual.cache_write * rise),
        _stated(rate.long_cache_write_1h, usual.cache_write_1h * rise),
    )
    priority = _stated(rate.priority_multiplier, 1.0)
    service_tiers: dict[str | None, float] = {
        "priority": priority,
        "fast": priority,  # Codex's name for it
        "flex": _stated(rate.flex_multiplier, 1.0),
        "batch": _stated(rate.batch_multiplier, 1.0),
    }
    usual, long = (_TokenPrices(*(price * uplift for price in each)) for each in (usual, long))
    search_fee = _stated(rate.web_search, _SEARCH_FEE if _CHARGES_FOR_SEARCH.match(rate.model) else 0)
    return _Tariff(rate, usual, long, service_tiers, search_fee)


def _stated(figure: float | None, otherwise: float) -> float:
    return otherwise if figure is None else figure
