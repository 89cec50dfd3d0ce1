"""Putting a deleted transcript back."""

import json
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..machine.locations import as_text, make_private_file
from ..machine.scratch import clear_abandoned, scratch_folder
from ..model.errors import HistoryError, NotFoundError
from ..readers import Reader, reader_for
from .catalogue import Archive, Manifest
from .pieces import DamagedArchiveError

_UNITS = """
    with recursive below (thread_id) as (
        select ? union
        select threads.thread_id from below join threads on parent_thread_id = below.thread_id and relation = 'subagent'
    )
    select source_id, path, side_files from below join sightings using (thread_id)
    left join ingest_ledger using (source_id, path) where holds
"""
# The source that has the thread up to its latest moment, and of equals this machine's.
_SOURCES = """
    select source_id, provenance.runtime, root, host_id from sightings join provenance using (source_id)
    where thread_id = ? and holds
    group by source_id order by min(stand_in), max(last_at) desc, host_id = ? desc, source_id
"""


@dataclass
class Restored:
    thread_id: str
    written: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)


def restore(
    db: sqlite3.Connection, archive: Archive, thread_id: str, to: Path | None, host_id: str
) -> Restored:
    """The thread's files, its sub-agents' and their side files. Nothing that exists is overwritten."""
    clear_abandoned()
    only_rows = None
    for source_id, runtime, root, host in db.execute(_SOURCES, [thread_id, host_id]).fetchall():  # noqa: B007
        if not (reader := reader_for(runtime)).is_restorable:
            only_rows = reader.label
            continue
        places: dict[str, list[Manifest]] = {}
        # Of a file that was moved, the fullest copy.
        found = _manifests(db, archive, reader, source_id, thread_id)
        for manifest in sorted(found, key=lambda each: each.versions[-1].size):
            places.setdefault(reader.restore_path(manifest.path or Path(root).name), []).append(manifest)
        if places:
            break
    else:
        if only_rows:
            raise NotFoundError(
                f"The archive has no file of {thread_id}: of {only_rows} it keeps what was said, not the files. "
                "`agent-history export` writes the session out, and `agent-history brief` hands it to an agent."
            )
        raise NotFoundError(
            f"The archive has no file of {thread_id}. It was synced with --no-archive, came from a database, or "
            "shared its file with something that was forgotten. `agent-history status --verify` looks for damage."
        )
    if to is None and host != host_id:
        raise HistoryError(
            f"{thread_id} was recorded on another machine. Give --to the agent's folder on this one."
        )
    is_file = any(not each.path for copies in places.values() for each in copies)
    folder = to or (Path(root).parent if is_file else Path(root))
    restored = Restored(thread_id)
    for path, copies in sorted(places.items()):
        if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path.replace("\\", "/")).parts:
            raise HistoryError(
                f"The archive names a path outside its source, {as_text(path)}, so it is damaged."
            )
        wanted = [folder / path, *(folder / copy.path for copy in copies)]
        present = [each for each in wanted if each != folder and os.path.lexists(each)]
        if not present and _write(archive, copies[-1], folder / path):
            restored.written.append(as_text(folder / path))
        else:
            restored.already_there.append(as_text(next(iter(present), folder / path)))
    return restored


def _manifests(
    db: sqlite3.Connection, archive: Archive, reader: Reader, source_id: str, thread_id: str
) -> Iterator[Manifest]:
    units = [row for row in db.execute(_UNITS, [thread_id]) if row[0] == source_id]
    paths = {path for _, path, _ in units}
    aliases = {alias for _, _, side_files in units for alias in json.loads(side_files or "{}")}
    ids = {thread_id, *(_ancestors(db, thread_id) if reader.forks_by_reference else ())}
    for manifest in archive.manifests(source_id, []):
        is_named = not ids.isdisjoint(reader.threads_named_by(manifest.path))
        wanted = is_named or as_text(manifest.path) in paths or manifest.alias in aliases
        if wanted and manifest.versions and manifest.versions[-1].kind == "bytes":
            yield manifest


def _ancestors(db: sqlite3.Connection, thread_id: str) -> Iterator[str]:
    lineage = "(select lineage_id from threads where thread_id = ?)"
    sql = f"select thread_id, parent_thread_id from threads where lineage_id = {lineage}"
    parents = dict(db.execute(sql, [thread_id]).fetchall())
    while thread_id := parents.pop(thread_id, ""):
        yield thread_id


def _place(partial: Path, path: Path) -> None:
    """Unlike a rename, this fails if the agent has made the file in the meantime."""
    try:
        os.link(partial, path)
    except OSError:  # Some file systems have no links.
        path.touch(0o600, exist_ok=False)
        partial.replace(path)


def _write(archive: Archive, manifest: Manifest, path: Path) -> bool:
    """It gets today's time: with its old one, the agent would delete it again at once."""
    try:
        with scratch_folder(path.parent) as folder:
            make_private_file(partial := folder / "partial")
            with partial.open("wb") as file:
                file.writelines(archive.pieces.contents(manifest.versions[-1].pieces))
            _place(partial, path)
    except FileExistsError:
        return False
    except DamagedArchiveError as error:
        raise HistoryError(f"Cannot restore {as_text(path)}: {error}.") from None
    except OSError as error:
        raise HistoryError(f"Cannot write {as_text(path)}: {error.strerror}.") from None
    return True
