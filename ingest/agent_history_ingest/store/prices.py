"""The rates that a database is priced by, and repricing it when they change."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ..machine.database import setting
from ..pricing.snapshot import SNAPSHOT_DATE, snapshot_rates
from .statements import choose, column, set_setting
from .totals import total_sessions, total_threads

if TYPE_CHECKING:
    from ..pricing.rates import Rate

_REPRICE = """
    update main.responses set pricing_version = ?, usd = cost(
        model, input_tokens, cached_input_tokens, cache_write_input_tokens, cache_write_1h_input_tokens,
        output_tokens, speed, service_tier, inference_geo, web_searches
    )
"""


def stored_rates(db: sqlite3.Connection) -> "list[Rate]":
    from ..pricing.rates import Rate

    return [Rate(*row) for row in db.execute(f"select {', '.join(Rate.__struct_fields__)} from prices")]


def rates_in_force(db: sqlite3.Connection) -> "list[Rate]":
    """The stored rates, followed by the config file's as they were at the last write."""
    return with_overrides(stored_rates(db), json.loads(setting(db, "price_overrides") or "{}"))


def with_overrides(rates: "list[Rate]", overrides: Mapping[str, object]) -> "list[Rate]":
    from ..pricing.rates import rates_from_config

    return [*rates, *rates_from_config(overrides, {rate.model: rate for rate in rates})]


def keep_current(db: sqlite3.Connection, overrides: Mapping[str, object]) -> None:
    """Take in a newer snapshot or changed overrides. With neither, this costs two look-ups."""
    if (setting(db, "snapshot_date") or "") < SNAPSHOT_DATE or setting(db, "price_overrides") != _as_text(
        overrides
    ):
        update(db, [], overrides)


def _as_text(overrides: Mapping[str, object]) -> str:
    return json.dumps(overrides, default=str, skipkeys=True)


def update(
    db: sqlite3.Connection, newer: "Iterable[Rate]", overrides: Mapping[str, object], date: str = ""
) -> int:
    """Lay rates over the stored ones and reprice. Returns how many are new or changed."""
    import msgspec

    from ..pricing.rates import Rate, merge_rates

    stored, dated = stored_rates(db), setting(db, "prices_date") or ""
    rates = stored
    if (setting(db, "snapshot_date") or "") < SNAPSHOT_DATE:
        snapshot = snapshot_rates()
        rates = merge_rates(snapshot, stored) if dated > SNAPSHOT_DATE else merge_rates(stored, snapshot)
        set_setting(db, "snapshot_date", SNAPSHOT_DATE)
    rates = merge_rates(rates, newer)
    in_force = with_overrides(rates, overrides)
    dated = max(dated, SNAPSHOT_DATE, date)
    version = f"{dated}.{hashlib.sha256(msgspec.json.encode(in_force)).hexdigest()[:4]}"
    columns = [*Rate.__struct_fields__, "pricing_version"]
    db.executemany(
        f"insert or replace into prices ({', '.join(columns)}) values ({', '.join('?' * len(columns))})",
        [(*msgspec.structs.astuple(rate), version) for rate in rates],
    )
    for key, value in {
        "prices_date": dated,
        "price_overrides": _as_text(overrides),
        "pricing_version": version,
    }.items():
        set_setting(db, key, value)
    _reprice(db, in_force, version)
    figures = {rate.model: msgspec.structs.astuple(rate)[2:] for rate in stored}
    return sum(figures.get(rate.model) != msgspec.structs.astuple(rate)[2:] for rate in rates)


def _reprice(db: sqlite3.Connection, rates: "list[Rate]", version: str) -> None:
    from ..pricing.book import PriceBook

    db.create_function("cost", 10, PriceBook(rates).cost, deterministic=True)
    db.execute(_REPRICE, [version])
    threads = column(db, "select thread_id from threads")
    total_threads(db, threads)
    total_sessions(db, threads)
    db.execute("delete from model_rates")
    note_models(db, threads)


def note_models(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    """Resolve the name of each model that these threads used, so that SQL can join to its rates."""
    choose(db, thread_ids)
    new = column(
        db,
        "select model from usage_totals where thread_id in chosen and model is not null "
        "except select model from model_rates",
    )
    if new:
        from ..pricing.book import PriceBook

        book = PriceBook(rates_in_force(db))
        for model in new:
            rate = book.rate(model)
            figures = (
                [rate.model, rate.source, *book.usual_prices(model), rate.context_window]
                if rate
                else [None] * 8
            )
            db.execute("insert into model_rates values (?, ?, ?, ?, ?, ?, ?, ?, ?)", [model, *figures])
