"""One pass over one unit, into a batch and the archive, and what the ledger is told of it."""

import json
import re
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

import msgspec

from ..archive import encoding, fingerprint
from ..archive.capturing import Log, capture_file, manifest_for
from ..archive.fingerprint import Fingerprint
from ..archive.replaying import unpacked
from ..machine.locations import as_text
from ..model import times
from ..model.rows import Row
from ..readers import Reader
from ..reading.foreign_database import Record
from ..reading.reading import Coverage, Reading
from ..store.batch import Batch
from ..store.tables import COVERAGE, LEDGER
from ..withholding.sieve import Sieve
from .plan import Job
from .tasks import Outcome, Setup

_TAIL_BYTES = 256 * 1024
_TIMESTAMP = re.compile(rb'"timestamp"\s*:\s*"([0-9T:.+Z-]{19,35})"')


class CaughtError(Exception):
    """The unit holds something forgotten, so it must be read again, and archived as rows rather than as it is."""


class Parsing(Protocol):
    """Whoever gathers the rows of several units, and hands them on."""

    setup: Setup
    batch: Batch
    outcome: Outcome

    @property
    def is_full(self) -> bool: ...

    def deliver(self) -> None: ...


class UnitReading(Reading):
    def __init__(
        self, parser: Parsing, reader: Reader, source_id: str, job: Job, sieve: Sieve | None
    ) -> None:
        super().__init__(job.unit, job.location)
        self._parser, self._reader, self._source_id, self._job = parser, reader, source_id, job
        self._stored_path, self._sieve = as_text(job.unit.path), sieve
        self._as_rows = bool(sieve and sieve.has_caught)
        self.resumable = not self._as_rows
        self._fingerprint: Fingerprint | None = None
        self._extends: Fingerprint | None = None
        self._side_files: dict[str, int | None] = {}
        self._log: Log | None = None
        self.resources = ExitStack()
        self.rewritten = self.archived = False
        self.start = self._watermark = self.reported = 0

    def prepare(self) -> bool:
        """Find where to start. False when there is nothing to read."""
        job, before = self._job, self._job.before
        if self.unit.selective:
            # Its owner deletes rows at will, so what was once read of it may be in it no longer.
            self.rewritten = before is not None and (before.size, before.mtime_ns) != self.unit[2:4]
            extends = True
        else:
            earlier = None
            if before and before.prefix_hash is not None:
                earlier = Fingerprint(before.hashed_bytes or 0, before.prefix_hash)
            self._fingerprint, extends = fingerprint.take(self.path, earlier, self._is_thorough)
            self.rewritten, self._extends = earlier is not None and not extends, earlier if extends else None
        if before and before.checkpoint and extends and not job.afresh and self.resumable:
            self.resume(before.checkpoint.encode())
            self.start = self._watermark = self.offset
            self._side_files = json.loads(before.side_files or "{}")
        return not (job.only_verify and extends)

    @property
    def _is_thorough(self) -> bool:
        return self._job.afresh or self._parser.setup.choices.verify_hashes

    def is_before_window(self) -> bool:
        last_at = None
        if not self.unit.selective:
            with self.path.open("rb") as file:
                file.seek(max(self.unit.size - _TAIL_BYTES, 0))
                stamps = (
                    times.normalised(found.decode()) for found in _TIMESTAMP.findall(file.read(_TAIL_BYTES))
                )
                last_at = max(filter(None, stamps), default=None)
        last_at = last_at or times.from_epoch_ms(self.unit.mtime_ns // 10**6)
        if not last_at or last_at >= self._parser.setup.window_cutoff:
            return False
        self.coverage.last_at = last_at
        return True

    def emit(self, rows: Iterable[Row]) -> None:
        if self._sieve:
            rows = self._sieve.sift(rows)
            if self._sieve.has_caught and not self._as_rows:
                raise CaughtError
        if self._as_rows and (log := self._open_log()):
            for line in map(encoding.row_line, rows):
                log.add(line, line)
        parser = self._parser
        parser.batch.add(rows, self._source_id, self._stored_path, self.unit.origin, self.unit.stand_in)
        if parser.is_full:
            if self._log and not self._log.holds_back:
                self._log.flush()
            self.record("partial")
            done = min(self.offset - self.start, self._job.size)
            parser.outcome.bytes_done += done - self.reported
            self.reported = done
            parser.deliver()

    def keep(self, table: str, key: str, record: Record) -> None:
        super().keep(table, key, record)
        if not self._as_rows and (log := self._open_log()):
            log.add(f"{table} {key}".encode(), encoding.record_line(table, key, record))

    def _open_log(self) -> Log | None:
        setup = self._parser.setup
        if self._log is None and setup.choices.archive and not self.is_replay:
            manifest = manifest_for(setup.archive, self._source_id, self.unit)
            log = Log(setup.archive, manifest, "rows" if self._as_rows else "records", self._is_thorough)
            # What is selected may yet turn out to hold something forgotten.
            log.holds_back = bool(self._sieve) and not self._as_rows
            self._log = self.resources.enter_context(closing(log))
        return self._log

    def finish_archiving(self) -> None:
        setup = self._parser.setup
        if self.archived or not setup.choices.archive:
            return
        if self._log:
            self._log.flush()
        manifest = manifest_for(setup.archive, self._source_id, self.unit)
        if self._fingerprint and not (self._log or self._as_rows):
            found = (self._fingerprint, self.unit.mtime_ns, self._extends)
            capture_file(setup.archive, manifest, self.path, *found, repair=self._is_thorough)
        elif not manifest.versions:
            setup.archive.save(manifest)  # Nothing was kept, which is not the same as a lost manifest.
        self.archived = True

    def was_overtaken(self) -> bool:
        """Whether bytes that were archived left the file, perhaps before the reader came to them."""
        if not (self.archived and self._fingerprint):
            return False
        try:
            now = self.path.stat()
            is_same = (now.st_size, now.st_mtime_ns) == (self.unit.size, self.unit.mtime_ns)
            return not (is_same or fingerprint.take(self.path, self._fingerprint, False)[1])
        except OSError:
            return True

    def checkpoint(self, state: object) -> None:
        # Only bytes that were hashed can later be shown to be the same.
        hashed = self._fingerprint is None or self.offset <= self._fingerprint.size
        if self.resumable and hashed and not self.is_replay:
            super().checkpoint(state)
            self._watermark = self.offset

    def side_file(self, alias: str) -> Path | None:
        setup = self._parser.setup
        location, size = setup.side_files[self._source_id].get(alias, (None, None))
        if not location and (before := self._job.before):
            # The ledger must remember a deleted one: a full sync could not read its text again.
            size = json.loads(before.side_files or "{}").get(alias)
        self._side_files[alias] = size
        if location is None or isinstance(location, str):
            return Path(location) if location else None
        return self.resources.enter_context(unpacked(setup.archive, location, location.versions[-1]))

    def record_failure(self, reason: str) -> None:
        self.coverage, self.saved, self._watermark = Coverage(self.unit.format), None, 0
        self.only_count(reason)
        self.record("failed")

    def record(self, state: str) -> None:
        unit, coverage, batch, before = self.unit, self.coverage, self._parser.batch, self._job.before
        key = (self._source_id, self._stored_path)
        hashed = self._fingerprint or ((before.hashed_bytes, before.prefix_hash) if before else (None, None))
        found = (state, unit.size, unit.mtime_ns, self._reader.version, self.rewritten, self.archived)
        side_files = json.dumps(self._side_files, sort_keys=True) if self._side_files else None
        # Records that were held back are not in the archive yet, so a pass that stops here must start again.
        saved = None if state == "partial" and self._log and self._log.holds_back else self.saved
        batch.put(LEDGER, (*key, *found, side_files, self._watermark, *hashed, saved and saved.decode()))
        parts = (coverage.bad_positions, coverage.unknown_types, coverage.ignored, coverage.unaccounted)
        details = [msgspec.json.encode(part).decode() for part in parts]
        present = None if coverage.present is None else json.dumps(coverage.present)
        lines = None if state in ("counted", "failed") else coverage.lines
        versions = (coverage.store_version, coverage.known_store_version)
        rest = (coverage.modelled, coverage.reason, coverage.last_at, *versions, *details[2:], present)
        batch.put(COVERAGE, (*key, coverage.format, lines, coverage.bad_lines, *details[:2], *rest))
