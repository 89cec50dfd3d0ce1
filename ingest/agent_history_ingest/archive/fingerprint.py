"""Telling a file that grew from one that was rewritten, without reading all of a large one."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

import xxhash

_BLOCK_BYTES = 1024**2
_DIGITS = 16
_MOST_BLOCKS_ALWAYS_CHECKED = 32


class Fingerprint(NamedTuple):
    size: int
    digest: str
    """The hash of each megabyte, one after another."""

    def block(self, number: int) -> str:
        return self.digest[number * _DIGITS : (number + 1) * _DIGITS]


def take(path: Path, before: Fingerprint | None, thorough: bool) -> tuple[Fingerprint, bool]:
    """The file's fingerprint now, and whether it still starts with the bytes that `before` was taken of."""
    with path.open("rb", buffering=0) as file:
        extends = before is not None and _still_holds(file, before, thorough)
        whole_blocks = before.size // _BLOCK_BYTES if before and extends else 0
        digests = [before.digest[: whole_blocks * _DIGITS]] if before else []
        size = file.seek(whole_blocks * _BLOCK_BYTES)
        while block := file.read(_BLOCK_BYTES):
            digests.append(xxhash.xxh3_64_hexdigest(block))
            size += len(block)
            if len(block) < _BLOCK_BYTES:
                break
    return Fingerprint(size, "".join(digests)), extends


def _still_holds(file: BinaryIO, before: Fingerprint, thorough: bool) -> bool:
    blocks = len(before.digest) // _DIGITS
    grown = file.seek(0, 2) > before.size
    only_edges = grown and not thorough and blocks > _MOST_BLOCKS_ALWAYS_CHECKED
    for number in (0, blocks - 2, blocks - 1) if only_edges else range(blocks):
        start = file.seek(number * _BLOCK_BYTES)
        block = file.read(min(_BLOCK_BYTES, before.size - start))
        if xxhash.xxh3_64_hexdigest(block) != before.block(number):
            return False
    return True
