"""The time inside a story."""

from datetime import UTC, datetime, timedelta

DEFAULT_START = "2026-12-01T10:00:00Z"


class Clock:
    """A moment in UTC that moves only when told to, and only forward."""

    def __init__(self, at: str | datetime) -> None:
        moment = datetime.fromisoformat(at) if isinstance(at, str) else at
        self.now = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

    def advance(self, seconds: float = 1) -> None:
        self.now += timedelta(milliseconds=round(seconds * 1000))

    def catch_up(self, moment: datetime) -> None:
        self.now = max(self.now, moment)

    @property
    def stamp(self) -> str:
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def epoch_ms(self) -> int:
        return round(self.now.timestamp() * 1000)
