"""Each page's time and size, through Datasette in a process of its own."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Iterator

from ..bench import BEFORE_ALL, Bench
from ..measurements import MB, Measurement, Size, Timing
from ..processes import BenchmarkError, run
from .finding import commonest_word

_HOME = "/-/history/history"
OVERVIEW = "Overview"
# They keep a scan for secrets and the clusters of errors, which the groups `report` and `errors` are about.
_SLOW_AT_FIRST = ("report", "errors")
_MOST_MEGABYTES = 0.5


def measure(bench: Bench) -> Iterator[Measurement]:
    ((longest,),) = bench.rows("select thread_id from items group by 1 order by count(*) desc limit 1")
    ((last,),) = bench.rows(
        "select item_id from items where thread_id = ? order by seq desc limit 1", longest
    )
    ((widest,),) = bench.rows("select lineage_id from sessions order by thread_count desc limit 1")
    word = commonest_word(bench)
    pages = [
        (OVERVIEW, "", 0.05),
        (f"{OVERVIEW} of all time", "?period=all", 0.05),
        ("Sessions", "sessions", 0.05),
        ("The largest session", f"session/{longest}", 0.05),
        ("A permalink to its last item", f"session/{last}", 0.05),
        ("Its failures", f"session/{longest}?only=failures", 0.05),
        ("The widest lineage", f"lineage/{widest}", 0.05),
        ("An ordinary search", "search?q=parser+error", 0.05),
        (f"A search for the commonest word, `{word}`", f"search?q={word}", 0.1),
        ("Questions", "questions", 0.05),
        ("Limits", "limits", 0.05),
        ("Health", "health", 0.05),
        ("Advice", "advice", 0.1),
        ("Report", "report", 0.1),
        ("Recurring errors", "errors", 0.1),
    ]
    results = _fetched(bench, [path for _, path, _ in pages])
    for (name, _, bound), (seconds, _) in zip(pages, results, strict=True):
        yield Timing(f"Page: {name}", seconds, bound)
    yield Size("The largest of those pages", max(size for _, size in results) / MB, _MOST_MEGABYTES)


def over_everything(bench: Bench) -> Iterator[Timing]:
    """The pages that show only recent work unless they are given a period."""
    bench.ensure_synced()
    names = ("advice", "report", "limits")
    results = _fetched(bench, [f"{name}?since={BEFORE_ALL}" for name in names])
    for name, (seconds, _) in zip(names, results, strict=True):
        yield Timing(f"Page: {name} on the whole history", seconds)


def _fetched(bench: Bench, paths: list[str]) -> list[list[float]]:
    command = [sys.executable, "-m", __name__, str(bench.db), str(bench.runs), *paths]
    return list(json.loads(run(command, bench.environment).stdout))


async def _fetch(db: str, runs: int, paths: list[str]) -> list[tuple[float, int]]:
    from datasette.app import Datasette

    datasette, results = Datasette([db]), []
    await datasette.invoke_startup()
    for path in paths:
        seconds = []
        if path in _SLOW_AT_FIRST:
            await datasette.client.get(f"{_HOME}/{path}")
        for _ in range(runs):
            started = time.perf_counter()
            response = await datasette.client.get(f"{_HOME}/{path}")
            seconds.append(time.perf_counter() - started)
        if response.status_code != 200:
            raise BenchmarkError(f"{path} answered {response.status_code}.")
        results.append((statistics.median(seconds), len(response.content)))
    return results


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_fetch(sys.argv[1], int(sys.argv[2]), sys.argv[3:]))))
