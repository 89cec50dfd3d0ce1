"""`prices` and `prices update`."""

from contextlib import closing
from pathlib import Path

import click

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.machine.database import open_to_read, setting
from agent_history_ingest.model import times
from agent_history_ingest.pricing.snapshot import SNAPSHOT_DATE, snapshot_rates
from agent_history_ingest.store import prices
from agent_history_ingest.store.connection import transaction, writing

from ..base.formatting import counted
from ..reports import holdings
from . import options, terminal
from .status import print_totals, unpriced_warning

_SHOWN = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


@click.group("prices", invoke_without_command=True)
@click.option("--model", type=options.TEXT, default="", help="Only models whose name contains this.")
@options.database
@options.json_output
@click.pass_context
def prices_command(ctx: click.Context, db: Path, model: str, as_json: bool) -> None:
    """List the rates in force, in dollars per million tokens.

    \b
    Example:
      agent-history prices --model opus
    """
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"db": db, "as_json": as_json}}
        return
    from msgspec.structs import asdict

    rates, version, warnings = snapshot_rates(), SNAPSHOT_DATE, []
    if db.exists():
        with closing(open_to_read(db)) as connection:
            rates = prices.stored_rates(connection) or rates
            version = setting(connection, "pricing_version") or version
            warnings = list(unpriced_warning(holdings.totals(connection)))
    in_force = {rate.model: asdict(rate) for rate in prices.with_overrides(rates, load_config().prices)}
    results = [rate for name, rate in sorted(in_force.items()) if model.lower() in name.lower()]
    if as_json:
        terminal.print_json({"pricing_version": version, "results": results, "warnings": warnings})
    else:
        rows = [
            [
                rate["model"],
                *(None if rate[name] is None else f"{rate[name]:g}" for name in _SHOWN),
                rate["source"],
            ]
            for rate in results
        ]
        terminal.print_table(("model", *_SHOWN, "source"), rows)
    terminal.warn(*warnings)


@prices_command.command("update")
@click.argument("location", metavar="[FILE|URL]", required=False)
@options.database
@options.json_output
def update_command(db: Path, location: str | None, as_json: bool) -> None:
    """Take in LiteLLM's price table, and reprice the history.

    With no argument, the table is downloaded from GitHub. No update removes a rate.

    \b
    Example:
      agent-history prices update model_prices_and_context_window.json
    """
    from agent_history_ingest.pricing.litellm import fetch_rates

    rates, overrides = fetch_rates(location), load_config().prices
    with writing(db, "prices update") as connection, transaction(connection):
        prices.keep_current(connection, overrides)
        changed = prices.update(connection, rates, overrides, times.now()[:10])
        totals = holdings.totals(connection)
    warnings = list(unpriced_warning(totals))
    if as_json:
        terminal.print_json(
            {"rates_read": len(rates), "rates_changed": changed, "totals": totals, "warnings": warnings}
        )
    else:
        click.echo(f"Read {counted(len(rates), 'rate')}; {changed:,} new or changed.")
        print_totals(db, totals)
    terminal.warn(*warnings)
