"""Each question, timed in this process as a served one would be, and all the checks."""

import statistics
import time
from collections.abc import Iterator

from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.question import Question
from datasette_agent_history.questions.registry import built_in, questions_in

from ..bench import Bench
from ..measurements import Timing

_SLOWEST_SHOWN = 3


def measure(bench: Bench) -> Iterator[Timing]:
    yield from slowest(bench)
    yield Timing("All checks, start-up included", bench.median_seconds("check"), 0.3)


def slowest(bench: Bench) -> Iterator[Timing]:
    bench.ensure_synced()
    seconds = {question.name: _median(bench, question) for question in questions_in(built_in())}
    yield Timing(f"The median of {len(seconds)} questions", statistics.median(seconds.values()), 0.05)
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:_SLOWEST_SHOWN]:
        yield Timing(f"Among the slowest questions: `{name}`", seconds[name], 0.05)


def _median(bench: Bench, question: Question) -> float:
    runs = []
    for _ in range(bench.runs):
        with reading(bench.db) as db:
            started = time.perf_counter()
            ask(db, question)
            runs.append(time.perf_counter() - started)
    return statistics.median(runs)
