"""Holding the archive to the ledger: which files it should have and does not."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..machine.locations import as_text
from .catalogue import Archive, Manifest, name_of
from .pieces import DamagedArchiveError

_MOST_NAMED = 5
_UNNAMED = "unnamed"
"""The mark for pieces that no manifest named when the database was built anew, so that nothing says whose they are."""
# Release 0.1.0 wrote no manifest for a unit of which nothing was selected, or whose every row was withheld.
_HAD_CONTENT = """
    select exists (select 1 from sightings where source_id = ?1 and path = ?2)
        or (prefix_hash is not null and (lines = 0 or not modelled))
    from ingest_ledger left join coverage using (source_id, path) where source_id = ?1 and path = ?2
"""
_UNIT = """
    select root, state = 'gone', archived, rewritten, prefix_hash from ingest_ledger join provenance using (source_id)
    where source_id = ? and path = ?
"""


class Gap(NamedTuple):
    """A manifest that is, or was, damaged, outdated or missing."""

    manifest: Path
    path: str | None
    """Its unit's, if the ledger knows it."""

    @property
    def source_id(self) -> str:
        return self.manifest.parent.name

    @property
    def mark(self) -> Path:
        return self.manifest.with_suffix(".damaged")


def new_gaps(db: sqlite3.Connection, archive: Archive, thorough: bool) -> Iterator[Gap]:
    """Those that have no mark yet. Only a `thorough` look opens the manifests."""
    counted = [each for (each,) in db.execute("select distinct source_id from ingest_ledger where archived")]
    sql = "select path from ingest_ledger where source_id = ? and archived"
    for source_id in sorted({*counted, *archive.source_ids()}):
        folder, present = archive.source_folder(source_id), set()
        with suppress(FileNotFoundError):
            present = set(os.listdir(folder))  # noqa: PTH208 - pathlib is several times slower
        for (path,) in db.execute(sql, [source_id]).fetchall():
            if (name := f"{name_of(path)}.json") not in present:
                yield Gap(folder / name, path)
        if thorough:
            damaged = [each for each in archive.manifest_paths(source_id) if not archive.is_readable(each)]
            yield from _gaps_at(db, damaged)
            for manifest in archive.manifests(source_id, []):
                if _is_outdated(db, manifest):
                    yield Gap(archive.manifest_path(source_id, manifest.path), as_text(manifest.path))


def _is_outdated(db: sqlite3.Connection, manifest: Manifest) -> bool:
    """As one from a backup is. After a kill it may instead be ahead of the ledger, which does no harm."""
    counted = db.execute(
        "select prefix_hash, hashed_bytes, mtime_ns from ingest_ledger where (source_id, path) = (?, ?) and archived",
        [manifest.source_id, as_text(manifest.path)],
    ).fetchone()
    if not (counted and counted[0] and manifest.versions and (last := manifest.versions[-1]).kind == "bytes"):
        return False
    is_earlier = last.size < counted[1] or last.mtime_ns < counted[2]
    return is_earlier and all(version.digest != counted[0] for version in manifest.versions)


def _has_unnamed_pieces(archive: Archive) -> bool:
    return bool(set(archive.pieces.files()) - archive.needed_pieces() - archive.dropped_pieces())


def _gaps_at(db: sqlite3.Connection, manifests: list[Path]) -> list[Gap]:
    sql = "select source_id, path from ingest_ledger"
    paths = {(source_id, name_of(path)): path for source_id, path in db.execute(sql)} if manifests else {}
    return [Gap(each, paths.get((each.parent.name, each.stem))) for each in manifests]


def marked_gaps(db: sqlite3.Connection, archive: Archive) -> list[Gap]:
    marks = sorted(archive.folder.glob("sources/*/*.damaged"))
    return _gaps_at(db, [mark.with_suffix(".json") for mark in marks])


def mark_gaps(db: sqlite3.Connection, archive: Archive, thorough: bool) -> list[str]:
    """Mark each new gap, and take it out of the ledger, so that a sync archives its file again. Returns warnings."""
    gaps, is_there = list(new_gaps(db, archive, thorough)), archive.folder.is_dir()
    real = [gap for gap in gaps if _had_content(db, gap)]
    for gap in real if is_there else ():
        archive.set_aside(gap.manifest)
    if is_there and not db.execute("select 1 from provenance").fetchone() and _has_unnamed_pieces(archive):
        folder = archive.source_folder(min(archive.source_ids(), default=_UNNAMED))
        archive.set_aside(folder / f"{_UNNAMED}.json")
    for gap in gaps:
        _count(db, gap, archived=False)
    for gap in marked_gaps(db, archive):
        if _was_put_back(db, archive, gap):
            _count(db, gap, archived=True)
    if not real:
        return []
    if is_there:
        return [
            f"The archive had lost its record of {len(real):,} of its files. Those that exist are archived again."
        ]
    gone = sum(db.execute(_UNIT, [gap.source_id, gap.path]).fetchone()[1] for gap in real)
    return [
        f"The archive {archive.folder} is missing. Your agents have deleted {gone:,} of its {len(real):,} files: "
        "those sessions stay in the database, but cannot be restored or rebuilt."
    ]


