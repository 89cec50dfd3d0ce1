"""Reading a task's units into batches. This runs in a worker, or in the writer when there is little to do."""

import errno
import sqlite3
from collections.abc import Callable
from contextlib import closing

from ..archive.catalogue import Manifest
from ..archive.pieces import DamagedArchiveError
from ..archive.replaying import replay, unit_of, unpacked
from ..machine.locations import as_text
from ..pricing.book import PriceBook
from ..readers import Reader, reader_for
from ..reading.reading import UnreadableError
from ..store.batch import Batch
from ..withholding.sieve import Sieve
from .plan import Job
from .report import Problem
from .tasks import Outcome, Setup, Task
from .unit_reading import CaughtError, UnitReading

BATCH_BYTES = 16 * 1024**2

Deliver = Callable[[Outcome, bytes], None]


class _DeliveryError(Exception):
    """The batch could not be handed on, which is no fault of the unit being read."""


class Parser:
    def __init__(self, setup: Setup, deliver: Deliver) -> None:
        self.setup, self._deliver = setup, deliver
        self._prices = PriceBook(setup.rates)
        self.outcome = Outcome()

    def run(self, task: Task) -> None:
        self._reader: Reader = reader_for(task.runtime)
        self._source_id = task.source_id
        with closing(Batch(self._prices, self.setup.pricing_version)) as self.batch:
            try:
                for job in task.jobs:
                    reported = (
                        self._replay(job, job.archived) if job.archived else self._read(job, self._sieve())
                    )
                    self.outcome.bytes_done += job.size - reported
                    self.batch.keep_unit()
                self.outcome.ends_task = True
                self.deliver()
            except _DeliveryError as error:
                raise error.__cause__ or error from None

    @property
    def is_full(self) -> bool:
        return self.batch.size > BATCH_BYTES

    def deliver(self) -> None:
        outcome, self.outcome = self.outcome, Outcome()
        try:
            self.setup.archive.flush()  # The batch tells the ledger that these are archived.
            self._deliver(outcome, self.batch.take())
        except Exception as error:
            raise _DeliveryError from error

    def _sieve(self) -> Sieve | None:
        setup = self.setup
        return Sieve(setup.forgotten, setup.exclusion) if setup.forgotten.threads or setup.exclusion else None

    def _read(self, job: Job, sieve: Sieve | None) -> int:
        """Returns how many of the job's bytes were already reported as done."""
        reading = UnitReading(self, self._reader, self._source_id, job, sieve)
        try:
            with reading.resources:
                if self.setup.choices.window_only and not job.only_verify and reading.is_before_window():
                    reading.only_count("older than the window")
                    reading.record("counted")
                elif reading.prepare():
                    if sieve is None and not reading.unit.selective:
                        # First, since the file may be replaced meanwhile, or be too much for today's reader.
                        reading.finish_archiving()
                    self._reader.read(reading)
                    reading.finish_archiving()
                    if reading.damage:
                        reading.coverage.reason = reading.damage
                        self.outcome.problems.append(Problem(as_text(job.location), reading.damage))
                    self._count(reading, "failed" if reading.damage else "read")
                elif not reading.unit.selective and job.before and job.before.checkpoint:
                    reading.finish_archiving()  # It was only verified, which also repairs its pieces.
        except CaughtError:
            self.batch.drop_unit()
            return reading.reported + self._read(job._replace(only_verify=False), sieve)
        except _DeliveryError:
            raise
        except Exception as error:
            self.batch.drop_unit()
            # One that was deleted since the listing is simply gone by the next sync.
            if not isinstance(error, FileNotFoundError) or job.location.exists():
                self.outcome.problems.append(Problem(as_text(job.location), reason := _reason(error)))
                reading.record_failure(reason)
        if reading.was_overtaken():
            self.outcome.must_replay.add(self._source_id)
        return reading.reported

    def _replay(self, job: Job, manifest: Manifest) -> int:
        for version in manifest.versions:
            try:
                with unpacked(self.setup.archive, manifest, version) as path:
                    old = job._replace(unit=unit_of(manifest, version), location=path)
                    if sieve := self._sieve():
                        # Nothing is being archived, so there is no need to start again.
                        sieve.has_caught = True
                    reading = UnitReading(self, self._reader, self._source_id, old, sieve)
                    reading.archived, reading.rewritten = True, job.was_rewritten
                    with reading.resources:
                        replay(self._reader, reading, version)
                    self._count(reading, "partial" if job.is_present else "gone")
                self.batch.keep_unit()
            except _DeliveryError:
                raise
            except Exception as error:
                self.batch.drop_unit()
                if isinstance(error, OSError | sqlite3.OperationalError):
                    self.outcome.must_replay.add(self._source_id)
                self.outcome.problems.append(Problem(f"the archived {as_text(job.location)}", _reason(error)))
        return 0

    def _count(self, reading: UnitReading, state: str) -> None:
        reading.record(state)
        self.outcome.units_read += 1
        self.outcome.bytes_read += max(reading.unit.size - reading.start, 0)
        self.outcome.bad_lines += reading.coverage.bad_lines
        self.outcome.unknown_types.update(reading.coverage.unknown_types)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        return f"it could not be archived: {error.strerror}" if is_full else error.strerror or str(error)
    if isinstance(error, UnreadableError | DamagedArchiveError | sqlite3.DatabaseError):
        return str(error)
    return as_text(f"the reader failed ({type(error).__name__}: {str(error)[:200]}). Please report this")
