"""The messages between the writer and whoever parses, and how work is cut into them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..archive.catalogue import Archive
from ..readers import reader_for
from ..withholding.exclusion import Exclusion
from ..withholding.record import Forgotten
from .plan import Choices, Job, SideFiles, Survey
from .report import Problem

if TYPE_CHECKING:
    from ..pricing.rates import Rate

_FIRST_TASK_BYTES = 4 * 1024**2
_TASK_BYTES = 24 * 1024**2
_TASK_UNITS = 1000
_SWEEP_GROWTH = 8


@dataclass(frozen=True, eq=False, repr=False)
class Setup:
    """What holds for every task of a sync."""

    rates: "list[Rate]"
    pricing_version: str
    choices: Choices
    window_cutoff: str
    side_files: dict[str, SideFiles]
    """By source."""
    archive: Archive
    forgotten: Forgotten
    exclusion: Exclusion


@dataclass(eq=False, repr=False)
class Task:
    source_id: str
    runtime: str
    jobs: list[Job] = field(default_factory=list)
    size: int = 0
    retried: bool = False


@dataclass(eq=False, repr=False)
class Outcome:
    """What goes with a batch."""

    ends_task: bool = False
    must_replay: set[str] = field(default_factory=set)
    """Sources of which the archive holds something that was not read, though it could be."""
    bytes_done: int = 0
    bytes_read: int = 0
    units_read: int = 0
    bad_lines: int = 0
    unknown_types: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


def tasks_for(surveys: Iterable[Survey], replays: bool = False) -> list[Task]:
    """The newest first and the first ones small, so that there is soon something to look at."""
    tasks: list[tuple[int, Task]] = []
    for found in surveys:
        task: Task | None = None
        room, runtime = _FIRST_TASK_BYTES, found.source.runtime
        for newest, job in _in_sweeps(found.replays if replays else found.jobs, runtime):
            # Within a batch, nothing says which unit a row came from, so stand-ins keep apart.
            fits = task and task.jobs[0].unit.stand_in == job.unit.stand_in and len(task.jobs) < _TASK_UNITS
            if task is None or not fits or task.size + job.size > room:
                room = _TASK_BYTES if task else _FIRST_TASK_BYTES
                tasks.append((newest, task := Task(found.source_id, runtime)))
            task.jobs.append(job)
            task.size += job.size
    return [task for _, task in sorted(tasks, key=lambda each: -each[0])]


def _in_sweeps(jobs: Iterable[Job], runtime: str) -> list[tuple[int, Job]]:
    """Each job with the newest time in its sweep. A sweep is older than the one before, and several times as large.

    Within it, threads come in the order of their ids. Most indexes start with that id, so a batch changes a few
    neighbouring pages of each, however large the database has grown.
    """
    placed, before, sweep_ends, newest = [], 0, 0, 0
    reader = reader_for(runtime)
    for job in sorted(jobs, key=lambda job: -job.unit.mtime_ns):
        if before >= sweep_ends:
            newest, sweep_ends = job.unit.mtime_ns, max(before * _SWEEP_GROWTH, _FIRST_TASK_BYTES)
        before += job.size
        placed.append((newest, job))

    def place(each: tuple[int, Job]) -> tuple[int, int, str]:
        newest, job = each
        return job.unit.stand_in, -newest, min(reader.threads_named_by(job.unit.path), default="")

    return sorted(placed, key=place)
