"""`prices` and `prices update`."""

from datetime import datetime
from pathlib import Path
from typing import cast

import click

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model import times
from agent_history_ingest.store import prices
from agent_history_ingest.store.connection import transaction, writing

from ..base.formatting import counted
from ..base.history import History
from ..base.records import Record
from ..reports import holdings
from ..reports.holdings import unpriced_warning
from . import options, terminal
from .derived import command
from .totals import print_totals

_SHOWN = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


@command("prices", cls=click.Group, invoke_without_command=True)
def prices_command(found: Record, history: History) -> None:
    exact = [
        rate | {name: f"{rate[name]:g}" for name in _SHOWN if rate[name] is not None}
        for rate in found["results"]
    ]
    terminal.print_records(("model", *_SHOWN, "source"), exact)


@cast(click.Group, prices_command).command("update")
@click.argument("location", metavar="[FILE|URL]", required=False)
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DAY",
    help="The day (UTC) from which changed rates hold. Default: today.",
)
@options.database
@options.json_output
def update_command(db: Path, location: str | None, since: datetime | None, as_json: bool) -> None:
    """Take in LiteLLM's price table, and price what was unpriced.

    With no argument, the table is downloaded from GitHub. Earlier responses keep the rates of their day.

    \b
    Example:
      agent-history prices update model_prices_and_context_window.json
    """
    from agent_history_ingest.pricing.litellm import fetch_rates

    rates, overrides = fetch_rates(location), load_config().prices
    with writing(db, "prices update") as connection, transaction(connection):
        prices.keep_current(connection, overrides)
        changed = prices.update(
            connection, rates, overrides, times.now()[:10], since.date().isoformat() if since else ""
        )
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
