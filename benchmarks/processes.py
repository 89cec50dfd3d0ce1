"""Running a command, timed, and watching the memory of all its processes."""

import os
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.05


class BenchmarkError(Exception):
    """The work failed or gave a wrong result, so its time would mean nothing."""


class Run(NamedTuple):
    seconds: float
    stdout: str
    peak_bytes: int
    """Resident memory summed over the process and its descendants. 0 unless it was watched."""
    processor_seconds: float
    """Of the process and the descendants that it waited for."""


def run(command: Sequence[str | Path], environment: Mapping[str, str], watch_memory: bool = False) -> Run:
    words, pipe, peak = [str(word) for word in command], subprocess.PIPE, 0
    started, spent = time.perf_counter(), _spent_by_children()
    with subprocess.Popen(
        words, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8"
    ) as process:
        while True:
            try:
                stdout, stderr = process.communicate(timeout=_SAMPLE_SECONDS if watch_memory else None)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, _resident_bytes(process.pid))
    seconds = time.perf_counter() - started
    if process.returncode:
        raise BenchmarkError(f"{shlex.join(words)} exited with {process.returncode}:\n{stdout}{stderr}")
    return Run(seconds, stdout, peak, _spent_by_children() - spent)


def _spent_by_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
