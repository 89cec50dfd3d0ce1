"""A report of a week, of a month and of everything, once the history has been scanned for secrets."""

from collections.abc import Iterator

from ..bench import Bench
from ..measurements import Timing

_BUSIEST = "select {} from usage_totals where ts is not null group by 1 order by count(*) desc limit 1"


def measure(bench: Bench) -> Iterator[Timing]:
    bench.ensure_synced()
    [(monday, sunday)] = bench.rows(
        _BUSIEST.format("date(ts, '-6 days', 'weekday 1'), date(ts, 'weekday 0')")
    )
    [(month,)] = bench.rows(_BUSIEST.format("substr(ts, 1, 7)"))
    bench.cli("report")
    for name, since, until in (("week", monday, sunday), ("month", month, month)):
        seconds = bench.median_seconds("report", "--since", since, "--until", until, "--tz", "UTC")
        yield Timing(f"`report` of the busiest {name}, start-up included", seconds, 0.1)
    seconds = bench.median_seconds("report", "--period", "all")
    yield Timing("`report` of the whole history, start-up included", seconds, 0.1)
