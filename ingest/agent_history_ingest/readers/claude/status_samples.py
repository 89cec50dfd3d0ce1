"""The limits that Claude Code showed our status line, which no transcript has."""

from msgspec import Struct

from ...reader_api import LimitSample, Lines, Reading, normalised, times


class _Window(Struct):
    used_percentage: float | None = None
    resets_at: float | None = None

    def columns(self, minutes: int) -> tuple[int | None, float | None, str | None]:
        if self.used_percentage is None:
            return None, None, None
        return minutes, self.used_percentage, times.from_epoch_ms(1000 * (self.resets_at or -1))


class _Limits(Struct):
    five_hour: _Window | None = None
    seven_day: _Window | None = None


class _Sample(Struct):
    session_id: str | None = None
    timestamp: str | None = None
    rate_limits: _Limits | None = None


_LINES = Lines(_Sample, lambda record: "rate_limits" in record)


def read(reading: Reading) -> None:
    def take(sample: _Sample) -> None:
        reading.checkpoint(None)
        if not (sample.session_id and sample.rate_limits and (ts := normalised(sample.timestamp))):
            reading.bad_line("a sample without its session, time or limits")
            return
        five_hours = (sample.rate_limits.five_hour or _Window()).columns(300)
        week = (sample.rate_limits.seven_day or _Window()).columns(10_080)
        reading.emit([LimitSample(sample.session_id, ts, *five_hours, *week)])

    _LINES.read(reading, take)
