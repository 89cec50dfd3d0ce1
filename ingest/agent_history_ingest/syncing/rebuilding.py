"""Deciding what to read out of the archive: all of a source that is new to the database or to its reader."""

import sqlite3
from dataclasses import replace
from pathlib import Path

from ..archive.accounting import description
from ..archive.catalogue import Archive
from ..archive.pieces import DamagedArchiveError
from ..machine.database import setting
from ..machine.host import Host
from ..machine.locations import as_text
from ..readers import all_readers
from ..store.statements import set_setting
from .plan import Job, Survey, has_lost, ledger_entry
from .report import Problem
from .sources import Source


def _marker(found: Survey) -> tuple[str, str]:
    return f"replayed:{found.source_id}", str(all_readers()[found.source.runtime].version)


def is_due(db: sqlite3.Connection, found: Survey) -> bool:
    key, version = _marker(found)
    return setting(db, key) != version


def mark(db: sqlite3.Connection, found: Survey, done: bool) -> None:
    key, version = _marker(found)
    set_setting(db, key, version if done else None)


def describe_again(db: sqlite3.Connection, archive: Archive) -> list[str]:
    """Write each `source.json` that is damaged or missing, from what the database knows. Returns warnings."""
    warnings = []
    for source_id in archive.source_ids():
        described = description(db, source_id)
        try:
            if not (described and archive.is_described_as(source_id, described)):
                archive.source(source_id)
        except DamagedArchiveError as error:
            if described:
                archive.describe_source(source_id, described)
                warnings.append(f"T{str(error)[1:]}, so it was written again.")
    return warnings


def archived_source(archive: Archive, source_id: str) -> Survey | None:
    """A source that this sync does not look at, so whether its files are still there stays as it was."""
    described = archive.source(source_id)
    if described["runtime"] not in all_readers():
        return None
    host = Host(described["host_id"], described.get("hostname"), described.get("os_user"))
    source = Source(described["runtime"], Path(described["root"]), "archive")
    return Survey(source, source_id, host=host, labels=described.get("labels"), is_listed=False)


def plan_replay(db: sqlite3.Connection, archive: Archive, found: Survey) -> list[Problem]:
    """Fill in the survey's `replays` and `archived_side_files`, and add to its `renewed`."""
    from ..archive.replaying import unit_of

    problems: list[str] = []
    present = {unit.path: unit for unit in found.units}
    sql = "select path, state, archived and not rewritten, side_files from ingest_ledger where source_id = ?"
    ledger = {path: rest for path, *rest in db.execute(sql, [found.source_id])}
    jobs = {job.unit.path: job for job in found.jobs}
    listed = archive.manifests(found.source_id, problems)
    manifests = [each for each in listed if each.versions and not found.skips(each.path)]
    found.archived_side_files = {each.alias: each for each in manifests if each.is_side_file and each.alias}
    sizes = {alias: size for alias, (_, size) in found.side_files().items()}
    for manifest in manifests:
        unit, last = present.get(manifest.path), manifest.versions[-1]
        state, is_complete, side_files = ledger.get(as_text(manifest.path), ("gone", False, None))
        as_archived = (
            unit and last.kind == "bytes" and (last.size, last.mtime_ns) == (unit.size, unit.mtime_ns)
        )
        if versions := manifest.versions[:-1] if as_archived else manifest.versions:
            is_present = unit is not None or (not found.is_listed and state != "gone")
            wanted = replace(manifest, versions=versions)
            location = found.source.root / manifest.path
            job = Job(unit_of(wanted, last), location, archived=wanted, is_present=is_present)
            found.replays.append(job._replace(was_rewritten=len(manifest.versions) > 1))
            if unit and (path := as_text(unit.path)) in ledger:
                # The replay overwrites its ledger entry, and the file must have the last word.
                before = ledger_entry(db, found.source_id, path)
                jobs[unit.path] = Job(unit, job.location, before, afresh=True)
        is_complete = is_complete and not has_lost(side_files, sizes)
        if unit is None and is_complete and archive.pieces.are_sound(manifest.pieces):
            found.renewed.append(as_text(manifest.path))
    found.jobs = list(jobs.values())
    return [Problem(as_text(archive.folder), problem) for problem in problems]
