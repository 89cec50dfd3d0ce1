"""What an archive may keep once threads are forgotten. Of a file that also held others, that is their rows."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import xxhash

from ..archive import encoding
from ..archive.catalogue import Archive, Manifest, Version
from ..archive.pieces import PIECE_BYTES, DamagedArchiveError, Pieces
from ..archive.replaying import rows_in
from ..machine.locations import as_text
from ..model.rows import Row
from ..readers import all_readers, reader_for
from ..reading.reading import UnreadableError
from ..store.statements import column
from ..withholding.exclusion import Exclusion
from ..withholding.owning import is_owned
from ..withholding.record import Forgotten
from ..withholding.sieve import Sieve
from .reach import Units


class Remainder(NamedTuple):
    before: Manifest
    kept: Manifest | None
    """The same manifest if it was clean, and none if the file goes whole."""
    is_whole: bool = True
    """False if some of it could not be read, and so could not be shown to be clean."""


def remainders(
    db: sqlite3.Connection,
    origin: Archive,
    source_id: str,
    forgotten: Forgotten,
    touched: Units,
    into: Archive,
) -> Iterator[Remainder]:
    """One for each manifest of the source. `db` is `origin`'s history, already erased. New pieces go `into`."""
    manifests = list(origin.manifests(source_id, []))
    if not (forgotten.threads and manifests):
        yield from (Remainder(each, each) for each in manifests)
        return
    described = column(db, "select runtime from provenance where source_id = ?", source_id)
    runtime = described.pop() if described else origin.source(source_id)["runtime"]
    reader = all_readers().get(runtime)
    known = column(db, "select path from ingest_ledger where source_id = ?", source_id)
    owned = {m.path for m in manifests if reader and is_owned(db, forgotten, reader, source_id, m.path)}
    yield from (Remainder(each, None) for each in manifests if each.path in owned)
    others = [each for each in manifests if each.path not in owned]
    side_files = {each.alias: each for each in others if each.is_side_file and each.alias}

    def sifted(manifest: Manifest, is_touched: bool) -> Remainder:
        sieve, rows, is_whole = Sieve(forgotten, Exclusion()), _Rows(into.pieces), True

        def take(found: list[Row]) -> None:
            rows.add(sieve.sift(found))

        for version in manifest.versions:
            try:
                rows_in(origin, reader_for(runtime), manifest, version, side_files, take)
            except (DamagedArchiveError, UnreadableError):
                is_whole = False
        # A database's records may say more of a thread than the rows that are made of them.
        is_suspect = not is_whole or any(version.kind == "records" for version in manifest.versions)
        if not (sieve.has_caught or (is_touched and is_suspect)):
            into.drop(rows.version.pieces)
            return Remainder(manifest, manifest)
        rows.put_pending()
        versions = [rows.version] if rows.version.size else []
        return Remainder(manifest, replace(manifest, versions=versions), is_whole)

    for manifest in others:
        is_touched = (source_id, as_text(manifest.path)) in touched
        # A sync that was killed leaves files in the archive of which the history knows nothing.
        is_unknown = reader and as_text(manifest.path) not in known
        yield sifted(manifest, is_touched) if is_touched or is_unknown else Remainder(manifest, manifest)


class _Rows:
    """A version that is being made, with each row once."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._seen, self._pending = pieces, set[int](), bytearray()
        self.version = Version("rows")

    def add(self, rows: list[Row]) -> None:
        for line in map(encoding.row_line, rows):
            if (digest := xxhash.xxh3_128_intdigest(line)) not in self._seen:
                self._seen.add(digest)
                self._pending += line + b"\n"
        if len(self._pending) >= PIECE_BYTES:
            self.put_pending()

    def put_pending(self) -> None:
        if self._pending:
            self.version.pieces.append(self._pieces.put(bytes(self._pending)))
            self.version.size += len(self._pending)
            self._pending = bytearray()
