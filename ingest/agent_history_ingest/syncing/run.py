"""The steps of a sync, in order."""

import sqlite3
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..archive import accounting
from ..archive.catalogue import Archive
from ..archive.pieces import DamagedArchiveError
from ..archive.sweeping import sweep_if_due
from ..machine.config import Config
from ..machine.database import setting
from ..machine.host import Host
from ..machine.locations import as_text
from ..machine.scratch import clear_abandoned
from ..model import times
from ..readers import reader_for
from ..store import prices, search_index, shrinking
from ..store.connection import size_log, transaction
from ..withholding import record
from ..withholding.exclusion import Exclusion
from . import bookkeeping, rebuilding
from .excluding import excluded_threads
from .plan import Choices, Survey, leave_out, plan, vanished
from .report import Problem, Progress, SyncReport
from .tasks import Outcome, Setup, Task, tasks_for

if TYPE_CHECKING:
    from ..store.writer import Writer

_BULK_BYTES = 64 * 1024**2


@dataclass(eq=False, repr=False)
class Sync:
    path: Path
    host: Host
    config: Config
    choices: Choices = field(default_factory=Choices)
    window_days: int | None = None
    workers: int | None = None
    progress: Progress | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    def of(self, db: sqlite3.Connection, surveys: list[Survey]) -> SyncReport:
        started, started_at = time.monotonic(), times.now()
        self._db, self._archive = db, Archive(self.path)
        self._cutoff = times.days_ago(self.window_days or self.config.window_days)
        self._report = report = SyncReport(as_text(self.path))
        report.problems = [problem for found in surveys for problem in found.problems]
        report.warnings = [_empty_warning(found) for found in surveys if _is_named_but_empty(found)]
        self._unfinished: set[str] = set()
        clear_abandoned()
        self._surveyed = surveys
        self._leave_out_forgotten(surveys)
        with transaction(db):
            report.warnings += accounting.mark_gaps(db, self._archive, thorough=self.choices.full)
        report.warnings += rebuilding.describe_again(db, self._archive)
        surveys, replayed = self._sources(surveys)
        report.sources, report.units_found = len(surveys), sum(len(found.units) for found in surveys)
        with transaction(db):
            prices.keep_current(db, self.config.prices)
            self._follow_projects()
            for found in surveys:
                self._note(found)
                plan(db, found, self.choices)
            for found in replayed:
                rebuilding.mark(db, found, done=False)
                report.problems += rebuilding.plan_replay(db, self._archive, found)
            renewable = bookkeeping.renewable_threads(db, surveys)
        if any(found.jobs or found.replays or found.gone for found in surveys):
            self._read(surveys, renewable)
        sweep_if_due(db, self._archive)
        report.warnings += accounting.warnings(db, self._archive)
        with transaction(db):
            for found in surveys:
                rebuilding.mark(db, found, done=found.source_id not in self._unfinished)
            bookkeeping.finish_sources(db, surveys)
            report.seconds = time.monotonic() - started
            bookkeeping.note_run(db, report, started_at, "full" if self.choices.full else "incremental")
        # Last, or a kill in the middle of it would have the archive read once more.
        report.warnings += shrinking.shrink_after_renewal(db)
        return report

    def _follow_projects(self) -> None:
        if self.config.projects or setting(self._db, "project_names") != "{}":
            from ..store import projects

            projects.follow_config(self._db, self.config.projects)

    def _leave_out_forgotten(self, surveys: list[Survey]) -> None:
        forgotten, self._exclusion = record.load(self.path, with_keys=False), Exclusion(self.config.exclude)
        if forgotten.pending is not None:
            from ..editing.purging import purge

            self._report.warnings += purge(self._db, self.path)
        self._forgotten, self._excluded = forgotten, set[str]()
        for found in surveys:
            self._excluded |= leave_out(self._db, self._archive, found, forgotten, self._exclusion)

    def _sources(self, surveys: list[Survey]) -> tuple[list[Survey], list[Survey]]:
        """Those that there is something to say of, and of them those to read out of the archive too."""
        db, archived = self._db, self._archive.source_ids()
        surveys = [
            s
            for s in (*surveys, *vanished(db, surveys, self.host))
            if s.units or s.source_id in archived or accounting.description(db, s.source_id)
        ]
        only_named = any(found.source.named_by == "flag" for found in surveys) and not self.choices.full
        for source_id in set(archived) - {found.source_id for found in surveys}:
            try:
                found = None if only_named else rebuilding.archived_source(self._archive, source_id)
            except DamagedArchiveError as error:
                self._report.problems.append(Problem(as_text(self._archive.folder), str(error)))
                continue
            if found and (self.choices.full or rebuilding.is_due(db, found)):
                leave_out(db, self._archive, found, self._forgotten, Exclusion())
                surveys.append(found)
        due = [found for found in surveys if self.choices.full or rebuilding.is_due(db, found)]
        return surveys, [found for found in due if found.source_id in archived]

    def _note(self, found: Survey) -> None:
        found.host = found.host or self.host
        if found.labels is None:
            found.labels = self._earlier_labels(found) | dict(self.labels)
        bookkeeping.note_source(self._db, found, self._cutoff)
        is_archived = self._archive.source_folder(found.source_id).is_dir()
        if is_archived or (self.choices.archive and found.units):
            self._archive.describe_source(
                found.source_id, accounting.description(self._db, found.source_id) or {}
            )

    def _earlier_labels(self, found: Survey) -> dict[str, str]:
        if stored := accounting.description(self._db, found.source_id):
            return dict(stored["labels"])
        try:
            return dict(self._archive.source(found.source_id).get("labels", {}))
        except DamagedArchiveError:
            return {}

    def _read(self, surveys: list[Survey], renewable: set[str]) -> None:
        from ..store.writer import Writer

        db, report = self._db, self._report
        writer = Writer(db, self.host.host_id, renewable)
        self._excluded |= excluded_threads(self._surveyed, self.config.exclude, self.path, report.problems)
        # Older versions go first, so that what a file says now has the last word.
        rounds = [tasks_for(surveys, replays=True), tasks_for(surveys)]
        if any(rounds):
            self._archive.clear_scratch()
            self._run(writer, rounds, surveys)
        with transaction(db):
            search_index.configure(db, bulk=False)
            writer.settle({thread for found in surveys for thread in bookkeeping.mark_gone(db, found)})
        report.units_gone = sum(len(found.gone) for found in surveys)
        report.changed_threads = writer.changed

    def _run(self, writer: "Writer", rounds: list[list[Task]], surveys: list[Survey]) -> None:
        from .pool import run_tasks

        db, report = self._db, self._report
        total, done, unknown = sum(task.size for tasks in rounds for task in tasks), 0, Counter[str]()

        def receive(outcome: Outcome, batch: list[bytes]) -> None:
            nonlocal done
            if batch:
                writer.load(batch.pop())
                writer.write(more_follows=not outcome.ends_task)
                writer.unload()
            done += outcome.bytes_done
            self._unfinished |= outcome.must_replay
            report.units_read += outcome.units_read
            report.bytes_read += outcome.bytes_read
            report.bad_lines += outcome.bad_lines
            report.problems += outcome.problems
            unknown.update(outcome.unknown_types)
            if self.progress:
                self.progress(min(done, total), total)

        receive(Outcome(), [])
        forgotten = record.load(self.path)
        forgotten.threads |= self._excluded
        side_files = {found.source_id: found.side_files() for found in surveys if found.jobs or found.replays}
        priced = (prices.rates_in_force(db), setting(db, "pricing_version") or "")
        setup = Setup(
            *priced, self.choices, self._cutoff, side_files, self._archive, forgotten, self._exclusion
        )
        search_index.configure(db, bulk=total > _BULK_BYTES)
        size_log(db, total)
        for tasks in filter(None, rounds):
            run_tasks(tasks, setup, self.workers, receive)
        report.unknown_types = dict(unknown)


def _is_named_but_empty(found: Survey) -> bool:
    return found.source.named_by != "default" and not found.units and not found.unlisted


def _empty_warning(found: Survey) -> str:
    runtime = found.source.runtime
    return f"Found nothing in {as_text(found.source.root)}. --{runtime} takes {reader_for(runtime).takes}."