def _had_content(db: sqlite3.Connection, gap: Gap) -> bool:
    return gap.manifest.exists() or bool(db.execute(_HAD_CONTENT, [gap.source_id, gap.path]).fetchone()[0])


def _count(db: sqlite3.Connection, gap: Gap, archived: bool) -> None:
    sql = "update ingest_ledger set archived = ? where source_id = ? and path = ?"
    db.execute(sql, [archived, gap.source_id, gap.path])


def _was_put_back(db: sqlite3.Connection, archive: Archive, gap: Gap) -> bool:
    unit = db.execute(_UNIT, [gap.source_id, gap.path]).fetchone()
    with suppress(DamagedArchiveError):
        manifest = None if gap.path is None else archive.manifest(gap.source_id, gap.path)
        return bool(manifest and manifest.versions and manifest.versions[-1].digest == unit[4])
    return False


def _loss(db: sqlite3.Connection, archive: Archive, gap: Gap) -> str | None:
    """What the gap costs, if anything."""
    if gap.manifest.stem == _UNNAMED:
        return "some file whose pieces are still there" if _has_unnamed_pieces(archive) else None
    if gap.path is None:
        return None if archive.is_readable(gap.manifest) else "a file that this history does not know"
    root, is_gone, archived, rewritten, _ = db.execute(_UNIT, [gap.source_id, gap.path]).fetchone()
    location = as_text(Path(root or "") / gap.path)
    if archive.is_readable(gap.manifest) and (archived or _was_put_back(db, archive, gap)):
        if (manifest := archive.manifest(gap.source_id, gap.path)) and _is_outdated(db, manifest):
            return f"the latest part of {location}"
        is_whole = not rewritten or (manifest and len(manifest.versions) > 1)
        return None if is_whole else f"the earlier versions of {location}"
    if is_gone:
        return f"{location}, which the agent has deleted, so it cannot be restored or rebuilt"
    return f"{location}, which a sync archives again if the agent still has it"


def losses(db: sqlite3.Connection, archive: Archive) -> list[str]:
    """One line for each file that the archive cannot account for. Nothing is changed."""
    unmarked = [gap for gap in new_gaps(db, archive, thorough=True) if _had_content(db, gap)]
    if unmarked and not archive.folder.is_dir():
        return [f"the archive {archive.folder} is missing"]
    return [
        f"the archive has lost its record of {loss} ({gap.manifest.name})"
        for gap in dict.fromkeys([*marked_gaps(db, archive), *unmarked])
        if (loss := _loss(db, archive, gap))
    ]


def marked_losses(db: sqlite3.Connection, archive: Archive) -> list[str]:
    return [loss for gap in marked_gaps(db, archive) if (loss := _loss(db, archive, gap))]


def warnings(db: sqlite3.Connection, archive: Archive) -> list[str]:
    """What stays wrong until the person acts."""
    found = []
    if lost := marked_losses(db, archive):
        more = [f"and {len(lost) - _MOST_NAMED:,} more"] if len(lost) > _MOST_NAMED else []
        found.append(
            f"The archive has lost its record of {'; '.join([*lost[:_MOST_NAMED], *more])}. The database still has "
            f"what was read. Put the .json files back from a backup, or give them up by deleting the .damaged files "
            f"under {archive.folder / 'sources'}."
        )
    if archive.sweep_owed.exists():
        found.append(
            "Forgotten text may still be in the archive, among pieces that cannot be told from those of a damaged "
            "file. `agent-history status --verify` names the damage. The first sync after it is mended, or given up, "
            "deletes them."
        )
    return found


_DESCRIBING = ("runtime", "root", "host_id", "hostname", "os_user", "labels")


def description(db: sqlite3.Connection, source_id: str) -> dict[str, Any] | None:
    """What the archive must know of a source."""
    sql = f"select {', '.join(_DESCRIBING)} from provenance where source_id = ?"
    row = db.execute(sql, [source_id]).fetchone()
    return row and dict(zip(_DESCRIBING, row, strict=True)) | {"labels": json.loads(row[-1])}
