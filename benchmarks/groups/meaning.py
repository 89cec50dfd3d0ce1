"""`embed`, and a question on a server that has the model. It downloads the default model."""

import time
from collections.abc import Iterator
from statistics import median
from urllib.parse import urlencode

from agent_history_ingest.machine.companions import VECTORS

from ..bench import Bench
from ..measurements import Measurement, Size, Timing
from .finding import QUESTION
from .serving import PAGES, get, serving


def measure(bench: Bench) -> Iterator[Measurement]:
    from datasette_agent_history.search.encoder import DEFAULT_MODEL, fetch

    file = VECTORS.beside(bench.db)
    try:
        run = bench.cli("embed", "--model", fetch(DEFAULT_MODEL), watch_memory=True)
        yield Timing("`embed` of everything", run.seconds, 15)
        yield Size("`embed`: peak memory", run.peak_bytes / 1e6, 500)
        yield Size("`embed`: the file of vectors", file.stat().st_size / 1e6)
        with serving(bench, bench.db) as address:
            seconds = []
            for _ in range(bench.runs + 1):
                started = time.perf_counter()
                get(f"{address}{PAGES}/search.json?{urlencode({'q': QUESTION, 'limit': 10})}")
                seconds.append(time.perf_counter() - started)
        yield Timing("A ten-word question with the model, on a running server", median(seconds[1:]), 0.05)
    finally:
        file.unlink(missing_ok=True)
