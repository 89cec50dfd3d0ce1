"""One model's rates, and how rates from several sources combine."""

import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec

from ..model.columns import Count, Real
from ..model.errors import BadInputError
from ..model.rules import KEEP, NAME
from .names import ModelNames


class Rate(msgspec.Struct, frozen=True, omit_defaults=True):
    """The known rates by model, before the config file's overrides."""

    model: Annotated[str, "The model, as its maker names it.", KEEP]
    source: Annotated[str, "Where the rate came from.", NAME]
    input: Annotated[Real, "Dollars per million uncached input tokens.", KEEP] = None
    output: Annotated[Real, "Dollars per million output tokens.", KEEP] = None
    cache_read: Annotated[Real, "Dollars per million tokens read from the cache.", KEEP] = None
    cache_write: Annotated[Real, "Dollars per million tokens written to the five-minute cache.", KEEP] = None
    cache_write_1h: Annotated[Real, "Dollars per million tokens written to the one-hour cache.", KEEP] = None
    long_context_above: Annotated[
        Count, "Above this many input tokens, the whole response takes the long prices.", KEEP
    ] = None
    long_input: Annotated[Real, "The input price of a long response.", KEEP] = None
    long_output: Annotated[Real, "The output price of a long response.", KEEP] = None
    long_cache_read: Annotated[Real, "The cache_read price of a long response.", KEEP] = None
    long_cache_write: Annotated[Real, "The cache_write price of a long response.", KEEP] = None
    long_cache_write_1h: Annotated[Real, "The cache_write_1h price of a long response.", KEEP] = None
    fast_multiplier: Annotated[Real, "Multiplies token costs at fast speed.", KEEP] = None
    priority_multiplier: Annotated[Real, "Multiplies token costs in the priority tier.", KEEP] = None
    flex_multiplier: Annotated[Real, "Multiplies token costs in the flex tier.", KEEP] = None
    batch_multiplier: Annotated[Real, "Multiplies token costs in the batch tier.", KEEP] = None
    us_multiplier: Annotated[Real, "Multiplies token costs with US-only inference.", KEEP] = None
    web_search: Annotated[Real, "Dollars per web search.", KEEP] = None
    context_window: Annotated[Count, "The most input tokens that the model accepts.", KEEP] = None


class PastRate(Rate, frozen=True, omit_defaults=True):
    """Rates that have since changed. A response takes the first one that had not ended on its day."""

    until: Annotated[str, "The first day (UTC) on which it no longer held.", KEEP] = ""


FIGURES = Rate.__struct_fields__[2:]

_LONG_PRICES = tuple(name for name in FIGURES if name.startswith("long_") and name != "long_context_above")
_NOT_PER_TOKEN = tuple(
    name for name in FIGURES if name.endswith("_multiplier") or name in ("web_search", "context_window")
)
_TOKEN_COUNTS = ("long_context_above", "context_window")
_LARGEST_COUNT = 2**63 - 1  # SQLite's largest integer


def merge_rates(older: Iterable[Rate], newer: Iterable[Rate]) -> list[Rate]:
    """Lay newer rates over older ones, sorted by model, losing no model and no figure still in force.

    LiteLLM drops a retired model, and also a retired option of a living one (fast mode, long context).
    Old history needs both.
    """
    merged = {rate.model: rate for rate in older}
    for rate in newer:
        merged[rate.model] = _with_dropped_figures(rate, merged.get(rate.model))
    return [merged[model] for model in sorted(merged)]


def _with_dropped_figures(new: Rate, old: Rate | None) -> Rate:
    if old is None:
        return new
    # After a price change the old per-token figures no longer belong with the new ones.
    candidates = FIGURES if (new.input, new.output) == (old.input, old.output) else _NOT_PER_TOKEN
    kept = {
        name: getattr(old, name)
        for name in candidates
        if getattr(new, name) is None and getattr(old, name) is not None
    }
    if not kept:
        return new
    sources = dict.fromkeys(new.source.split(" + ") + old.source.split(" + "))
    return msgspec.structs.replace(new, source=" + ".join(sources), **kept)


def has_changed(old: Rate, new: Rate) -> bool:
    """A figure that was unknown before is no change: it holds for the past too."""
    return any(
        getattr(old, name) not in (None, getattr(new, name)) for name in FIGURES if name != "context_window"
    )


def rates_from_config(
    prices: Mapping[str, object], known: Mapping[str, Rate], past: Iterable[PastRate] = ()
) -> list[Rate]:
    """The config file's `prices:`, each entry laid over the known rates of its model, past ones included."""
    names = ModelNames(known)
    rates: list[Rate] = []
    for model, entry in prices.items():
        if not isinstance(model, str) or not model.strip():
            raise BadInputError(f"prices: {model!r} is not a model name. Put the name in quotes.")
        if not isinstance(entry, Mapping):
            raise BadInputError(f"prices.{model} must be a mapping, such as {{input: 3, output: 15}}.")
        figures = {key: _figure(model, key, value) for key, value in entry.items()}
        found = names.find(model)
        base = known[found] if found else Rate(model, "config")
        name = base.model if base.model.lower() == model.lower() else model
        for each in [*(old for old in past if old.model == found), base]:
            rates.append(msgspec.structs.replace(each, model=name, source="config", **figures))
        _check_complete(rates[-1], figures)
    return rates


def _figure(model: str, key: object, value: object) -> Any:
    where = f"prices.{model}.{key}"
    if key not in FIGURES:
        raise BadInputError(f"{where} is not a rate. Use one of: {', '.join(FIGURES)}.")
    # NaN fails the comparison too.
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= sys.float_info.max:
        raise BadInputError(f"{where} must be a number, zero or more, not {value!r}.")
    if key not in _TOKEN_COUNTS:
        return float(value)
    if value != int(value) or value > _LARGEST_COUNT:
        raise BadInputError(f"{where} must be a whole number of tokens, not {value!r}.")
    return int(value)


def _check_complete(rate: Rate, figures: Mapping[str, object]) -> None:
    for key in ("input", "output"):
        if getattr(rate, key) is None:
            raise BadInputError(
                f"prices.{rate.model}.{key} is missing. This model has no known rate, "
                "so give both input and output, in dollars per million tokens."
            )
    for key in _LONG_PRICES:
        if key in figures and rate.long_context_above is None:
            raise BadInputError(
                f"prices.{rate.model}.{key} would never apply. Also set long_context_above, in tokens."
            )
