"""Forgetting: first the list is written, then everything on it is purged. A purge that was cut short is run again."""

import json
import shutil
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..archive import accounting
from ..archive.catalogue import Archive
from ..archive.sweeping import sweep
from ..machine import companions, locations
from ..machine.locations import as_text
from ..machine.scratch import clear_abandoned
from ..model.errors import HistoryError, LockedError
from ..readers import all_readers
from ..store.connection import transaction
from ..store.shrinking import shrink
from ..withholding import record
from ..withholding.record import Forgotten
from . import reach
from .reach import Units
from .remainder import remainders
from .shedding import purge_outputs

_INCOMPLETE = (
    "update ingest_ledger set archived = 0, rewritten = max(rewritten, ?) where (source_id, path) = (?, ?)"
)


def forget(db: sqlite3.Connection, database: Path, more: Forgotten) -> list[str]:
    """Returns warnings."""
    forgotten = record.load(database) | more
    forgotten |= reach.list_for(db, forgotten.threads, forgotten.keys)
    forgotten.pending = (forgotten.pending or []) + sorted(map(list, reach.units_touched(db, forgotten)))
    record.save(database, forgotten)
    return purge(db, database)


def purge(db: sqlite3.Connection, database: Path) -> list[str]:
    forgotten, archive = record.load(database), Archive(database)
    touched = {(source_id, path) for source_id, path in forgotten.pending or []}
    try:
        # These go before the rows by which they are found.
        _clean_notes(database, subjects := reach.subjects(db, forgotten))
        _clean_vectors(database, subjects)
        with transaction(db):
            accounting.mark_gaps(db, archive, thorough=True)
        with transaction(db):
            reach.erase(db, forgotten, touched)
        if touched:
            _delete_derived(database)
            _clean_logs(forgotten.threads | forgotten.heirs)
        for reader in all_readers().values():
            reader.forget(database, forgotten.threads)
        clear_abandoned()
        purge_outputs(db, database)
        warnings = _clean_archive(db, archive, forgotten, touched)
    except OSError as error:
        raise HistoryError(
            f"Cannot clean {error.filename or 'the files beside the history'}: {error.strerror or error}. "
            "Run `agent-history sync` to finish."
        ) from None
    _wipe(db, database)
    record.save(database, replace(forgotten, pending=None))
    return warnings


def _clean_notes(database: Path, subjects: Collection[str]) -> None:
    if not (path := companions.NOTES.beside(database)).exists():
        return
    listed, values = "(select value from json_each(?1))", [json.dumps(list(subjects))]
    try:
        with closing(sqlite3.connect(path, timeout=10)) as notes, notes:
            notes.execute("pragma secure_delete = on")
            if notes.execute("pragma user_version").fetchone()[0]:
                about = f"thread_id in {listed} or subject_id in {listed}"
                notes.execute(f"delete from tag_changes where {about}", values)
                notes.execute(f"delete from playbook where thread_id in {listed}", values)
    except sqlite3.DatabaseError as error:
        raise HistoryError(
            f"Cannot clean {path}: {error}. Mend or move it, and run `agent-history sync` to finish."
        ) from None


def _clean_vectors(database: Path, subjects: Collection[str]) -> None:
    """Words can be guessed from a vector. A file that cannot be cleaned goes whole, since it can be made again."""
    if not (path := companions.VECTORS.beside(database)).exists():
        return
    listed, values = "(select value from json_each(?1))", [json.dumps(list(subjects))]
    try:
        with closing(sqlite3.connect(path, timeout=30)) as vectors, vectors:
            vectors.execute("pragma secure_delete = on")
            vectors.execute(
                f"delete from passages where thread_id in {listed} or item_id in {listed}", values
            )
            vectors.execute(f"delete from threads where thread_id in {listed}", values)
    except sqlite3.DatabaseError:
        for file in companions.with_journals(path):
            file.unlink(missing_ok=True)


def _delete_derived(database: Path) -> None:
    for kind in companions.ALL:
        for path in companions.with_journals(kind.beside(database)) if kind.on_forget == "deleted" else ():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _clean_logs(thread_ids: Collection[str]) -> None:
    """All histories share the service's logs. A line that quotes a title or a command names its thread."""
    for path in locations.log_folder().glob("*.log"):
        text = path.read_text("utf-8", "surrogateescape")
        if named := [thread_id for thread_id in thread_ids if thread_id in text]:
            kept = (line for line in text.split("\n") if not any(thread_id in line for thread_id in named))
            path.write_text("\n".join(kept), "utf-8", "surrogateescape")  # In place: the service has it open.


def _clean_archive(
    db: sqlite3.Connection, archive: Archive, forgotten: Forgotten, touched: Units
) -> list[str]:
    ledger = set(db.execute("select source_id, path from ingest_ledger"))
    marked = {unit for unit in touched if archive.manifest_path(*unit).with_suffix(".damaged").exists()}
    if marked:
        locations.write_private_file(archive.sweep_owed, b"")
    for unit in marked - ledger:
        archive.manifest_path(*unit).with_suffix(".damaged").unlink()
    warnings = []
    for source_id in archive.source_ids():
        for manifest, kept, is_whole in remainders(db, archive, source_id, forgotten, touched, into=archive):
            if not is_whole:
                db.execute(_INCOMPLETE, [len(manifest.versions) > 1, source_id, as_text(manifest.path)])
                warnings.append(
                    f"The archived {as_text(manifest.path)} was damaged, and held forgotten text, so it was dropped. "
                    "A sync archives the rest of it again, if the agent still has it."
                )
            if kept is not manifest:
                archive.replace(manifest, kept)
    if (left := sweep(db, archive)) and not archive.sweep_owed.exists():
        warnings.append(
            f"The archive is damaged, so the pieces that belong to no known file were kept ({left:,}). "
            "`agent-history status --verify` names the damage."
        )
    return warnings


def _wipe(db: sqlite3.Connection, database: Path) -> None:
    if not shrink(db, wait_seconds=20):
        raise LockedError(
            f"The rows are gone, but a long read of {database} keeps their old pages alive. Close that program, "
            "and run `agent-history sync` to finish."
        )
