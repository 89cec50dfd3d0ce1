"""Each question, timed in this process as a served one would be, and all the checks."""

import statistics
import time
from collections.abc import Iterator, Mapping
from functools import partial

from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.question import Question
from datasette_agent_history.questions.registry import built_in, questions_in

from ..bench import BEFORE_ALL, Bench
from ..measurements import Timing

_SLOWEST_SHOWN = 3


def measure(bench: Bench) -> Iterator[Timing]:
    yield from slowest(bench)
    yield Timing("All checks, start-up included", bench.median_seconds("check"), 0.3)


def slowest(bench: Bench) -> Iterator[Timing]:
    bench.ensure_synced()
    seconds = {question.name: _median(bench, question, {}) for question in questions_in(built_in())}
    yield Timing(f"The median of {len(seconds)} questions", statistics.median(seconds.values()), 0.05)
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:_SLOWEST_SHOWN]:
        yield Timing(f"Among the slowest questions: `{name}`", seconds[name], 0.05)


def slowest_filtered(bench: Bench) -> Iterator[Timing]:
    """With periods, and with the commonest model and branch, since a filter that keeps most costs most."""
    commonest = "select {} from usage_totals group by 1 order by count(*) desc limit 1"
    for name, value in (
        ("since", BEFORE_ALL),
        ("since", bench.start_of_last_30_days()),
        ("model", bench.rows(commonest.format("model"))[0][0]),
        ("branch", bench.rows(commonest.format("git_branch"))[0][0]),
    ):
        able = [question for question in questions_in(built_in()) if name in question.parameters]
        question = max(able, key=partial(_once, bench, filters={name: value}))
        seconds = _median(bench, question, {name: value})
        yield Timing(f"The slowest question with `{name}={value}`: `{question.name}`", seconds)


def _median(bench: Bench, question: Question, filters: Mapping[str, str]) -> float:
    return statistics.median(_once(bench, question, filters) for _ in range(bench.runs))


def _once(bench: Bench, question: Question, filters: Mapping[str, str]) -> float:
    with reading(bench.db) as db:
        started = time.perf_counter()
        ask(db, question, filters)
        return time.perf_counter() - started
