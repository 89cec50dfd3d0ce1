"""Reading a file of JSON lines: fast when it is clean, and losing nothing whole when it is not."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeAlias

import msgspec
import webencodings

from ..model import limits
from . import lenient
from .compressed import BUFFER_BYTES, GAP, ZSTD_MAGIC, as_file, zstd_pieces
from .lenient import Record
from .reading import Reading, UnreadableError

_Reader: TypeAlias = "io.BufferedReader[Any]"
_PIECE_BYTES = 1 << 14


@contextmanager
def open_utf8(path: Path, damaged: Callable[[str], None] = lambda reason: None) -> Iterator[_Reader]:
    """The file's text as UTF-8 bytes. Only a plain UTF-8 file is seekable.

    A compressed file gives what is sound in it, and tells `damaged` of the rest.
    """
    with io.BufferedReader(io.FileIO(path), BUFFER_BYTES) as plain:
        file: _Reader = plain
        start = plain.peek(8)[:8]
        is_json = start.decode("utf-8-sig", "replace").lstrip().startswith('{"')
        if start.startswith(ZSTD_MAGIC) or (path.suffix == ".zst" and not is_json):
            if not start:
                damaged("it is empty, which no compressed file is")
            file = as_file(zstd_pieces(plain, damaged))
        text, encoding = webencodings.iter_decode(iter(lambda: file.read(_PIECE_BYTES), b""), "utf-8")
        if file is plain and encoding is webencodings.UTF8:
            plain.seek(0)  # Its own bytes are faster to parse, and a checkpoint can point into them.
            yield plain
        else:
            yield as_file(map(str.encode, text))


def _whole(path: Path, damaged: Callable[[str], None] = lambda reason: None) -> bytes:
    with open_utf8(path, damaged) as file:
        content = file.read(limits.LINE_BYTES + 1)
    if len(content) > limits.LINE_BYTES:
        raise UnreadableError(f"{path.name} is longer than the limit of {limits.LINE_BYTES >> 20} MB")
    return content


def whole_text(path: Path) -> str:
    return _whole(path).decode("utf-8-sig", "replace")


def whole_json(path: Path | None) -> Any:
    """None if there is no such file, or if it is not JSON."""
    return lenient.embedded(whole_text(path)) if path and path.is_file() else None


def read_document(reading: Reading, kind: type[Record]) -> Record | None:
    """A file that is one small JSON object."""
    content = _whole(reading.path, reading.damaged).removesuffix(GAP)
    if not content.strip():
        return None
    reading.coverage.lines = 1
    try:
        value = lenient.loads(content.decode("utf-8", "replace"))
    except ValueError as error:
        reading.bad_line(_problem(error))
        return None
    if isinstance(value, dict):
        return lenient.coerce(value, kind)
    reading.bad_line("not a JSON object")
    return None


def _problem(error: ValueError) -> str:
    return str(error) if isinstance(error, lenient.TooDeepError) else "not valid JSON"


class Lines(Generic[Record]):
    """A line format. Every field of `kind` needs a default, since any may be unusable."""

    def __init__(self, kind: type[Record], is_record: Callable[[dict[str, Any]], bool]) -> None:
        self._kind, self._is_record = kind, is_record
        self._decode = msgspec.json.Decoder(kind).decode

    def read(self, reading: Reading, take: Callable[[Record], None]) -> None:
        """Pass each record after the reading's checkpoint to `take`."""
        decode, coverage, limit = self._decode, reading.coverage, limits.LINE_BYTES + 1
        with open_utf8(reading.path, reading.damaged) as file:
            if not file.seekable():
                reading.resumable = False
            elif reading.offset:
                file.seek(reading.offset)
            while line := file.readline(limit):
                size, reading.raw = len(line), line
                if size == limit and not line.endswith(b"\n"):
                    size += _skip_rest_of_line(file)
                    _refuse(reading, f"longer than the limit of {limits.LINE_BYTES >> 20} MB")
                else:
                    try:
                        record = decode(line)
                    except lenient.REFUSED:
                        self._second_try(reading, line, take)
                    else:
                        try:
                            take(record)
                        except lenient.TooDeepError as error:
                            reading.bad_line(str(error))
                        coverage.lines += 1
                reading.offset += size
                reading.line += 1

    def _second_try(self, reading: Reading, line: bytes, take: Callable[[Record], None]) -> None:
        text = line.decode("utf-8", "replace")
        if not text.strip("\ufeff\x1a \t\r\n"):
            return
        try:
            value = lenient.loads(text)
        except lenient.TooDeepError as error:
            _refuse(reading, str(error))
        except ValueError as error:
            self._salvage(reading, text, _problem(error), take)
        else:
            if isinstance(value, dict):
                take(lenient.coerce(value, self._kind))
                reading.coverage.lines += 1
            else:
                _refuse(reading, "not a JSON object")

    def _salvage(self, reading: Reading, text: str, problem: str, take: Callable[[Record], None]) -> None:
        # A checkpoint inside a line would replay the records before it.
        resumable, reading.resumable = reading.resumable, False
        for value in lenient.salvage(text, self._is_record):
            take(lenient.coerce(value, self._kind))
            reading.coverage.lines += 1
        reading.resumable = resumable
        # Without its newline, the line is still being written: it waits for the next sync.
        if text.endswith("\n"):
            _refuse(reading, problem)


def _refuse(reading: Reading, problem: str) -> None:
    reading.bad_line(problem)
    reading.coverage.lines += 1


def _skip_rest_of_line(file: _Reader) -> int:
    skipped = 0
    while piece := file.readline(BUFFER_BYTES):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


def count_lines(reading: Reading) -> None:
    with open_utf8(reading.path, reading.damaged) as file:
        last = b"\n"
        while piece := file.read(BUFFER_BYTES):
            reading.coverage.lines += piece.count(b"\n")
            last = piece[-1:]
    reading.coverage.lines += last != b"\n"
