"""The rates that ship with the package. `scripts/snapshot_prices.py` writes the data and the date."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .rates import PastRate, Rate

SNAPSHOT_DATE = "2026-12-25"


def snapshot_rates() -> "list[Rate]":
    # Imported late: a sync with nothing to do needs only the date.
    from .rates import Rate

    return _read("snapshot.jsonl", Rate)


def snapshot_past() -> "list[PastRate]":
    from .rates import PastRate

    return _read("past.jsonl", PastRate)


def _read(name: str, kind: type) -> list[Any]:
    import msgspec

    return msgspec.json.Decoder(kind).decode_lines(Path(__file__).with_name(name).read_bytes())
