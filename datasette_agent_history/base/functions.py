"""The SQL functions that expanded questions call."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial

from agent_history_ingest.machine.config import Config, load_config
from agent_history_ingest.model.periods import moment, time_zone

PLAN_FUNCTIONS = {"plan_usd": "monthly_usd", "billing_day": "billing_day"}
"""Each takes an agent's name, and gives this field of its plan in the config file."""


@lru_cache(maxsize=200_000)
def local_time(utc: str | None, zone: str | None) -> str | None:
    try:
        point = datetime.fromisoformat(f"{utc}".removesuffix("Z") + "Z").astimezone(time_zone(zone or ""))
    except (ValueError, OverflowError, OSError):
        return None
    return point.replace(tzinfo=None).isoformat(" ", "seconds")


@lru_cache(maxsize=1)
def _time_bins(listed: str) -> list[tuple[int, int]]:
    """Of the times that are shown alike: the longest, and how many there are up to it."""
    bins, so_far = {}, 0
    for ms, count in sorted((int(text), count) for text, count in Counter(listed.split(",")).items()):
        so_far += count
        bins[ms - ms % (1 if ms < 1000 else 100 if ms < 10_000 else 1000)] = ms, so_far
    return list(bins.values())


def _percentile_of_times(listed: str | None, percent: int) -> int | None:
    bins = _time_bins(listed) if listed else []
    return next((longest for longest, so_far in bins if so_far * 100 >= bins[-1][1] * percent), None)


def _search_expression(text: str) -> str:
    from .query import parse

    return parse(text).expression() or '""'


def _bound(name: str, text: str, zone: str) -> str | None:
    return moment(text, time_zone(zone), name)


def _of_plan(config: Callable[[], Config], field: str, runtime: str) -> float | None:
    return getattr(config().plans.get(runtime), field, None)


def register(db: sqlite3.Connection, config: Callable[[], Config] = load_config) -> None:
    for name, field in PLAN_FUNCTIONS.items():
        db.create_function(name, 1, partial(_of_plan, config, field))
    # SQLite's own mathematical functions are a build option.
    db.create_function("sqrt", 1, lambda x: None if x is None or x < 0 else x**0.5, deterministic=True)
    # Deterministic, so that SQLite calls these once for a statement and not once for each row.
    for name in ("since", "until"):
        db.create_function(f"{name}_time", 2, partial(_bound, name), deterministic=True)
    # SQLite's own lower() knows only ASCII.
    db.create_function("lower_case", 1, lambda text: text and str(text).lower(), deterministic=True)
    db.create_function("local_time", 2, local_time, deterministic=True)
    db.create_function("percentile_of_times", 2, _percentile_of_times, deterministic=True)
    db.create_function("search_expression", 1, _search_expression, deterministic=True)
