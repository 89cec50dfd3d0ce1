"""Ten times the history, very many sessions, and one very large file. B stays that of the usual history."""

import shutil
from collections.abc import Iterator
from statistics import median

from agent_history_ingest.demo.transcripts import ClaudeHome

from ..bench import Bench
from ..measurements import MB, Measurement, Share, Size, Timing
from ..processes import BenchmarkError
from . import finding, pages, questions
from .sync import check_totals

_TIMES = 10
_SQL_TIME_LIMIT_SECONDS = 15
_TINY_SESSIONS, _LARGE_FILE_BYTES = 50_000, 600 * MB


def measure(bench: Bench) -> Iterator[Measurement]:
    for name, part in (("tenfold", _tenfold), ("tiny", _tiny_sessions), ("large-file", _one_large_file)):
        other = Bench(bench.folder / name, bench.runs)
        yield from part(bench, other)
        shutil.rmtree(other.folder)


def _tenfold(usual: Bench, large: Bench) -> Iterator[Measurement]:
    large.use_history(usual.large or large.folder / "made", _TIMES * round(usual.raw_bytes / MB))
    once, first = usual.first_sync(watch_memory=True), large.first_sync(watch_memory=True)
    check_totals(large)
    yield Timing("Tenfold: first sync", first.seconds)
    yield Share("Tenfold: first sync, of the usual one's time", 100 * first.seconds / once.seconds, 1200)
    yield Size("Tenfold: peak memory of all processes", first.peak_bytes / MB, 400)
    yield Timing("Tenfold: sync with nothing changed", large.median_seconds("sync", *large.sources), 0.15)
    for each in [*finding.alone(large), *pages.measure(large)]:
        if isinstance(each, Timing):
            yield Timing(f"Tenfold: {each.name}", each.seconds, 0.2)
    seconds = questions.timings(large)
    slowest = max(seconds, key=seconds.__getitem__)
    yield Timing("Tenfold: the median question", median(seconds.values()))
    share = 100 * seconds[slowest] / _SQL_TIME_LIMIT_SECONDS
    yield Share(f"Tenfold: the slowest question, `{slowest}`, of the time limit", share, 100)


def _tiny_sessions(_: Bench, bench: Bench) -> Iterator[Measurement]:
    for number in range(_TINY_SESSIONS):
        session = ClaudeHome(bench.history / "claude", str(number)).session(cwd=f"/work/{number % 100}")
        session.prompt(f"What is {number} squared?")
        session.reply(str(number**2))
        session.save()
    yield from _synced(bench, f"{_TINY_SESSIONS:,} tiny sessions", _TINY_SESSIONS)


def _one_large_file(usual: Bench, bench: Bench) -> Iterator[Measurement]:
    outputs = [text for (text,) in usual.rows("select output from item_blobs where output <> '' limit 5000")]
    session = ClaudeHome(bench.history / "claude").session()

    def grow(steps: range) -> int:
        for step in steps:
            if step % 20 == 0:
                session.prompt(f"Go on with step {step}.")
            session.run(f"make step{step}", outputs[step % len(outputs)])
        session.save()
        return session.path.stat().st_size

    responses = len(outputs) * _LARGE_FILE_BYTES // grow(range(len(outputs)))
    written = grow(range(len(outputs), responses))
    yield from _synced(bench, f"One file of {written / MB:.0f} MB", responses)


def _synced(bench: Bench, name: str, responses: int) -> Iterator[Measurement]:
    first = bench.first_sync(watch_memory=True)
    [(found,)] = bench.rows("select count(*) from usage_events")
    if found != responses:
        raise BenchmarkError(f"{name}: {found} responses were stored, not {responses}.")
    yield Timing(f"{name}: first sync", first.seconds)
    yield Size(f"{name}: peak memory of all processes", first.peak_bytes / MB, 400)
    yield Timing(f"{name}: sync with nothing changed", bench.median_seconds("sync", *bench.sources))
    slowest, page = max(
        (each.seconds, each.name) for each in pages.measure(bench) if isinstance(each, Timing)
    )
    yield Timing(f"{name}: the slowest page ({page.removeprefix('Page: ')})", slowest)
