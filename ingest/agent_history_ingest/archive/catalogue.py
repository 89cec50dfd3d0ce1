"""Which sources and files an archive holds, and in which pieces."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ..machine.companions import ARCHIVE
from ..machine.locations import as_text, make_private_file, make_private_folder, write_private_file
from ..model.errors import HistoryError
from .pieces import HASH, DamagedArchiveError, Pieces

FORMAT = 1
Kind = Literal["bytes", "records", "rows"]


@dataclass
class Version:
    kind: Kind
    size: int = 0
    mtime_ns: int = 0
    digest: str = ""
    """Of `bytes`: the fingerprint by which a file that grew is told from one that was rewritten."""
    pieces: list[str] = field(default_factory=list)


@dataclass
class Manifest:
    """One unit of one source."""

    source_id: str
    path: str
    format: str
    alias: str | None = None
    origin: str = "file"
    stand_in: int = 0
    versions: list[Version] = field(default_factory=list)

    @property
    def is_side_file(self) -> bool:
        """Whether another unit can be given its content."""
        return bool(self.alias and self.versions) and self.versions[-1].kind != "rows"

    @property
    def pieces(self) -> list[str]:
        return [name for version in self.versions for name in version.pieces]


@dataclass(eq=False, repr=False)
class _Description:
    runtime: str
    root: str
    host_id: str
    hostname: str | None = None
    os_user: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT


def _as_written(described: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT} | described, indent=1).encode()


def name_of(path: str) -> str:
    """What a unit's manifest is called, without the ending."""
    return hashlib.sha256(as_text(path).encode()).hexdigest()[:32]


