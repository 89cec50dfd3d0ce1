"""The steps of a merge, in order."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from pathlib import Path

from ..archive import accounting
from ..archive.catalogue import Archive
from ..archive.sweeping import sweep_if_due
from ..machine.database import setting
from ..machine.scratch import scratch_folder
from ..model.errors import BadInputError
from ..store import batch, commit_links, prices, projects, search_index
from ..store.connection import transaction, writing
from ..store.statements import column
from ..store.writer import Writer
from ..withholding import record
from ..withholding.record import Forgotten
from . import archives, inputs, purging, reach, staging
from .lost_outputs import LostOutputs

_SOURCES = """
    insert or replace into main.provenance select * from other.provenance where source_id in fresher
"""
_FRESHER = """
    insert into fresher
    select source_id from other.provenance as theirs left join main.provenance as ours using (source_id)
    where coalesce(theirs.synced_at, '') > coalesce(ours.synced_at, '') or ours.runtime is null
        or not exists (select 1 from main.ingest_ledger where source_id = theirs.source_id)
"""


@dataclass
class MergeReport:
    database: str
    inputs: int
    changed_threads: set[str] = field(default_factory=set)
    forgotten_threads: set[str] = field(default_factory=set)
    """Those that were here, and that an input had forgotten."""
    forgotten_subjects: set[str] = field(default_factory=set)
    """The threads, turns and items that no note may be about."""
    warnings: list[str] = field(default_factory=list)


def merge(
    path: Path,
    others: Sequence[Path],
    host_id: str,
    overrides: Mapping[str, object],
    with_archives: bool = True,
) -> MergeReport:
    for other in others:
        inputs.check(other)
        if path.exists() and other.samefile(path):
            raise BadInputError(
                f"{other} is the database that is being merged into. Leave it out of the inputs."
            )
    report, archive = MergeReport(str(path), len(others)), Archive(path)
    with writing(path, "merge") as db, scratch_folder(path.parent) as scratch:
        # What any of the histories has forgotten is forgotten here, or the order of merging would matter.
        forgotten = reduce(or_, (replace(record.load(each), pending=None) for each in (path, *others)))
        if record.load(path, with_keys=False).pending is not None:
            report.warnings += purging.purge(db, path)
        with transaction(db):
            report.warnings += accounting.mark_gaps(db, archive, thorough=False)
            prices.keep_current(db, overrides)
            search_index.configure(db, bulk=False)
        writer = Writer(db, None)
        batch.create_tables(db, "batch")
        pricing = _Pricing(db, overrides)
        for other in others:
            with inputs.opened(other, scratch) as given:
                if forgotten.threads:
                    forgotten, subjects = given.leave_out(forgotten)
                    report.forgotten_subjects |= subjects
                    forgotten |= _forget_here(db, path, forgotten, report)
                lost = LostOutputs(db, given, with_archives)
                report.warnings += lost.warnings
                db.execute("attach ? as other", [given.uri])
                with transaction(db):
                    pricing.take_in_rates()
                    _take_sources(db, writer)
                taken, damage = archives.take_in(db, archive, given, forgotten) if with_archives else ([], [])
                for number, group in enumerate(staging.thread_groups(db)):
                    staging.stage(db, group, not number, host_id, pricing.version)
                    lost.before_writing()
                    writer.write()
                with transaction(db):
                    archives.count(db, taken)
                    commit_links.settle(db)
                db.execute("detach other")
                report.warnings += [
                    f"Not all of {other}'s archive could be taken in: {each}." for each in damage
                ]
        sweep_if_due(db, archive)
        report.changed_threads = writer.changed
    return report


def _forget_here(db: sqlite3.Connection, path: Path, forgotten: Forgotten, report: MergeReport) -> Forgotten:
    """Returns the list as it is afterwards."""
    if not (ours := record.load(path)).covers(forgotten):
        forgotten |= reach.list_for(db, forgotten.threads, forgotten.keys)
        report.forgotten_threads |= forgotten.threads & column(db, "select thread_id from threads")
        report.forgotten_subjects |= reach.subjects(db, forgotten)
        report.warnings += purging.forget(db, path, forgotten)
    elif not forgotten.heirs <= ours.heirs:
        record.save(path, ours | forgotten)
    return forgotten


def _take_sources(db: sqlite3.Connection, writer: Writer) -> None:
    db.execute("create temp table if not exists fresher (source_id text primary key)")
    db.execute("delete from fresher")
    db.execute(_FRESHER)
    db.execute(_SOURCES)
    for host_id, folder, *repo in db.execute(
        "select host_id, folder, repo, evidence from other.folders"
    ).fetchall():
        if projects.learn(db, host_id, folder, *repo):
            writer.settle(column(db, "select thread_id from main.threads where folder = ?", folder))


class _Pricing:
    """One table prices everything: the newest rates of any input, with this machine's overrides."""

    def __init__(self, db: sqlite3.Connection, overrides: Mapping[str, object]) -> None:
        self._db, self._overrides = db, overrides
        self._met: set[str | None] = set()
        self._use_stored()

    def _use_stored(self) -> None:
        self.version = setting(self._db, "pricing_version") or ""
        self._met.add(self.version)
        prices.lend_to_sql(self._db)

    def take_in_rates(self) -> None:
        db = self._db
        theirs = dict(db.execute("select key, value from other.settings"))
        if theirs.get("pricing_version") in self._met:
            return
        self._met.add(theirs.get("pricing_version"))
        date, ours = theirs.get("prices_date") or "", {rate.model: rate for rate in prices.stored_rates(db)}
        is_newer = date > (setting(db, "prices_date") or "")
        rates = prices.stored_rates(db, "other")
        newer = [rate for rate in rates if rate.model not in ours or (is_newer and rate != ours[rate.model])]
        known = set(prices.past_rates(db))
        past = [rate for rate in prices.past_rates(db, "other") if rate not in known]
        if newer or past:
            prices.update(db, newer, self._overrides, date, past=past)
            self._use_stored()
