from datetime import UTC, datetime

import pytest

from agent_history_ingest.model import periods
from agent_history_ingest.model.errors import BadInputError


@pytest.fixture(autouse=True)
def late_on_a_sunday(monkeypatch):
    """It is already Monday, 1 June, in Tokyo."""

    class Fixed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 5, 31, 22, 20, tzinfo=UTC).astimezone(tz)

    monkeypatch.setattr(periods, "datetime", Fixed)


@pytest.mark.parametrize(
    ("text", "zone", "since", "until"),
    [
        ("this-week", "UTC", "2026-05-25T00:00", "2026-06-01T00:00"),
        ("this-week", "Asia/Tokyo", "2026-05-31T15:00", "2026-06-07T15:00"),
        ("Last-Week", "UTC", "2026-05-18T00:00", "2026-05-25T00:00"),
        ("last-month", "UTC", "2026-04-01T00:00", "2026-05-01T00:00"),
        ("last-month", "Asia/Tokyo", "2026-04-30T15:00", "2026-05-31T15:00"),
        ("2026-W01", "UTC", "2025-12-29T00:00", "2026-01-05T00:00"),
        # The clocks go forward in this week, so it is an hour short.
        ("2026-w13", "Europe/Paris", "2026-03-22T23:00", "2026-03-29T22:00"),
        ("2025-12", "UTC", "2025-12-01T00:00", "2026-01-01T00:00"),
        ("1y", "UTC", "2025-05-31T22:15", "2025-05-31T22:15"),
        ("3mo", "UTC", "2026-02-28T22:15", "2026-02-28T22:15"),
        ("90m", "UTC", "2026-05-31T20:45", "2026-05-31T20:45"),
        ("90min", "UTC", "2026-05-31T20:45", "2026-05-31T20:45"),
    ],
)
def test_where_a_period_starts_and_ends(text, zone, since, until):
    bounds = [periods.moment(text, periods.time_zone(zone), name) for name in ("since", "until")]
    assert bounds == [f"{since}:00.000Z", f"{until}:00.000Z"]


@pytest.mark.parametrize("text", ["2025-W53", "2026-W00", "2026-13", "9999y", "next-week"])
def test_a_period_that_the_calendar_lacks_is_refused_by_name(text):
    with pytest.raises(BadInputError, match=f"until must be like .* not '{text}'"):
        periods.moment(text, UTC, "until")


def test_only_the_unit_that_could_mean_months_is_warned_of():
    assert periods.read_as_minutes({"since": "3M", "until": "2min", "before": "3mo", "tag": "3m"}) == [
        "since 3m was read as minutes. Write 3mo for months, or 3min for minutes."
    ]
