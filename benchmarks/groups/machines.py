"""Merging many small runs, pushing a large history, and asking over what many machines pushed."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest.mock import patch

from agent_history_ingest import sync
from agent_history_ingest.demo.transcripts import ClaudeHome
from agent_history_ingest.machine.config import Push
from datasette_agent_history.base.history import History
from datasette_agent_history.warehouse.pushing import push

from ..bench import COMMAND, Bench
from ..measurements import Measurement, Timing
from ..processes import BenchmarkError, run

_TURNS, _OUTPUT_TOKENS = 5, 50


def measure(bench: Bench) -> Iterator[Measurement]:
    yield from of_a_large_history(bench)
    yield from of_many_runs(bench)


def of_a_large_history(bench: Bench) -> Iterator[Measurement]:
    [(expected,)] = bench.rows("select sum(output_tokens) from usage_events")
    for kind, name in (("Parquet", "team"), ("DuckDB", "team.duckdb")):
        target, firsts = bench.folder / "targets" / name, []
        for _ in range(bench.runs):
            shutil.rmtree(target.parent, ignore_errors=True)
            firsts.append(bench.cli("push", target).seconds)
        yield Timing(f"First push of facts to {kind}", median(firsts), 1)
        yield Timing(f"Push to {kind} with nothing new", bench.median_seconds("push", target), 0.2)
        sql = "select sum(output_tokens) as output_tokens from usage_events"
        _require(bench.cli("sql", sql, "--from", target, "--json").stdout, expected)


def of_many_runs(bench: Bench) -> Iterator[Measurement]:
    target = bench.folder / "swarm"
    with patch.dict(os.environ, bench.environment, clear=True):
        runs = [_small_run(bench.folder / "runs", number) for number in range(1000)]
        for each in runs[:100]:
            with History(each) as history:
                push(history, Push(str(target)))
    for count in (100, 1000):
        seconds = median(_merge(bench, runs[:count]) for _ in range(bench.runs))
        yield Timing(f"Merge {count:,} small runs ({1000 * seconds / count:.0f} ms each)", seconds)
    command: list[str | Path] = [*COMMAND, "ask", "cost_by_project", "--from", target, "--json"]
    asked = [run(command, bench.environment) for _ in range(bench.runs)]
    _require(asked[0].stdout, 100 * _OUTPUT_TOKENS)
    yield Timing("`cost_by_project` over Parquet from 100 machines", median(each.seconds for each in asked))


def _small_run(folder: Path, number: int) -> Path:
    os.environ["AGENT_HISTORY_HOST_ID"] = name = f"run-{number}"
    home = ClaudeHome(folder / name, seed=name)
    session = home.session(cwd=f"/work/project-{number % 7}")
    for turn in range(_TURNS):
        session.prompt(f"Take step {turn} of job {number}")
        session.run("make test", "All passed.", output=4)
        session.reply("Done.", output=6)
    sync(folder / f"{name}.db", {"claude": home.save()}, archive=False, workers=0, labels={"run": name})
    return folder / f"{name}.db"


def _merge(bench: Bench, runs: list[Path]) -> float:
    merged = bench.folder / "merged" / "all.db"
    shutil.rmtree(merged.parent, ignore_errors=True)
    seconds = run([*COMMAND, "merge", *runs, "--db", merged], bench.environment).seconds
    asked = run([*COMMAND, "ask", "cost_by_project", "--db", merged, "--json"], bench.environment)
    _require(asked.stdout, len(runs) * _OUTPUT_TOKENS)
    return seconds


def _require(answer: str, expected: int) -> None:
    if (found := sum(row["output_tokens"] for row in json.loads(answer)["results"])) != expected:
        raise BenchmarkError(f"{found} output tokens arrived, but {expected} were sent.")
