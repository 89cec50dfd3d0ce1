"""Reads rates out of LiteLLM's `model_prices_and_context_window.json`."""

import re
from collections.abc import Mapping
from typing import Any

from .rates import Rate

Entry = Mapping[str, object]

# Where two of these list one name, the earlier wins: the later ones also resell others' models.
MAKERS = (
    "anthropic",
    "openai",
    "gemini",
    "vertex_ai-language-models",
    "deepseek",
    "xai",
    "moonshot",
    "zai",
    "minimax",
    "mistral",
    "dashscope",
)
_CLOUDS = ("bedrock", "vertex_ai", "azure")

_TOKEN_PRICES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "cache_write_1h": "cache_creation_input_token_cost_above_1hr",
}
_SERVICE_TIERS = {"priority_multiplier": "priority", "flex_multiplier": "flex", "batch_multiplier": "batches"}
_LONG_CONTEXT = re.compile(r"input_cost_per_token_above_(\d{1,6})k_tokens")
_LARGEST_FIGURE = 1e9


def rates_in_table(table: Mapping[str, object], source: str) -> list[Rate]:
    """One rate per chat model, under its maker's name for it. Entries that give no price are skipped."""
    ranked = []
    for key, entry in table.items():
        if isinstance(entry, dict) and (rank := _rank(key, entry)) is not None:
            # A maker's entry under its own prefix is kept fresher than the bare duplicate.
            ranked.append((rank, "/" not in key, key, entry))
    rates: dict[str, Rate] = {}
    for _, _, key, entry in sorted(ranked, key=lambda row: row[:3]):
        model = (key.partition("/")[2] if entry.get("litellm_provider") and "/" in key else key).lower()
        if model and model not in rates and (rate := _rate(model, source, entry)):
            rates[model] = rate
    return [rates[model] for model in sorted(rates)]


def _rank(key: str, entry: Entry) -> int | None:
    if key == "sample_spec" or not key.isprintable():
        return None
    if entry.get("mode") not in (None, "chat", "responses"):
        return None
    provider = entry.get("litellm_provider")
    if provider in MAKERS:
        return MAKERS.index(provider)
    # Transcripts rarely say who served a response, so resellers' prices could not be matched to it.
    if provider and ("/" in key or str(provider).startswith(_CLOUDS)):
        return None
    return len(MAKERS)


def _rate(model: str, source: str, entry: Entry) -> Rate | None:
    figures: dict[str, Any] = _token_prices(entry) | _long_context(entry)
    if figures["input"] is None:
        figures |= _two_tiers(entry.get("tiered_pricing"))
    # LiteLLM writes 0 and 0 both for "free" and for "unknown".
    if figures["input"] is None or figures["output"] is None or not (figures["input"] or figures["output"]):
        return None
    for name, suffix in _SERVICE_TIERS.items():
        figures[name] = _tier_multiplier(entry, suffix)
    options = _mapping(entry.get("provider_specific_entry"))
    searches = _mapping(entry.get("search_context_cost_per_query"))
    us = options.get("us") or entry.get("regional_processing_uplift_multiplier_us")
    return Rate(
        model,
        source,
        fast_multiplier=_number(options.get("fast")) or None,
        us_multiplier=_number(us) or None,
        web_search=_number(searches.get("search_context_size_medium")),
        context_window=_tokens(entry.get("max_input_tokens")),
        **figures,
    )


def _token_prices(entry: Entry, suffix: str = "", prefix: str = "") -> dict[str, float | None]:
    prices = {name: _per_million(entry.get(key + suffix)) for name, key in _TOKEN_PRICES.items()}
    if prices["cache_read"] is None:
        prices["cache_read"] = _per_million(entry.get(f"input_cost_per_token_cache_hit{suffix}"))
    # A write listed at 0 means no surcharge: the tokens are still billed as input.
    prices["cache_write"] = prices["cache_write"] or None
    prices["cache_write_1h"] = prices["cache_write_1h"] or None
    # Some releases give every Claude 3 model Sonnet's one-hour price, whatever its own input price.
    if (
        entry.get("litellm_provider") == "anthropic"
        and prices["cache_write_1h"] == 6
        and prices["input"] != 3
    ):
        prices["cache_write_1h"] = None
    return {prefix + name: price for name, price in prices.items()}


def _long_context(entry: Entry) -> dict[str, float | None]:
    thresholds = [
        int(match[1]) for key in entry if (match := _LONG_CONTEXT.fullmatch(key)) and _number(entry[key])
    ]
    if not thresholds:
        return {}
    thousands = min(thresholds)
    prices = _token_prices(entry, f"_above_{thousands}k_tokens", "long_")
    return prices | {"long_context_above": thousands * 1000}


def _two_tiers(tiers: object) -> dict[str, float | None]:
    """Prices by context size. A rate has room for two sizes; with more, the model stays unpriced."""
    if not isinstance(tiers, list) or len(tiers) not in (1, 2):
        return {}
    prices = _token_prices(_mapping(tiers[0]))
    if len(tiers) == 1:
        return prices
    upper = _mapping(tiers[1])
    bounds = upper.get("range")
    start = _number(bounds[0]) if isinstance(bounds, list) and bounds else None
    if start is None:
        return {}
    return prices | _token_prices(upper, prefix="long_") | {"long_context_above": int(start)}


def _tier_multiplier(entry: Entry, suffix: str) -> float | None:
    # Output is the largest figure, so its ratio suffers least from the provider's rounding.
    usual = _per_million(entry.get("output_cost_per_token"))
    tier = _per_million(entry.get(f"output_cost_per_token_{suffix}"))
    return round(tier / usual, 4) if usual and tier else None


def _per_million(value: object) -> float | None:
    per_token = _number(value)
    return None if per_token is None else round(per_token * 1_000_000, 8)


def _tokens(value: object) -> int | None:
    number = _number(value)
    return int(number) if number and number.is_integer() else None


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _LARGEST_FIGURE:
        return None
    return float(value)


def _mapping(value: object) -> Entry:
    return value if isinstance(value, dict) else {}
