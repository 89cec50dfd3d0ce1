"""The rates that ship with the package. `scripts/snapshot_prices.py` writes the data and the date."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .rates import Rate

SNAPSHOT_DATE = "2026-12-25"


def snapshot_rates() -> "list[Rate]":
    # Imported late: a sync with nothing to do needs only the date.
    from pathlib import Path

    import msgspec

    from .rates import Rate

    return msgspec.json.Decoder(Rate).decode_lines(Path(__file__).with_name("snapshot.jsonl").read_bytes())
