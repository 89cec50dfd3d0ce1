"""Compressed pieces, each named by its hash."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..machine.locations import flush, write_private_file
from ..model.errors import HistoryError

PIECE_BYTES = 4 * 1024**2
HASH = re.compile("[0-9a-f]{64}")
_LEVEL = 1
_FLUSHES_AT_ONCE = 16


class DamagedArchiveError(HistoryError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"the archive's {path} {problem}")


class Pieces:
    def __init__(self, archive: Path) -> None:
        self.folder = archive / "pieces"
        self.unflushed: set[Path] = set()

    def path(self, name: str) -> Path:
        if not HASH.fullmatch(name):
            raise DamagedArchiveError(self.folder, "is asked for a piece by a name that is no hash")
        return self.folder / name[:2] / f"{name}.zst"

    def put(self, content: bytes) -> str:
        import zstandard

        return self.put_compressed(zstandard.compress(content, _LEVEL))

    def put_compressed(self, compressed: bytes) -> str:
        name = hashlib.sha256(compressed).hexdigest()
        path = self.path(name)
        if not (path.exists() and self.is_sound(name)):
            write_private_file(path, compressed, durable=False)
        self.unflushed.add(path)
        return name

    def flush(self) -> None:
        """Wait until what was added is on the disk. Asked for together, the file system does it in few writes."""
        if not self.unflushed:
            return
        from concurrent.futures import ThreadPoolExecutor

        parents = {path.parent for path in self.unflushed}
        folders = parents.union(*(parent.parents[:3] for parent in parents))
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            list(pool.map(flush, [*self.unflushed, *folders]))
        self.unflushed.clear()

    def stored(self, name: str) -> bytes:
        """Still compressed."""
        path = self.path(name)
        try:
            compressed = path.read_bytes()
        except OSError as error:
            raise DamagedArchiveError(path, f"cannot be read: {error.strerror}") from None
        if hashlib.sha256(compressed).hexdigest() != name:
            raise DamagedArchiveError(path, "does not match its hash")
        return compressed

    def is_sound(self, name: str) -> bool:
        try:
            self.stored(name)
        except DamagedArchiveError:
            return False
        return True

    def are_sound(self, names: Iterable[str]) -> bool:
        return all(map(self.is_sound, names))

    def contents(self, names: Iterable[str]) -> Iterator[bytes]:
        import zstandard

        return (zstandard.decompress(self.stored(name)) for name in names)

    def files(self) -> Iterator[Path]:
        return self.folder.glob("*/*")
