"""Reading a version of a unit out of the archive, as if it were still in the agent's store."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import cast

from ..model.rows import Origin, Row
from ..readers import Reader, Unit
from ..reading.reading import Reading
from . import encoding
from .catalogue import Archive, Manifest, Version

_ROWS_AT_ONCE = 500


def unit_of(manifest: Manifest, version: Version) -> Unit:
    origin, selective = cast(Origin, manifest.origin), version.kind != "bytes"
    found = (manifest.path, manifest.format, version.size, version.mtime_ns)
    return Unit(*found, manifest.alias, origin, selective, manifest.stand_in)


@contextmanager
def unpacked(archive: Archive, manifest: Manifest, version: Version) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=archive.scratch_folder()) as folder:
        path = Path(folder) / (manifest.path.rpartition("/")[2] or "unit")
        pieces = archive.pieces.contents(version.pieces)
        if version.kind == "records":
            encoding.write_mirror(encoding.lines_of(pieces), path)
        else:
            with path.open("wb") as file:
                file.writelines(pieces)
        yield path


def replay(reader: Reader, reading: Reading, version: Version) -> None:
    """`reading.path` is where the version was unpacked."""
    reading.is_replay = True
    if version.kind != "rows":
        reader.read(reading)
        return
    with reading.path.open("rb") as file:
        while rows := [encoding.row_from(line) for line in islice(file, _ROWS_AT_ONCE)]:
            reading.emit(rows)


def rows_in(
    archive: Archive,
    reader: Reader,
    manifest: Manifest,
    version: Version,
    side_files: Mapping[str, Manifest],
    take: Callable[[list[Row]], None],
) -> None:
    class Collecting(Reading):
        def emit(self, rows: Iterable[Row]) -> None:
            take(list(rows))

        def side_file(self, alias: str) -> Path | None:
            side = side_files.get(alias)
            if side is None or not archive.pieces.are_sound(side.pieces):
                return None
            return opened.enter_context(unpacked(archive, side, side.versions[-1]))

    with unpacked(archive, manifest, version) as path, ExitStack() as opened:
        reading = Collecting(unit_of(manifest, version), path)
        reading.resumable = False
        replay(reader, reading, version)
