"""Deciding what to read, from the ledger and a listing of each source."""

import json
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..archive.catalogue import Archive, Manifest
from ..machine.host import Host
from ..machine.locations import as_text
from ..readers import Folder, Unit, all_readers, reader_for
from ..withholding.exclusion import Exclusion
from ..withholding.owning import is_owned
from ..withholding.record import Forgotten
from .report import Problem
from .sources import Source

SideFiles = dict[str, tuple[str | Manifest, int]]
"""By alias: where each is, on disk or in the archive, and its size."""


class Entry(NamedTuple):
    """What the ledger holds of a unit that was read before."""

    size: int
    mtime_ns: int
    watermark: int | None
    hashed_bytes: int | None
    prefix_hash: str | None
    side_files: str | None
    checkpoint: str | None


class Job(NamedTuple):
    unit: Unit
    location: Path
    before: Entry | None = None
    afresh: bool = False
    """Read from the start, whatever the ledger says."""
    only_verify: bool = False
    """Size and time are as they were: read it only if its content is not."""
    archived: Manifest | None = None
    """The versions to read out of the archive, in place of the file."""
    is_present: bool = True
    was_rewritten: bool = False

    @property
    def size(self) -> int:
        """About how many bytes there are to read."""
        grown = self.before and not (self.afresh or self.only_verify) and self.unit.size > self.before.size
        return self.unit.size - ((self.before.watermark or 0) if grown and self.before else 0)


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    full: bool = False
    verify_hashes: bool = False
    window_only: bool = False
    archive: bool = False


@dataclass(eq=False, repr=False)
class Survey:
    """One source as it is now."""

    source: Source
    source_id: str
    units: list[Unit] = field(default_factory=list)
    unlisted: dict[str, str] = field(default_factory=dict)
    """What could not be looked into, by its path below the root."""
    exists: bool = True
    jobs: list[Job] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    renewed: list[str] = field(default_factory=list)
    """Units whose every row this sync will produce again."""
    host: Host | None = None
    labels: dict[str, str] | None = None
    is_listed: bool = True
    """False for a source that is known only from the archive."""
    skips: Callable[[str], bool] = lambda path: False
    replays: list[Job] = field(default_factory=list)
    archived_side_files: dict[str, Manifest] = field(default_factory=dict)

    @property
    def problems(self) -> list[Problem]:
        return [Problem(as_text(self.source.root / path), reason) for path, reason in self.unlisted.items()]

    def side_files(self) -> SideFiles:
        archived = {alias: (each, each.versions[-1].size) for alias, each in self.archived_side_files.items()}
        root = self.source.root
        return archived | {
            unit.alias: (f"{root}/{unit.path}", unit.size) for unit in self.units if unit.alias
        }


def survey(source: Source, source_id: str) -> Survey:
    found, reader = Survey(source, source_id), reader_for(source.runtime)
    try:
        if not reader.address_in(source.root):
            os.stat(source.root)  # noqa: PTH116
    except OSError as error:
        found.exists = not isinstance(error, FileNotFoundError | NotADirectoryError)
        if found.exists or source.named_by != "default":
            found.unlisted[""] = f"{error.strerror}. --{source.runtime} takes {reader.takes}"
        return found
    folder = Folder(source.root)
    found.unlisted = folder.problems
    try:
        found.units = list(reader.discover(folder))
    except OSError as error:  # A reader from another package may walk in its own way.
        found.unlisted[""] = f"it could not be listed: {error}"
    if not (found.units or found.unlisted or reader.takes_files or source.root.is_dir()):
        found.unlisted[""] = f"it is not a folder. --{source.runtime} takes {reader.takes}"
    return found


def vanished(db: sqlite3.Connection, surveys: list[Survey], host: Host) -> list[Survey]:
    """Standard places that are found by looking, and so drop out of the list when they are deleted."""
    if not any(found.source.named_by == "default" for found in surveys):
        return []
    surveyed, readers = {found.source_id for found in surveys}, all_readers()
    sql = "select source_id, runtime, root from provenance where host_id = ? and root is not null"
    return [
        survey(Source(runtime, Path(root), "default"), source_id)
        for source_id, runtime, root in db.execute(sql, [host.host_id]).fetchall()
        if source_id not in surveyed
        and runtime in readers
        and readers[runtime].was_standard_place(Path(root))
        and not os.path.lexists(root)
    ]


