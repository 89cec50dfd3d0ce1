"""The rates that a history is billed at."""

from typing import TYPE_CHECKING

from agent_history_ingest.machine.database import setting
from agent_history_ingest.pricing.snapshot import SNAPSHOT_DATE, snapshot_rates
from agent_history_ingest.store import prices

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record
from . import holdings

if TYPE_CHECKING:
    from agent_history_ingest.pricing.rates import Rate


def rates_in_force(history: History) -> "list[Rate]":
    stored = history.path.exists() and prices.stored_rates(history.db_alone)
    return list(prices.with_overrides(stored or snapshot_rates(), history.config.prices))


@capability(
    "prices",
    Parameter("model", "Only models whose name contains this."),
    example="agent-history prices --model opus",
)
def list_prices(history: History, model: str) -> Record:
    """List the rates in force, in dollars per million tokens."""
    from msgspec.structs import asdict

    in_force = {rate.model: asdict(rate) for rate in rates_in_force(history)}
    is_stored = history.path.exists()
    return {
        "pricing_version": (is_stored and setting(history.db_alone, "pricing_version")) or SNAPSHOT_DATE,
        "results": [rate for name, rate in sorted(in_force.items()) if model.lower() in name.lower()],
        "warnings": list(holdings.unpriced_warning(holdings.totals(history.db_alone))) if is_stored else [],
    }
