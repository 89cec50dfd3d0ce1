"""Deleting pieces. One that no manifest names may be a lost file's, so it waits until every file is accounted for."""

import sqlite3

from .accounting import losses, marked_gaps, marked_losses
from .catalogue import Archive


def sweep_if_due(db: sqlite3.Connection, archive: Archive) -> None:
    is_waiting = archive.sweep_owed.exists() or marked_gaps(db, archive)
    if archive.dropped.exists() or (is_waiting and not marked_losses(db, archive)):
        sweep(db, archive)


def sweep(db: sqlite3.Connection, archive: Archive) -> int:
    """Delete the pieces that were dropped and, if every file is accounted for, all else that nothing names.

    Returns how many pieces had to be left although nothing names them.
    """
    archive.flush()
    needed, dropped = archive.needed_pieces(), archive.dropped_pieces()
    present = set(archive.pieces.files())
    # A manifest that names a missing piece may have one wrong digit.
    is_accounted_for = needed <= present and not losses(db, archive)
    left = 0
    for path in [*(present - needed), *archive.folder.glob("sources/*/.*")]:
        if is_accounted_for or path.name.startswith(".") or path in dropped:
            path.unlink()
        else:
            left += 1
    finished = [archive.dropped, *([] if left else [archive.sweep_owed])]
    for path in finished + [gap.mark for gap in marked_gaps(db, archive) if is_accounted_for]:
        path.unlink(missing_ok=True)
    archive.clear_scratch()
    return left
