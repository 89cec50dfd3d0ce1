"""Which chat took place in which folder. The search index never says, and a chat's own store need not."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...reader_api import Reading, Row, Sighting, Unit, Whereabouts
from . import cli_store, ide_store, workspaces

_TELLERS = {
    "ide-store": ide_store.read_folders,
    "workspace-store": workspaces.read_chats,
    "cli-meta": cli_store.read_meta,
}


class _Glance(Reading):
    def __init__(self, unit: Unit, root: Path, may_open: Callable[[Path], bool]) -> None:
        super().__init__(unit, root / unit.path)
        self._root, self._may_open = root, may_open
        self.sightings: list[Sighting] = []

    def emit(self, rows: Iterable[Row]) -> None:
        self.sightings += (row for row in rows if isinstance(row, Sighting))

    def side_file(self, alias: str) -> Path | None:
        path = self._root / alias
        return path if path.is_file() and self._may_open(path) else None


def told_by(unit: Unit, root: Path, may_open: Callable[[Path], bool]) -> Iterator[Whereabouts]:
    location = root / unit.path
    if "transcript" in unit.format:
        yield Whereabouts(location.stem, location, None)
    elif unit.format == "cli-store":
        yield Whereabouts(location.parent.name, location, None)
    elif unit.format in _TELLERS and may_open(location):
        _TELLERS[unit.format](glance := _Glance(unit, root, may_open))
        yield from (Whereabouts(each.thread_id, location, each.cwd) for each in glance.sightings)
