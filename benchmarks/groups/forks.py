"""Histories that are nearly all copies: a long chain of forks, and many forks of one session."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import median

from ..appending import RUNTIMES
from ..bench import Bench
from ..measurements import MB, Factor, Measurement, Timing
from ..synthetic.forks import Forks
from .sync import one_more_turn, require_totals

_SHAPES: dict[str, tuple[str, Callable[[Forks], None]]] = {
    "chain": ("a chain of 200 forks", lambda forks: forks.chain(200)),
    "10": ("10 forks of one session", lambda forks: forks.fan(10, turns=60)),
    "50": ("50 forks of one session", lambda forks: forks.fan(50, turns=60)),
}


def _processor_seconds(bench: Bench) -> float:
    return median(bench.first_sync().processor_seconds for _ in range(bench.runs))


@cache
def _ordinary_seconds_for_a_byte(usual: Bench) -> float:
    return _processor_seconds(usual) / usual.raw_bytes


def _measure(runtime: str, shape: str, usual: Bench) -> Iterator[Measurement]:
    title, grow = _SHAPES[shape]
    with usual.another("forks") as bench:
        grow(forks := Forks(runtime, bench.history / runtime))
        newest = next(forks.home.save().rglob(f"*{forks.newest.id}.jsonl"))
        name, bill = f"{runtime}, {title} ({bench.raw_bytes / MB:.0f} MB)", forks.home.billed
        seconds = _processor_seconds(bench)
        require_totals(
            bench, runtime, responses=bill.responses, input_tokens=bill.full_input, output_tokens=bill.output
        )
        yield Timing(f"{name}: processor time of a first sync", seconds)
        times = seconds / bench.raw_bytes / _ordinary_seconds_for_a_byte(usual)
        yield Factor(f"{name}: for each byte, against an ordinary history", times, 2)
        yield Timing(f"{name}: one more turn", one_more_turn(bench, newest), 0.1)


PARTS = {f"{runtime}-{shape}": partial(_measure, runtime, shape) for runtime in RUNTIMES for shape in _SHAPES}
