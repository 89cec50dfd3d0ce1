"""Times as they are stored: UTC, ISO 8601, to the millisecond, so that text order is time order."""

from datetime import UTC, datetime, timedelta

__all__ = ["from_epoch_ms", "ms_between", "normalised", "stamp"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# A time outside these is a placeholder or a mistake of unit, and would stretch every period that holds it.
_EARLIEST, _LATEST = "1970", "2100"


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def days_ago(days: float) -> str:
    return stamp(datetime.now(UTC) - timedelta(days=days))


def _plausible(text: str) -> str | None:
    return text if _EARLIEST < text < _LATEST else None


def normalised(text: str | None) -> str | None:
    """The stored form of a plausible ISO time; one without a zone is UTC. None for anything else."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if len(text) == 24 and text[4:20:3] == "--T::." and text[23] == "Z":
            return _plausible(text)
        return _plausible(stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC)))
    except (ValueError, OverflowError):
        return None


def from_epoch_ms(milliseconds: object) -> str | None:
    if not isinstance(milliseconds, int | float):
        return None
    try:
        return _plausible(stamp(_EPOCH + milliseconds * _MILLISECOND))
    except (ValueError, OverflowError):
        return None


def ms_between(start: str | None, end: str | None) -> int | None:
    """None when either time is unknown, or the clock ran backwards."""
    if start is None or end is None or end < start:
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)) // _MILLISECOND


def after(moment: datetime, milliseconds: int) -> datetime:
    return moment + milliseconds * _MILLISECOND
