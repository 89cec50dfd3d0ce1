"""A first sync, one with nothing to do, and one after a single new turn."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from ..appending import append_turn
from ..bench import COMMAND, Bench
from ..measurements import MB, Measurement, Share, Size, Timing
from ..processes import BenchmarkError, run
from ..synthetic.small_stores import write_small_stores

_TOTALS = {
    **{
        name: f"select sum({name}) from usage_events join provenance using (source_id) where runtime = ?"
        for name in ("input_tokens", "cached_input_tokens", "output_tokens")
    },
    "responses": "select count(*) from usage_events join provenance using (source_id) where runtime = ?",
    "threads": "select count(*) from threads where runtime = ?",
    "tool_calls": "select sum(tool_calls) from threads where runtime = ?",
    "tool_errors": "select sum(tool_errors) from threads where runtime = ?",
}


def measure(bench: Bench) -> Iterator[Measurement]:
    bare = median(bench.first_sync("--no-archive").seconds for _ in range(bench.runs))
    peak = bench.first_sync(watch_memory=True).peak_bytes  # Sampling takes a share of a core.
    firsts = [bench.first_sync() for _ in range(bench.runs)]
    stored = sum(path.stat().st_size for path in bench.db.parent.glob(f"{bench.db.name}*"))
    if bench.is_synthetic:
        check_totals(bench)
    else:
        print("Left out the check of the totals: it needs the synthetic history.", file=sys.stderr)
    yield Timing("First sync", median(each.seconds for each in firsts), 2)
    yield Timing("First sync: processor time", median(each.processor_seconds for each in firsts))
    yield Timing("First sync with --no-archive", bare, 2)
    archived = json.loads(bench.cli("status", "--verify", "--json").stdout)["archive"]["bytes"]
    yield Share("First sync: archive, of the raw size", 100 * archived / bench.raw_bytes, 30)
    yield Size("First sync: peak memory of all processes", peak / MB, 300)
    yield Size("First sync: database", stored / MB, 630 if bench.is_synthetic else None)
    share = 100 * stored / bench.raw_bytes
    yield Share("First sync: database, of the raw size", share, None if bench.is_synthetic else 45)
    yield Timing("Sync with nothing changed", bench.median_seconds("sync", *bench.sources), 0.05)
    yield Timing("The same with every other agent present", _idle_with_every_runtime(bench), 0.05)
    appended = one_more_turn(bench, bench.largest_file)
    yield Timing("Sync of one turn appended to the largest file", appended, 0.1)


def check_totals(bench: Bench) -> None:
    for runtime, totals in json.loads((bench.history / "expected.json").read_bytes()).items():
        require_totals(bench, runtime, **totals)


def require_totals(bench: Bench, runtime: str, **totals: int) -> None:
    for name, expected in totals.items():
        [(found,)] = bench.rows(_TOTALS[name], runtime)
        if found != expected:
            raise BenchmarkError(f"{runtime}: {name} is {found}, but {expected} were written.")


def _idle_with_every_runtime(bench: Bench) -> float:
    """In a copy of the database."""
    db = bench.folder / "every-runtime" / bench.db.name
    shutil.copytree(bench.db.parent, db.parent)
    flags = [f"--{runtime}={path}" for runtime, path in write_small_stores(db.parent).items()]
    command = [*COMMAND, "sync", *bench.sources, *flags, "--db", db]
    _first, *idle = [run(command, bench.environment).seconds for _ in range(bench.runs + 1)]
    shutil.rmtree(db.parent)
    return median(idle)


def one_more_turn(bench: Bench, transcript: Path) -> float:
    return median(_sync_a_new_turn(bench, transcript, number) for number in range(bench.runs))


def _sync_a_new_turn(bench: Bench, transcript: Path, number: int) -> float:
    prompt = f"Run the tests once more, for benchmark round {number}."
    append_turn(transcript, prompt)
    seconds = bench.sync().seconds
    if len(bench.rows("select 1 from items join turns using (turn_id) where text = ?", prompt)) != 1:
        raise BenchmarkError(f"The turn appended to {transcript.name} was not stored exactly once.")
    return seconds