def leave_out(
    db: sqlite3.Connection, archive: Archive, found: Survey, forgotten: Forgotten, exclusion: Exclusion
) -> set[str]:
    """Drop the units that are forgotten or excluded. Returns the ids of the excluded threads."""
    excluded, root, reader = set[str](), found.source.root, reader_for(found.source.runtime)
    if exclusion:
        sql = "select path from ingest_ledger where source_id = ? and state = 'read'"
        known = {path for (path,) in db.execute(sql, [found.source_id])}
        for unit in found.units:
            is_new = not unit.selective and as_text(unit.path) not in known
            if unit.path.endswith((".jsonl", ".jsonl.zst")) and (
                exclusion.covers(f"{root}/{unit.path}")
                or (is_new and exclusion.covers_work_in(root / unit.path))
            ):
                excluded |= reader.threads_named_by(unit.path.rpartition("/")[2])

    def skips(path: str) -> bool:
        location = f"{root}/{path}"
        is_covered = exclusion.covers(location) or exclusion.covers_slug(reader.folder_slug(location))
        if is_covered or (excluded and not excluded.isdisjoint(reader.threads_named_by(path))):
            return True
        # Forgetting leaves a manifest only where it holds other threads, which a new database cannot know.
        is_forgotten = is_owned(db, forgotten, reader, found.source_id, path)
        return is_forgotten and not archive.manifest_path(found.source_id, path).exists()

    if forgotten.threads or exclusion:
        found.units, found.skips = [unit for unit in found.units if not skips(unit.path)], skips
    return excluded


def plan(db: sqlite3.Connection, found: Survey, choices: Choices) -> None:
    """Fill in the survey's jobs, and the units that have gone."""
    version = reader_for(found.source.runtime).version
    columns = "path, state, size, mtime_ns, reader_version, rewritten, archived, side_files"
    rows = db.execute(f"select {columns} from ingest_ledger where source_id = ?", [found.source_id])
    ledger = {path: rest for path, *rest in rows}
    sizes = {unit.alias: unit.size for unit in found.units if unit.alias}
    for unit in found.units:
        path = as_text(unit.path)
        if not (known := ledger.pop(path, None)):
            found.jobs.append(Job(unit, found.source.root / unit.path))
            continue
        state, size, mtime_ns, read_by, rewritten, archived, side_files = known
        same = (size, mtime_ns) == (unit.size, unit.mtime_ns)
        done = state == "read" or (state == "counted" and choices.window_only)
        outdated = choices.full or read_by != version
        side_file_changed = side_files is not None and _has_changed(side_files, sizes)
        afresh = outdated or state == "counted" or side_file_changed
        afresh = afresh or (choices.archive and not archived and state == "read")
        unchanged = same and done and not outdated and (state == "counted" or not afresh)
        if not unchanged or (choices.verify_hashes and state == "read"):
            before = ledger_entry(db, found.source_id, path)
            found.jobs.append(Job(unit, found.source.root / unit.path, before, afresh, only_verify=unchanged))
        if outdated and same and not (rewritten or choices.window_only or has_lost(side_files, sizes)):
            found.renewed.append(path)
    hidden = tuple(f"{as_text(path)}/" for path in found.unlisted)
    if "" not in found.unlisted and found.is_listed:
        found.gone = [
            path
            for path, (state, *_) in ledger.items()
            if state != "gone" and not f"{path}/".startswith(hidden) and not found.skips(path)
        ]


def _has_changed(side_files: str, sizes: dict[str, int]) -> bool:
    return any(sizes.get(alias, size) != size for alias, size in json.loads(side_files).items())


def has_lost(side_files: str | None, sizes: dict[str, int]) -> bool:
    return any(size and alias not in sizes for alias, size in json.loads(side_files or "{}").items())


def ledger_entry(db: sqlite3.Connection, source_id: str, path: str) -> Entry:
    sql = f"select {', '.join(Entry._fields)} from ingest_ledger where source_id = ? and path = ?"
    return Entry(*db.execute(sql, [source_id, path]).fetchone())
