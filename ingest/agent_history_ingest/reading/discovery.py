"""Finding the units of a source: the files and stores that are read one at a time."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..model.rows import Origin

_LOOP = "a symbolic link leads back to a folder above it"


class Unit(NamedTuple):
    path: str
    """Below the source's root, with forward slashes. Empty when the root is the file itself."""
    format: str
    size: int
    mtime_ns: int
    alias: str | None = None
    """The name by which other units ask for this one as a side file."""
    origin: "Origin" = "file"
    selective: bool = False
    """Whether the archive keeps only what the reader selects of it, and not the file."""
    stand_in: int = 0
    """Its rows of a thread count only while no unit with a lower number holds that thread. 0 is first hand."""


def is_subfolder(entry: os.DirEntry[str]) -> bool:
    """For a walk of a reader's own: whether it is a folder, and no link that loops or cannot be followed."""
    try:
        return entry.is_dir() and not _leads_back(entry)
    except OSError:
        return False


def _leads_back(entry: os.DirEntry[str]) -> bool:
    """Whether it is a link to the folder that holds it, or to one above that."""
    if not entry.is_symlink():
        return False
    return Path(entry.path).parent.resolve().is_relative_to(os.path.realpath(entry))


@dataclass
class Folder:
    """A source's root. What cannot be listed is noted in `problems`, and the walk goes on."""

    path: Path
    problems: dict[str, str] = field(default_factory=dict)

    def files(self, below: str = "", depth: int = 12) -> Iterator[str]:
        """Paths of the files at most `depth` folders under `below`, which need not exist."""
        try:
            os.lstat(self.path / below)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.problems[below] = error.strerror or str(error)
            return
        yield from self._walk(below, depth, ())

    def folders(self, below: str) -> list[str]:
        """Paths of the folders directly under `below`, which need not exist."""
        try:
            with os.scandir(self.path / below) as listing:
                found = {
                    f"{below}/{each.name}": each for each in listing if each.is_symlink() or each.is_dir()
                }
        except FileNotFoundError:
            return []
        except OSError as error:
            self.problems[below] = error.strerror or str(error)
            return []
        loops = {path: _LOOP for path, entry in found.items() if _leads_back(entry)}
        self.problems |= loops
        return sorted(found.keys() - loops.keys())

    def _walk(self, folder: str, depth: int, above: tuple[tuple[int, int], ...]) -> Iterator[str]:
        location = f"{self.path}/{folder}"
        try:
            status = os.stat(location)  # noqa: PTH116 - pathlib is several times slower
            identity = (status.st_dev, status.st_ino)
            if status.st_ino and identity in above:
                self.problems[folder] = _LOOP
                return
            with os.scandir(location) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            self.problems[folder] = error.strerror or str(error)
            return
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            try:
                is_dir, is_file = entry.is_dir(), entry.is_file()
            except OSError as error:
                self.problems[path] = error.strerror or str(error)
                continue
            if is_file:
                yield path
            elif is_dir and depth and _leads_back(entry):
                self.problems[path] = _LOOP
            elif is_dir and depth:
                yield from self._walk(path, depth - 1, (*above, identity))

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(f"{self.path}/{path}" if path else self.path)  # noqa: PTH116
        except FileNotFoundError:
            return None
        except OSError as error:
            self.problems[path] = error.strerror or str(error)
            return None

    def file(self, path: str, format: str, alias: str | None = None) -> Iterator[Unit]:
        """The file as a unit, if it exists."""
        if status := self._status(path):
            yield Unit(path, format, status.st_size, status.st_mtime_ns, alias)

    def database(self, path: str, format: str) -> Iterator[Unit]:
        """A SQLite file as a unit. It has changed when its write-ahead log or its journal has."""
        for unit in self.file(path, format):
            size, mtime_ns, location = unit.size, unit.mtime_ns, self.path / path
            location = location.resolve() if location.is_symlink() else location
            for suffix in ("-wal", "-journal"):
                with suppress(OSError):
                    status = Path(f"{location}{suffix}").stat()
                    size, mtime_ns = size + status.st_size, max(mtime_ns, status.st_mtime_ns)
            yield Unit(path, format, size, mtime_ns, origin="database", selective=True)
