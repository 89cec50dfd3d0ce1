"""What every group shares: a history, its synced database and the command line."""

import os
import shutil
import sqlite3
import statistics
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from . import json_baseline
from .appending import RUNTIMES
from .homes import copy_transcripts
from .measurements import Measurement
from .processes import BenchmarkError, Run, run
from .synthetic import write_history

COMMAND: list[str | Path] = [Path(sysconfig.get_path("scripts")) / "agent-history"]
BEFORE_ALL = "2000-01"
# Naming what is kept leaves out every agent's variables, whichever agents there are.
_KEPT_VARIABLES = ("PATH", "LANG", "LC_ALL", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "LD_LIBRARY_PATH")


class Bench:
    def __init__(self, folder: Path, runs: int, large: Path | None = None) -> None:
        self.folder, self.runs, self.large = folder, runs, large
        self.history = folder / "history"
        """Links to the given history. Only `largest_file` is a copy, which may be changed."""
        self.is_synthetic = True
        self.db = folder / "database" / "history.db"
        home = folder / "home"
        home.mkdir(parents=True)
        self.environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self.environment |= {"HOME": str(home), "USERPROFILE": str(home), "TZ": "UTC"}

    def use_history(self, given: Path, megabytes: int) -> None:
        if not given.exists():
            write_history(given, megabytes)
        if not (given / "expected.json").is_file():
            raise BenchmarkError(
                f"{given} has no expected.json. Give --history a new folder, or one that an earlier run made."
            )
        shutil.copytree(given, self.history, copy_function=_link)
        largest = max(given.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
        self.largest_file = self.history / largest.relative_to(given)
        self.largest_file.unlink()
        shutil.copyfile(largest, self.largest_file)

    def use_home(self, home: Path) -> None:
        """On a copy: its agents may be writing, and even a link would change a file's status."""
        self.is_synthetic = False
        copy_transcripts(home, self.history, self.environment)
        files = [path for runtime in RUNTIMES for path in self.history.glob(f"{runtime}*/*/**/*.jsonl")]
        if not files:
            raise BenchmarkError(f"{home} holds no transcript of Claude Code or Codex. Name a home folder.")
        self.largest_file = max(files, key=lambda path: path.stat().st_size)

    @contextmanager
    def another(self, name: str) -> Iterator["Bench"]:
        """A bench with no history yet, which is removed afterwards."""
        other = Bench(self.folder / name, self.runs)
        yield other
        shutil.rmtree(other.folder)

    @property
    def raw_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.history.glob("*/**/*") if path.is_file())

    def baseline(self) -> float:
        """B: the seconds that one process takes to decode every line of the history."""
        command: list[str | Path] = [sys.executable, "-P", json_baseline.__file__, self.history]
        runs = [run(command, self.environment) for _ in range(self.runs)]
        return statistics.median(float(each.stdout) for each in runs)

    def cli(self, *arguments: str | Path, watch_memory: bool = False) -> Run:
        """Run `agent-history` on the shared database, which is synced first if no group has done so."""
        if arguments[0] != "sync":
            self.ensure_synced()
        return run([*COMMAND, *arguments, "--db", self.db], self.environment, watch_memory)

    def median_seconds(self, *arguments: str | Path) -> float:
        return statistics.median(self.cli(*arguments).seconds for _ in range(self.runs))

    @property
    def sources(self) -> list[str]:
        return [f"--{folder.stem}={folder}" for folder in sorted(self.history.iterdir()) if folder.is_dir()]

    def sync(self, *flags: str, watch_memory: bool = False) -> Run:
        return self.cli("sync", *self.sources, *flags, watch_memory=watch_memory)

    def first_sync(self, *flags: str, watch_memory: bool = False) -> Run:
        if self.db.parent.exists():
            shutil.rmtree(self.db.parent)
        return self.sync(*flags, watch_memory=watch_memory)

    def ensure_synced(self) -> None:
        if not self.db.exists():
            self.sync()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        self.ensure_synced()
        with closing(sqlite3.connect(self.db)) as db:
            return db.execute(sql, parameters).fetchall()

    def start_of_last_30_days(self) -> str:
        """Of work, which need not reach to today."""
        return str(self.rows("select date(max(ts), '-30 days') from usage_totals")[0][0])


Part = Callable[[Bench], Iterator[Measurement]]
"""A group, or a part of one that can be run alone."""


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        Path(target).symlink_to(Path(source).resolve())
