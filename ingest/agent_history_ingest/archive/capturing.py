"""Adding what a sync reads of one unit to the archive."""

import sqlite3
from contextlib import suppress
from pathlib import Path

import xxhash

from ..machine.locations import make_private_file
from ..readers import Unit
from . import fingerprint
from .catalogue import Archive, Kind, Manifest, Version
from .fingerprint import Fingerprint
from .pieces import PIECE_BYTES


def manifest_for(archive: Archive, source_id: str, unit: Unit) -> Manifest:
    found = archive.sound_manifest(source_id, unit.path)
    return found or Manifest(source_id, unit.path, unit.format, unit.alias, unit.origin, unit.stand_in)


def capture_file(
    archive: Archive,
    manifest: Manifest,
    path: Path,
    now: Fingerprint,
    mtime_ns: int,
    extends: Fingerprint | None,
    repair: bool,
) -> None:
    """Keep the bytes that `now` was taken of. `extends` is a fingerprint that they are known to start with."""
    last = manifest.versions[-1] if manifest.versions and manifest.versions[-1].kind == "bytes" else None
    held = Fingerprint(last.size, last.digest) if last else None
    grew = held and (
        held in (now, extends) or (held.size < now.size and fingerprint.take(path, held, True)[1])
    )
    # What the ledger has not counted may be from a sync that a power cut ended.
    if last and grew and (repair or held != extends) and not archive.pieces.are_sound(last.pieces):
        archive.drop(last.pieces)
        last.size, last.pieces = 0, []
    elif not (last and grew):
        manifest.versions.append(last := Version("bytes"))
    elif (last.size, last.mtime_ns) == (now.size, mtime_ns):
        return
    with path.open("rb", buffering=0) as file:
        file.seek(last.size)
        while piece := file.read(min(PIECE_BYTES, now.size - last.size)):
            last.pieces.append(archive.pieces.put(piece))
            last.size += len(piece)
    last.mtime_ns, last.digest = mtime_ns, now.digest
    archive.save(manifest)


class Log:
    """Lines that are added only when they differ from the last with the same key."""

    def __init__(self, archive: Archive, manifest: Manifest, kind: Kind, repair: bool = False) -> None:
        self._archive, self._manifest = archive, manifest
        self._path = archive.manifest_path(manifest.source_id, manifest.path).with_suffix(".seen")
        last = manifest.versions[-1] if manifest.versions and manifest.versions[-1].kind == kind else None
        self._version = last or Version(kind)
        damaged = repair and not archive.pieces.are_sound(self._version.pieces)
        if last is None or damaged:
            self._path.unlink(missing_ok=True)
            self._version.pieces = list(filter(archive.pieces.is_sound, self._version.pieces))
        self._seen = self._open_cache()
        self._pending = bytearray()
        self._has_news = bool(damaged)
        self.holds_back = False
        """Whether nothing may be written until `flush` is called."""

    def _open_cache(self) -> sqlite3.Connection:
        for _ in range(2):
            make_private_file(self._path)
            seen = sqlite3.connect(self._path)
            try:
                seen.execute("pragma synchronous = off")
                seen.execute("create table if not exists seen (key integer primary key, content integer)")
                break
            except sqlite3.DatabaseError:
                seen.close()
                self._path.unlink()
        return seen

    def add(self, key: bytes, line: bytes) -> None:
        hashes = [xxhash.xxh3_64_intdigest(part) >> 1 for part in (key, line)]
        sql = "insert into seen values (?, ?) on conflict do update set content = excluded.content"
        if self._seen.execute(f"{sql} where content <> excluded.content", hashes).rowcount:
            self._pending += line + b"\n"
            if len(self._pending) >= PIECE_BYTES and not self.holds_back:
                self.flush()

    def flush(self) -> None:
        """The cache is written last: one that says too little only makes a line be kept twice."""
        if self._pending:
            self._version.pieces.append(self._archive.pieces.put(bytes(self._pending)))
            self._version.size += len(self._pending)
            self._pending, self._has_news = bytearray(), True
        if self._has_news:
            if not any(version is self._version for version in self._manifest.versions):
                self._manifest.versions.append(self._version)
            self._archive.save(self._manifest)
            self._archive.flush()
            self._has_news = False
        self._seen.commit()

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._seen.close()
