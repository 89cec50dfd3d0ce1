"""One transcript file, grown turn by turn until it reaches its size."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TextIO

from .material import Material, Spread

Record = dict[str, Any]

_PROJECTS = ["shop", "billing", "infra", "mobile", "docs", "search", "ledger", "gateway"]
_COMMANDS = ["pytest -q {}", "git diff {}", "rg -n TODO {}", "cat {} | head -80", "ruff check {}"]
_FILE = (3_500, 8_500, 18_500, 34_000, 44_000, 78_000, 130_000)
_CACHE_MISSES = 477 / 19_164  # Of entireio/cli's responses.
_ERRORS = [
    "FileNotFoundError: [Errno 2] No such file or directory: '{path}'",
    "AssertionError: expected {n} rows in {path}, got 0",
    "ConnectionRefusedError: cannot connect to port {n}",
    "fatal: pathspec '{path}' did not match any files",
]


class Thread(ABC):
    steps: Spread
    """Tool calls in a turn."""
    reuse: float
    """How often a call goes back to a file that the thread has seen, which is why text repeats."""

    def __init__(self, material: Material, started: datetime, expected: Counter[str]) -> None:
        self.material, self.rng, self.now, self.expected = material, material.rng, started, expected
        self.id, self.project = material.uuid(), material.rng.choice(_PROJECTS)
        self.cwd = f"/home/dev/projects/{self.project}"
        self.files: dict[str, str] = {}
        self.written = 0
        self.context = 15_000

    def open(self, path: Path) -> TextIO:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.file = path, path.open("w", encoding="utf-8")
        return self.file

    def fill(self, path: Path, size: int) -> int:
        with self.open(path):
            self.begin()
            while self.written < size:
                self.turn(self.material.draw(self.steps))
                self.now += timedelta(seconds=self.material.size(60, 1.2, 3_000))
        self.expected["threads"] += 1
        return self.written

    def begin(self) -> None:
        """Write what comes before the first turn."""
        return

    @abstractmethod
    def turn(self, steps: int) -> None:
        """Write a prompt, this many tool calls and an answer."""

    def write(self, record: Record) -> None:
        line = json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n"
        self.written += len(line.encode())
        self.file.write(line)

    def stamp(self) -> str:
        self.now += timedelta(milliseconds=self.material.size(600, 1.2, 60_000))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def respond(self) -> tuple[int, int, int]:
        """Count one response; return its cached, fresh and output tokens."""
        cached = self.context if self.context < 180_000 else 15_000
        fresh, output = self.material.size(900, 1.0, 20_000), self.material.size(250, 1.0, 8_000)
        self.context = cached + fresh
        if self.material.chance(_CACHE_MISSES):
            cached, fresh = 0, self.context
        self.expected.update(
            responses=1, input_tokens=self.context, cached_input_tokens=cached, output_tokens=output
        )
        return cached, fresh, output

    def any_path(self) -> str:
        return f"{self.cwd}/{self.rng.choice(self.material.paths)}"

    def open_file(self, least: int = 0) -> tuple[str, str]:
        """The path and content of a file of at least this size."""
        recent = [each for each in list(self.files.items())[-12:] if len(each[1]) >= least]
        if recent and self.material.chance(self.reuse):
            return self.rng.choice(recent)
        path = self.any_path()
        self.files[path] = self.material.code(max(least, self.material.draw(_FILE)))
        return path, self.files[path]

    def command(self, length: int, failing: float) -> tuple[str, str, bool]:
        """Return a command, its output and whether it failed."""
        (path, content), failed = self.open_file(length), self.material.chance(failing)
        output = self.material.cut(content, length)
        if failed:
            error = self.rng.choice(_ERRORS).format(path=path, n=self.rng.randrange(2, 9000))
            output = f"{output[:300]}\n{error}"
        return self.rng.choice(_COMMANDS).format(path), output, failed
