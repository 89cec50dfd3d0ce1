"""One model's rates, and how rates from several sources combine."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from ..model.errors import BadInputError
from .names import ModelNames


class Rate(msgspec.Struct, frozen=True, omit_defaults=True):
    """Dollars per million tokens, except threshold and window (tokens), multipliers and `web_search`."""

    model: str
    source: str
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    long_context_above: int | None = None
    long_input: float | None = None
    long_output: float | None = None
    long_cache_read: float | None = None
    long_cache_write: float | None = None
    long_cache_write_1h: float | None = None
    fast_multiplier: float | None = None
    priority_multiplier: float | None = None
    flex_multiplier: float | None = None
    batch_multiplier: float | None = None
    us_multiplier: float | None = None
    web_search: float | None = None
    context_window: int | None = None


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


def rates_from_config(prices: Mapping[str, object], known: Mapping[str, Rate]) -> list[Rate]:
    """The config file's `prices:`, each entry laid over the known rate of its model."""
    names = ModelNames(known)
    rates = []
    for model, entry in prices.items():
        if not isinstance(model, str) or not model.strip():
            raise BadInputError(f"prices: {model!r} is not a model name. Put the name in quotes.")
        if not isinstance(entry, Mapping):
            raise BadInputError(f"prices.{model} must be a mapping, such as {{input: 3, output: 15}}.")
        figures = {key: _figure(model, key, value) for key, value in entry.items()}
        found = names.find(model)
        base = known[found] if found else Rate(model, "config")
        name = base.model if base.model.lower() == model.lower() else model
        rate = msgspec.structs.replace(base, model=name, source="config", **figures)
        _check_complete(rate, figures)
        rates.append(rate)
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
