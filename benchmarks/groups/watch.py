"""`watch`: how soon a new turn can be found, what waiting costs, and whether memory stays flat."""

import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import psutil

from agent_history_ingest.demo.transcripts import ClaudeHome

from ..appending import append_turn
from ..bench import COMMAND, Bench
from ..measurements import MB, Measurement, Share, Size, Timing
from ..processes import BenchmarkError

_IDLE_SECONDS = 62
"""Long enough to hold the listing that `watch` makes once a minute."""
_APPENDS, _WARM_UP, _SESSIONS = 1000, 100, 10
_PATIENCE_SECONDS = 60


def measure(bench: Bench) -> Iterator[Measurement]:
    bench.ensure_synced()
    with _watching(bench, bench.db, bench.sources) as watcher:
        waits = [_append(bench.db, bench.largest_file, number) for number in range(bench.runs)]
        yield Timing("Watch: a turn appended to the largest file is searchable", median(waits), 0.3)
        time.sleep(2)
        before = sum(watcher.cpu_times()[:4])
        time.sleep(_IDLE_SECONDS)
        yield Share(
            "Watch: idle, of one core", 100 * (sum(watcher.cpu_times()[:4]) - before) / _IDLE_SECONDS, 1
        )
    yield Size(f"Watch: growth of memory over {_APPENDS:,} appends", _growth(bench) / MB, 10)


def _growth(bench: Bench) -> int:
    """On a small history, where a leak is not lost in the rest."""
    home, db = ClaudeHome(bench.folder / "watched"), bench.folder / "watched.db"
    sessions = [home.session() for _ in range(_SESSIONS)]
    for session in sessions:
        session.prompt("Start")
        session.reply("Started.")
    resident = []
    with _watching(bench, db, [f"--claude={home.save()}"]) as watcher:
        for number in range(_WARM_UP + _APPENDS):
            _append(db, sessions[number % _SESSIONS].path, number)
            resident.append(watcher.memory_info().rss)
    return int(median(resident[-20:]) - median(resident[_WARM_UP - 20 : _WARM_UP]))


@contextmanager
def _watching(bench: Bench, db: Path, sources: list[str]) -> Iterator[psutil.Process]:
    log = bench.folder / "watch.log"
    command = [*COMMAND, "watch", *sources, "--db", db]
    with log.open("w") as output, subprocess.Popen(command, env=bench.environment, stdout=output) as process:
        try:
            while "Watching" not in log.read_text():
                if process.poll() is not None:
                    raise BenchmarkError(f"watch exited with {process.returncode}.")
                time.sleep(0.05)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def _append(db: Path, transcript: Path, number: int) -> float:
    word = f"watched{number}x"
    append_turn(transcript, f"Look for {word}.")
    started = time.perf_counter()
    with closing(sqlite3.connect(db)) as connection:
        while not connection.execute("select 1 from items_fts(?)", [word]).fetchall():
            if time.perf_counter() - started > _PATIENCE_SECONDS:
                raise BenchmarkError(f"watch did not see the turn appended to {transcript.name}.")
            time.sleep(0.01)
    return time.perf_counter() - started
