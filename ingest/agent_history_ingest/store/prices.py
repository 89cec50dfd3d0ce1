"""The rates that a database is priced by, and repricing it when they change."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..machine.database import setting
from ..pricing.snapshot import SNAPSHOT_DATE, snapshot_past, snapshot_rates
from .statements import choose, column, run, set_setting
from .totals import total_sessions, total_threads

if TYPE_CHECKING:
    from ..pricing.rates import PastRate, Rate


def stored_rates(db: sqlite3.Connection, schema: str = "main") -> "list[Rate]":
    from ..pricing.rates import Rate

    return [
        Rate(*row) for row in db.execute(f"select {', '.join(Rate.__struct_fields__)} from {schema}.prices")
    ]


def past_rates(db: sqlite3.Connection, schema: str = "main") -> "list[PastRate]":
    from ..pricing.rates import PastRate

    sql = f"select {', '.join(PastRate.__struct_fields__)} from {schema}.past_prices order by model, until"
    return [PastRate(*row) for row in db.execute(sql)]


def rates_in_force(db: sqlite3.Connection) -> "list[Rate]":
    """The stored rates, past and present, followed by the config file's as they were at the last write."""
    return with_overrides(
        stored_rates(db), json.loads(setting(db, "price_overrides") or "{}"), past_rates(db)
    )


def with_overrides(
    rates: "list[Rate]", overrides: Mapping[str, object], past: "Sequence[PastRate]" = ()
) -> "list[Rate]":
    from ..pricing.rates import rates_from_config

    return [*past, *rates, *rates_from_config(overrides, {rate.model: rate for rate in rates}, past)]


def lend_to_sql(db: sqlite3.Connection) -> None:
    """Define `cost()`, which takes the COST_COLUMNS."""
    from ..pricing.book import PriceBook

    db.create_function("cost", -1, PriceBook(rates_in_force(db)).cost, deterministic=True)


def keep_current(db: sqlite3.Connection, overrides: Mapping[str, object]) -> None:
    """Take in a newer snapshot or changed overrides. With neither, this costs three look-ups."""
    if _lacks_snapshot(db) or setting(db, "price_overrides") != _as_text(overrides):
        update(db, [], overrides)


def _lacks_snapshot(db: sqlite3.Connection) -> bool:
    has_past = db.execute("select 1 from main.past_prices").fetchone()
    return not has_past or (setting(db, "snapshot_date") or "") < SNAPSHOT_DATE


def _as_text(overrides: Mapping[str, object]) -> str:
    return json.dumps(overrides, default=str, skipkeys=True)


def update(
    db: sqlite3.Connection,
    newer: "Iterable[Rate]",
    overrides: Mapping[str, object],
    date: str = "",
    since: str = "",
    past: "Iterable[PastRate]" = (),
) -> int:
    """Lay the rates of `date` over the stored ones, and reprice. Returns how many are new or changed.

    A rate that they change still holds before `since`, which is that date unless it is known better.
    """
    import msgspec

    from ..pricing.rates import PastRate, has_changed, merge_rates

    stored, dated = {rate.model: rate for rate in stored_rates(db)}, setting(db, "prices_date") or ""
    rates, past = list(stored.values()), list(past)
    if _lacks_snapshot(db):
        snapshot, past = snapshot_rates(), snapshot_past() + past
        rates = merge_rates(snapshot, rates) if dated > SNAPSHOT_DATE else merge_rates(rates, snapshot)
        set_setting(db, "snapshot_date", SNAPSHOT_DATE)
    rates = merge_rates(rates, newer)
    dated_already = {rate.model for rate in past if rate.until > dated}
    dated = max(dated, SNAPSHOT_DATE, date)
    for rate in rates:
        old = stored.get(rate.model)
        if old and has_changed(old, rate) and rate.model not in dated_already:
            ending = [rate.model, since or dated]
            # What held just before that day goes on holding.
            db.execute(
                "update or ignore past_prices set until = ?2 where model = ?1 "
                "and until = (select min(until) from past_prices where model = ?1 and until >= ?2)",
                ending,
            )
            db.execute("delete from past_prices where model = ? and until > ?", ending)
            past.append(PastRate(**msgspec.structs.asdict(old), until=ending[1]))
    _store(db, "ignore into past_prices", past)
    in_force = with_overrides(rates, overrides, past_rates(db))
    version = f"{dated}.{hashlib.sha256(msgspec.json.encode(in_force)).hexdigest()[:4]}"
    _store(db, "replace into prices", rates)
    db.execute("update prices set pricing_version = ?", [version])
    for key, value in {
        "prices_date": dated,
        "price_overrides": _as_text(overrides),
        "pricing_version": version,
    }.items():
        set_setting(db, key, value)
    _reprice(db, version)
    figures = {model: msgspec.structs.astuple(rate)[2:] for model, rate in stored.items()}
    return sum(figures.get(rate.model) != msgspec.structs.astuple(rate)[2:] for rate in rates)


def _store(db: sqlite3.Connection, how: str, rates: "Sequence[Rate]") -> None:
    from msgspec.structs import astuple

    if columns := rates and rates[0].__struct_fields__:
        values = ", ".join("?" * len(columns))
        db.executemany(f"insert or {how} ({', '.join(columns)}) values ({values})", map(astuple, rates))


def _reprice(db: sqlite3.Connection, version: str) -> None:
    from ..pricing.book import COST_COLUMNS

    lend_to_sql(db)
    db.execute(f"update main.responses set pricing_version = ?, usd = cost({COST_COLUMNS})", [version])
    threads = column(db, "select thread_id from threads")
    estimate_missing_output(db, threads)
    total_threads(db, threads)
    total_sessions(db, threads)
    db.execute("delete from model_rates")
    note_models(db, threads)


def estimate_missing_output(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    choose(db, thread_ids)
    run(db, "missing_output")
    unpriced = "thread_id in chosen and missing_output_tokens is not null"
    if db.execute(f"select 1 from main.responses where {unpriced}").fetchone():
        from ..pricing.book import COST_COLUMNS

        lend_to_sql(db)
        whole = COST_COLUMNS.replace("output_tokens", "output_tokens + missing_output_tokens")
        db.execute(
            f"update main.responses set missing_usd = cost({whole}) - cost({COST_COLUMNS}) where {unpriced}"
        )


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
