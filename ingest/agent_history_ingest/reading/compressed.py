"""Unpacking zstd and zip files that may be cut or damaged, up to the last byte that is sound."""

import io
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from ..model import limits
from .reading import UnreadableError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
GAP = b"\x18\n"
"""Stands for what was lost. It ends the torn line and is no JSON, so that line is reported with its position."""
BUFFER_BYTES = 1 << 20
_SKIPPABLE_MAGIC = b"\x2a\x4d\x18"
_LONGEST_FRAME_HEADER = 18
_REPEATED_BYTE = 1
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_HEADER = struct.Struct("<4xHHH8xL4xHH")
_SIZE_FOLLOWS = 8
_DEFLATED_STEP = 4096


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._pending, self._total = filter(None, pieces), b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._pending or next(self._pieces, b"")
        size = min(len(buffer), len(piece))
        buffer[:size], self._pending = piece[:size], piece[size:]
        self._total += size
        if self._total > limits.DECOMPRESSED_BYTES:
            raise UnreadableError(f"it decompresses past the limit of {limits.DECOMPRESSED_BYTES >> 30} GB")
        return size


def as_file(pieces: Iterator[bytes]) -> "io.BufferedReader[Any]":
    return io.BufferedReader(_Joined(pieces), BUFFER_BYTES)


def _seek_to(file: IO[bytes], magic: bytes, start: int) -> bool:
    """Go to the next place, from `start` on, where these bytes are. False if there is none."""
    while True:
        file.seek(start)
        if (found := (window := file.read(io.DEFAULT_BUFFER_SIZE)).find(magic)) >= 0:
            file.seek(start + found)
            return True
        if len(window) < io.DEFAULT_BUFFER_SIZE:
            return False
        start += len(window) - len(magic)


def zstd_pieces(file: IO[bytes], damaged: Callable[[str], None]) -> Iterator[bytes]:
    """After damage it goes on with the next frame, if there is one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    while head := file.read(_LONGEST_FRAME_HEADER):
        start = file.seek(-len(head), os.SEEK_CUR)
        if head[1:4] == _SKIPPABLE_MAGIC and len(head) >= 8:
            end = start + 8 + int.from_bytes(head[4:8], "little")
            if end <= file.seek(0, os.SEEK_END):
                file.seek(end)
                continue
        try:
            if not head.startswith(ZSTD_MAGIC):
                damaged(f"what it holds at byte {start} is not zstd data")
            else:
                frame = decompressor.decompressobj()
                yield from map(frame.decompress, _parts(file, zstandard.frame_header_size(head), frame))
                if frame.eof:
                    continue
                damaged("its compressed data is cut short")
        except zstandard.ZstdError as error:
            damaged(f"its compressed data is damaged before byte {file.tell()} ({error})")
        yield GAP
        if not _seek_to(file, ZSTD_MAGIC, start + 1):
            return


def _parts(file: IO[bytes], header_size: int, frame: Any) -> Iterator[bytes]:
    """A frame's header, each block, and its checksum. A call that fails gives no output, so each gets its own."""
    yield file.read(header_size)
    while len(header := file.read(3)) == 3:
        bits = int.from_bytes(header, "little")
        yield header + file.read(1 if bits >> 1 & 3 == _REPEATED_BYTE else bits >> 3)
        if bits & 1:
            if not frame.eof:
                yield file.read(4)
            return


def zip_members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Each member's name and content, by its own header: a cut zip has lost the list at its end."""
    start = 0
    while _seek_to(file, _ZIP_MAGIC, start):
        start = file.tell() + len(_ZIP_MAGIC)
        if len(header := file.read(_ZIP_HEADER.size)) < _ZIP_HEADER.size:
            return
        _, flags, method, size, name_size, extra_size = _ZIP_HEADER.unpack(header)
        name = file.read(name_size).decode("utf-8", "replace")
        file.seek(extra_size, os.SEEK_CUR)
        if method == zlib.DEFLATED:
            yield name, as_file(_inflated(file))
        elif method == 0 and not flags & _SIZE_FOLLOWS:
            yield (
                name,
                as_file(file.read(min(BUFFER_BYTES, size - at)) for at in range(0, size, BUFFER_BYTES)),
            )


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    stream, step = zlib.decompressobj(-zlib.MAX_WBITS), _DEFLATED_STEP
    while not stream.eof and (data := file.read(step)):
        before = stream.copy()
        try:
            yield stream.decompress(data)
        except zlib.error:
            if step == 1:
                return
            # The call that failed gave no output, so go over its bytes again one by one.
            stream, step = before, 1
            file.seek(-len(data), os.SEEK_CUR)
