"""Taking another archive's manifest into this one. What is already here, or is the start of it, is not kept twice."""

import hashlib
from dataclasses import replace

from .catalogue import Archive, Manifest, Version
from .pieces import DamagedArchiveError, Pieces


def take_in(archive: Archive, theirs: Manifest, pieces: Pieces, is_later: bool) -> Manifest:
    """`pieces` is where its pieces are. Returns the manifest that this archive now has."""
    for name in theirs.pieces:
        if pieces is not archive.pieces:
            archive.pieces.put_compressed(pieces.stored(name))
    if (ours := archive.sound_manifest(theirs.source_id, theirs.path)) is None:
        archive.save(theirs)
        return theirs
    new = [each for each in theirs.versions if not any(_holds(archive, own, each) for own in ours.versions)]
    kept = [own for own in ours.versions if not any(_holds(archive, each, own) for each in new)]
    joined = replace(ours, versions=kept + new if is_later else new + kept)
    archive.drop(set(theirs.pieces) - set(joined.pieces))
    if new:
        archive.replace(ours, joined)
    return joined


def _holds(archive: Archive, whole: Version, start: Version) -> bool:
    if whole.kind != start.kind or whole.size < start.size:
        return False
    if whole.pieces[: len(start.pieces)] == start.pieces:
        return True
    try:
        return _digest(archive.pieces, whole, start.size) == _digest(archive.pieces, start, start.size)
    except DamagedArchiveError:
        # A sound copy takes the place of a damaged one with the same fingerprint.
        return bool(start.digest) and whole.digest == start.digest and archive.pieces.are_sound(whole.pieces)


def _digest(pieces: Pieces, version: Version, size: int) -> bytes:
    digest = hashlib.sha256()
    for content in pieces.contents(version.pieces):
        digest.update(content[:size])
        if (size := size - len(content)) <= 0:
            break
    return digest.digest()
