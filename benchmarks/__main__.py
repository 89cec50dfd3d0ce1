"""Measure the command line on a synthetic history or on your own, and exit 1 if a bound does not hold.

Times are medians, in units of B: the time that json_baseline.py takes on the same files, just before and after
each part. A shared machine's speed drifts too much for one B to serve a long run.
The bounds are set for 1,000 MB. On much less, start-up alone exceeds them.
"""

import argparse
import importlib
import os
import pkgutil
import statistics
import sys
import tempfile
from pathlib import Path

from . import groups
from .bench import Bench, Part
from .measurements import MB, Measurement, table
from .processes import BenchmarkError

# The sync group goes first, since it leaves the database that the others read. Those that add to the
# history go last.
_PLACES = {"sync": -1, "serving": 1}
GROUPS = sorted(
    (each.name for each in pkgutil.iter_modules(groups.__path__)), key=lambda n: _PLACES.get(n, 0)
)
_SYNTHETIC_ONLY = ("commits", "forks", "scale")


def _parts() -> dict[str, Part]:
    """A group has a function `measure`, or else `PARTS`, each of which can be run alone as GROUP:PART."""
    parts: dict[str, Part] = {}
    for group in GROUPS:
        module = importlib.import_module(f"{groups.__name__}.{group}")
        if hasattr(module, "PARTS"):
            parts |= {f"{group}:{name}": part for name, part in module.PARTS.items()}
        else:
            parts[group] = module.measure
    return parts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = ", ".join(_parts())
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"default: all ({names})")
    parser.add_argument("--mb", type=int, default=1000, help="size of a new history (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="runs of each timing (default: %(default)s)")
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--home", type=Path, metavar="DIR", help="measure a copy of this home's transcripts")
    given.add_argument("--history", type=Path, metavar="DIR", help="reuse this history, made if absent")
    parser.add_argument("--large", type=Path, metavar="DIR", help="the same, for that of ten times the size")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in (*GROUPS, *_parts())]:
        parser.error(f"no group is named {unknown[0]}. The groups are: {names}.")
    if min(arguments.mb, arguments.runs) < 1:
        parser.error("--mb and --runs must be at least 1.")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    measurements: list[tuple[Measurement, float]] = []
    with tempfile.TemporaryDirectory(prefix="agent-history-benchmark-") as folder:
        bench = Bench(Path(folder), arguments.runs, arguments.large)
        if arguments.home:
            bench.use_home(arguments.home)
        else:
            bench.use_history(arguments.history or bench.folder / "made", arguments.mb)
        size = bench.raw_bytes
        baselines = [bench.baseline()]
        for name, measure in _parts().items():
            group = name.partition(":")[0]
            if arguments.groups and not {name, group} & set(arguments.groups):
                continue
            if arguments.home and group in _SYNTHETIC_ONLY:
                print(f"Left out {name}: it needs the synthetic history.", file=sys.stderr)
                continue
            print(f"Measuring {name}", file=sys.stderr)
            found = list(measure(bench))
            baselines.append(bench.baseline())
            baseline = statistics.mean(baselines[-2:])
            for each in found:
                print(" ", each.name, *each.cells(baseline)[:2], file=sys.stderr)
                measurements.append((each, baseline))
    span = f"B = {min(baselines):.3f} to {max(baselines):.3f} s"
    print(f"{size / MB:,.0f} MB, {os.cpu_count()} cores, median of {arguments.runs}. {span}.\n")
    print(table(measurements))
    return 0 if all(each.holds(baseline) for each, baseline in measurements) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(str(error))
