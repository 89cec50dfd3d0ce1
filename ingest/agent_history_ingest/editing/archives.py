"""Taking in the archive that lies beside another history."""

import sqlite3

from ..archive import accounting, joining
from ..archive.accounting import description
from ..archive.catalogue import Archive
from ..archive.pieces import DamagedArchiveError
from ..machine.locations import as_text
from ..store.statements import column
from ..withholding.record import Forgotten
from .inputs import Input
from .remainder import remainders

Taken = list[tuple[bool, str, str]]
"""For each unit that came whole: whether it now has several versions, its source and its path."""
_COUNTED = """
    update main.ingest_ledger as ours set rewritten = max(rewritten, ?), archived = archived or exists (
        select 1 from other.ingest_ledger
        where (source_id, path, size) = (ours.source_id, ours.path, ours.size) and prefix_hash is ours.prefix_hash
            and archived
    )
    where (source_id, path) = (?, ?)
"""
# Which reader has been through a source's archive. Where the two histories differ, the next sync goes through it.
_UNREPLAYED = "insert or ignore into main.settings values ('replayed:' || ?, null)"
_REPLAYED = """
    insert into main.settings select key, value from other.settings where key = 'replayed:' || ?
    on conflict do update set value = iif(value = excluded.value, value, null)
"""


def take_in(
    db: sqlite3.Connection, archive: Archive, given: Input, forgotten: Forgotten
) -> tuple[Taken, list[str]]:
    """Also returns what was damaged. The sources are in `provenance` already, and the later ones in `fresher`."""
    taken: Taken = []
    problems: list[str] = []
    fresher = column(db, "select source_id from fresher")
    with given.reading() as theirs:
        for source_id in given.archive.source_ids():
            if archive.source_folder(source_id).is_dir():
                db.execute(_UNREPLAYED, [source_id])
            try:
                described = description(db, source_id) or given.archive.source(source_id)
                archive.describe_source(source_id, described)
            except DamagedArchiveError as error:
                problems.append(str(error))
                continue
            left = remainders(theirs, given.archive, source_id, forgotten, given.touched, into=archive)
            for before, kept, is_whole in left:
                if kept is None:
                    continue
                try:
                    pieces = given.archive.pieces if kept is before else archive.pieces
                    joined = joining.take_in(archive, kept, pieces, is_later=source_id in fresher)
                except DamagedArchiveError:
                    is_whole = False
                if is_whole:
                    taken.append((len(joined.versions) > 1, source_id, as_text(before.path)))
                else:
                    problems.append(f"the archived {as_text(before.path)} is damaged")
        problems += accounting.losses(theirs, given.archive) if given.archive.folder.is_dir() else []
    archive.flush()
    return taken, problems


def count(db: sqlite3.Connection, taken: Taken) -> None:
    """Tell the ledger, now that the units are in it."""
    db.executemany(_COUNTED, taken)
    db.executemany(_REPLAYED, {(source_id,) for _, source_id, _ in taken})
