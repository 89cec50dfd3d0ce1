"""Sending the archive's pieces to a folder or bucket. They are not redacted.

The target may hold the only copy of a piece, so one is deleted there only if this history can tell that it was dropped.
"""

import sqlite3
from pathlib import PurePosixPath

from agent_history_ingest.archive import accounting
from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.archive.pieces import HASH, DamagedArchiveError
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model.errors import HistoryError

from .parquet_target import ParquetTarget, Snapshot

Listed = list[tuple[str, int, str, str]]
"""Hash, size, URL and source."""
_SOURCES = "select source_id, host_id <> ?, coalesce(synced_at, '') from provenance"
# An archive that was deleted whole, or that a merge left behind, has no marks to count as losses.
_BEYOND_REACH = """
    select 1 from ingest_ledger join sightings using (source_id, path)
    where source_id = ? and not ingest_ledger.archived and (state = 'gone' or ?) limit 1
"""


def send(
    db: sqlite3.Connection, archive: Archive, target: ParquetTarget, add: bool
) -> tuple[dict[str, Listed], list[str]]:
    """Pieces that were forgotten here are deleted there, whether or not new ones are added. Also returns warnings."""
    storage, listed, warnings = target.storage, {}, []
    if not (sizes := storage.sizes("archive")) and not add:
        return {}, []
    snapshots, has_losses = target.snapshots(), None
    for source_id, is_foreign, synced_at in db.execute(_SOURCES, [this_host(mint=False).host_id]).fetchall():
        snapshot, folder = snapshots.get(source_id, Snapshot()), f"archive/{source_id}"
        if is_foreign and snapshot.synced_at > synced_at:
            continue
        manifests = archive.manifests(source_id, [])
        needed = {f"{folder}/{name}.zst" for manifest in manifests for name in manifest.pieces}
        for path in sorted(needed - sizes.keys()) if add else ():
            try:
                content = archive.pieces.stored(_name(path))
            except DamagedArchiveError as error:
                raise HistoryError(f"Cannot push: {error}. Run `agent-history status --verify`.") from None
            storage.write(path, content)
            sizes[path] = len(content)
        surplus = {path for path in sizes.keys() - needed if path.startswith(f"{folder}/")}
        if surplus and is_foreign:
            # The rest are from a push of that machine's which is not complete.
            committed = target.pieces_of(snapshot)
            surplus = {path for path in surplus if _name(path) in committed}
        if surplus and has_losses is None:
            has_losses = bool(accounting.losses(db, archive))
        if surplus and (has_losses or db.execute(_BEYOND_REACH, [source_id, is_foreign]).fetchone()):
            needed |= {path for path in surplus if HASH.fullmatch(_name(path))}
            warnings.append(
                f"{storage.url(folder)} keeps {len(surplus):,} of its pieces although this archive does not name "
                "them. The archive is incomplete, so they may be the only copies, but they may also hold forgotten "
                "text. `agent-history status --verify` names any damage. To give them up, delete that folder and "
                "push with --archive."
            )
        for path in surplus - needed:
            storage.delete(path)
        held = sorted(needed & sizes.keys())
        listed[source_id] = [(_name(path), sizes[path], storage.url(path), source_id) for path in held]
    return listed, warnings


def _name(path: str) -> str:
    return PurePosixPath(path).stem