class Archive:
    def __init__(self, database: Path) -> None:
        self.folder = ARCHIVE.beside(database)
        self.pieces = Pieces(self.folder)
        self.scratch = self.folder / "scratch"
        self.dropped = self.folder / "dropped"
        self.sweep_owed = self.folder / "sweep-owed"
        """Exists while something that was forgotten may be among the pieces that no manifest names."""
        self._unflushed = self.pieces.unflushed

    def source_folder(self, source_id: str) -> Path:
        return self.folder / "sources" / source_id

    def manifest_path(self, source_id: str, path: str) -> Path:
        return self.source_folder(source_id) / f"{name_of(path)}.json"

    def source_ids(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("sources/*") if path.is_dir())

    def source(self, source_id: str) -> dict[str, Any]:
        import msgspec

        path = self.source_folder(source_id) / "source.json"
        described: dict[str, Any] = _read(path)
        try:
            written_in = msgspec.convert(described, _Description).format
        except (msgspec.ValidationError, UnicodeError):
            raise DamagedArchiveError(path, "does not describe a source") from None
        if written_in > FORMAT:
            raise HistoryError(
                f"{self.folder} was written by a newer release. Upgrade datasette-agent-history."
            )
        return described

    def is_described_as(self, source_id: str, described: dict[str, Any]) -> bool:
        path = self.source_folder(source_id) / "source.json"
        return path.is_file() and path.read_bytes() == _as_written(described)

    def describe_source(self, source_id: str, described: dict[str, Any]) -> None:
        if self.is_described_as(source_id, described):
            return
        try:
            self.source(source_id)
        except DamagedArchiveError:
            write_private_file(self.folder / "README.md", Path(__file__).with_name("FORMAT.md").read_bytes())
        write_private_file(self.source_folder(source_id) / "source.json", _as_written(described))

    def manifest(self, source_id: str, path: str) -> Manifest | None:
        location = self.manifest_path(source_id, path)
        return _manifest_at(location) if location.exists() else None

    def sound_manifest(self, source_id: str, path: str) -> Manifest | None:
        """One that is damaged is set aside."""
        try:
            return self.manifest(source_id, path)
        except DamagedArchiveError:
            self.set_aside(self.manifest_path(source_id, path))
            return None

    def is_readable(self, location: Path) -> bool:
        try:
            _manifest_at(location)
        except DamagedArchiveError:
            return False
        return True

    def manifest_paths(self, source_id: str) -> list[Path]:
        return sorted(self.source_folder(source_id).glob("[0-9a-f]*.json"))

    def manifests(self, source_id: str, problems: list[str]) -> Iterator[Manifest]:
        for location in self.manifest_paths(source_id):
            try:
                yield _manifest_at(location)
            except DamagedArchiveError as error:
                problems.append(str(error))

    def needed_pieces(self) -> set[Path]:
        manifests = (each for source_id in self.source_ids() for each in self.manifests(source_id, []))
        return {self.pieces.path(name) for manifest in manifests for name in manifest.pieces}

    def dropped_pieces(self) -> set[Path]:
        names = self.dropped.read_text("ascii", "replace").split() if self.dropped.exists() else []
        return {self.pieces.path(name) for name in names}

    def set_aside(self, location: Path) -> None:
        """Leave a mark where a manifest is damaged, outdated or missing, since pieces that nothing names may be its."""
        if location.exists() and not self.is_readable(location):
            location.replace(location.with_suffix(".damaged"))
        elif not location.with_suffix(".damaged").exists():
            write_private_file(location.with_suffix(".damaged"), b"")

    def save(self, manifest: Manifest) -> None:
        """A new one is safe only after `flush`. One that replaces another waits for the disk at once."""
        path = self.manifest_path(manifest.source_id, manifest.path)
        if replaces := path.exists():
            self.flush()
        write_private_file(path, json.dumps(manifest, default=vars, indent=1).encode(), durable=replaces)
        if not replaces:
            self._unflushed.add(path)

    def flush(self) -> None:
        self.pieces.flush()

    def replace(self, old: Manifest, new: Manifest | None) -> None:
        """Put a manifest that is not just a longer one, or none, in place of another."""
        path = self.manifest_path(old.source_id, old.path)
        self.drop(set(old.pieces) - set(new.pieces if new else ()))
        path.with_suffix(".seen").unlink(missing_ok=True)
        if new:
            self.save(new)
        else:
            path.unlink(missing_ok=True)

    def drop(self, pieces: Iterable[str]) -> None:
        """Note that these are to be deleted unless a manifest needs them, so that a kill leaves none behind."""
        if lines := "".join(f"\n{name}" for name in pieces):
            make_private_file(self.dropped)
            with self.dropped.open("a", encoding="ascii") as file:
                file.write(lines)

    def scratch_folder(self) -> Path:
        make_private_folder(self.scratch)
        return self.scratch

    def clear_scratch(self) -> None:
        """What a killed sync left behind."""
        shutil.rmtree(self.scratch, ignore_errors=True)

    def size(self) -> int:
        files = (Path(folder, name) for folder, _, names in os.walk(self.folder) for name in names)
        return sum(file.stat().st_size for file in files)

    def verify(self) -> tuple[int, list[str]]:
        """How many pieces were checked against their hashes, and what is wrong with them or with a source."""
        problems: list[str] = []
        checked: set[str] = set()
        for source_id in self.source_ids():
            try:
                self.source(source_id)
            except DamagedArchiveError as error:
                problems.append(str(error))
            for manifest in self.manifests(source_id, []):
                for name in set(manifest.pieces) - checked:
                    checked.add(name)
                    try:
                        self.pieces.stored(name)
                    except DamagedArchiveError as error:
                        problems.append(f"{error} (part of {as_text(manifest.path)})")
        return len(checked), problems


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or error
        raise DamagedArchiveError(path, f"cannot be read: {reason}") from None


def _manifest_at(path: Path) -> Manifest:
    import msgspec

    try:
        manifest = msgspec.convert(written := _read(path), Manifest)
        # One wrong letter in a key would otherwise read as a file with no content.
        is_whole = "versions" in written and all("pieces" in each for each in written["versions"])
        is_whole &= (manifest.source_id, name_of(manifest.path)) == (path.parent.name, path.stem)
    except (msgspec.ValidationError, UnicodeError):
        is_whole = False
    if not (is_whole and all(map(HASH.fullmatch, manifest.pieces))):
        raise DamagedArchiveError(path, "does not describe a file")
    return manifest
