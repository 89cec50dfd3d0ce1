"""Ten times the bytes, the files and the turns, and two extremes. B stays that of the usual history."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from statistics import median

from agent_history_ingest.demo.transcripts import ClaudeHome

from ..bench import Bench, Part
from ..measurements import MB, Factor, Measurement, Size, Timing
from ..processes import BenchmarkError
from . import finding, pages, questions
from .sync import check_totals, require_totals

_TIMES, _MOST_TIMES, _FEW = 10, 11, 2_000
_TINY_SESSIONS, _LARGE_FILE_BYTES = 50_000, 600 * MB


@cache
def _tenfold(usual: Bench) -> Bench:
    large = Bench(usual.folder / "tenfold", usual.runs)
    large.use_history(usual.large or large.folder / "made", _TIMES * round(usual.raw_bytes / MB))
    if usual.large and round(times := large.raw_bytes / usual.raw_bytes) != _TIMES:
        raise BenchmarkError(
            f"{usual.large} is {times:.1f} times the history's size. Give --large a new folder."
        )
    return large


def _bytes(usual: Bench) -> Iterator[Measurement]:
    large = _tenfold(usual)
    once = median(usual.first_sync(watch_memory=True).seconds for _ in range(usual.runs))
    first = large.first_sync(watch_memory=True)
    check_totals(large)
    yield Timing("Tenfold: first sync", first.seconds)
    yield Factor("Ten times the bytes: first sync", first.seconds / once, _MOST_TIMES)
    yield Size("Tenfold: peak memory of all processes", first.peak_bytes / MB, 400)
    yield Timing("Tenfold: sync with nothing changed", large.median_seconds("sync", *large.sources), 0.15)


def _reading(usual: Bench, *parts: Part) -> Iterator[Measurement]:
    large = _tenfold(usual)
    for each in chain.from_iterable(part(large) for part in parts):
        if isinstance(each, Timing):
            yield Timing(f"Tenfold: {each.name}", each.seconds, 0.05 if pages.OVERVIEW in each.name else 0.2)


def _write_sessions(bench: Bench, count: int) -> None:
    for number in range(count):
        session = ClaudeHome(bench.history / "claude", str(number)).session(cwd=f"/work/{number % 100}")
        session.prompt(f"What is {number} squared?")
        session.reply(str(number**2))
        session.save()


def _write_turns(bench: Bench, count: int) -> None:
    session = ClaudeHome(bench.history / "claude").session()
    for number in range(count):
        session.prompt(f"What is {number} squared?")
        session.reply(str(number**2))
    session.save()


def _growth(usual: Bench, things: str, write: Callable[[Bench, int], None]) -> Iterator[Measurement]:
    seconds = []
    for count in (_FEW, _TIMES * _FEW):
        with usual.another(things) as bench:
            write(bench, count)
            seconds.append(median(bench.first_sync().seconds for _ in range(bench.runs)))
            require_totals(bench, "claude", responses=count)
        yield Timing(f"{count:,} small {things}: first sync", seconds[-1])
    yield Factor(f"Ten times the {things}: first sync", seconds[1] / seconds[0], _MOST_TIMES)


def _tiny_sessions(usual: Bench) -> Iterator[Measurement]:
    with usual.another("tiny") as bench:
        _write_sessions(bench, _TINY_SESSIONS)
        yield from _synced(bench, f"{_TINY_SESSIONS:,} tiny sessions", _TINY_SESSIONS)


def _large_file(usual: Bench) -> Iterator[Measurement]:
    with usual.another("large-file") as bench:
        yield from _one_large_file(usual, bench)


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
    require_totals(bench, "claude", responses=responses)
    yield Timing(f"{name}: first sync", first.seconds)
    yield Size(f"{name}: peak memory of all processes", first.peak_bytes / MB, 400)
    yield Timing(f"{name}: sync with nothing changed", bench.median_seconds("sync", *bench.sources))
    slowest, page = max(
        (each.seconds, each.name) for each in pages.measure(bench) if isinstance(each, Timing)
    )
    yield Timing(f"{name}: the slowest page ({page.removeprefix('Page: ')})", slowest)


PARTS: dict[str, Part] = {
    "bytes": _bytes,
    "reading": lambda bench: _reading(bench, finding.alone, pages.measure, questions.slowest),
    "filters": lambda bench: _reading(bench, questions.slowest_filtered, pages.over_everything),
    "files": lambda bench: _growth(bench, "files", _write_sessions),
    "turns": lambda bench: _growth(bench, "turns", _write_turns),
    "tiny": _tiny_sessions,
    "large-file": _large_file,
}
