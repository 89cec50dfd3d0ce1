"""One pass over one unit: what a reader is given, and where it puts what it finds."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from ..model.rows import Row
from .discovery import Unit
from .foreign_database import ForeignDatabase, Record, open_foreign

State = TypeVar("State")

_MOST_LISTED = 100
_CONTENT = re.compile(
    rb'"(?:text|content|message|prompt|summary|thinking|plan|output)": ?"(?: |\\n)*[^" \\]'
    rb'|"\w*(?:in|out)put_?[tT]okens": ?[1-9]'
)


class UnreadableError(Exception):
    """The unit as a whole cannot be read, for the reason in the message."""


def count(counts: dict[str, int], name: str | None) -> None:
    name = name[:100] if name else "(no type)"
    if name not in counts and len(counts) >= _MOST_LISTED:
        name = "(others)"
    counts[name] = counts.get(name, 0) + 1


def holds_content(record: bytes) -> bool:
    """It looks at the JSON itself, so it also sees the fields that a reader does not know."""
    return bool(_CONTENT.search(record))


class BadLine(msgspec.Struct):
    line: int
    offset: int
    problem: str


class Coverage(msgspec.Struct):
    """How much of a unit was understood."""

    format: str
    lines: int = 0
    bad_lines: int = 0
    bad_positions: list[BadLine] = []
    unknown_types: dict[str, int] = {}
    modelled: bool = True
    reason: str | None = None
    last_at: str | None = None
    store_version: int | None = None
    known_store_version: int | None = None
    ignored: dict[str, int] = {}
    unaccounted: dict[str, int] = {}
    present: list[str] | None = None
    """Of a store that deletes threads: those that it still has. Any other that it held is marked as gone."""


class Checkpoint(msgspec.Struct):
    """A place from which reading can go on as if it had never stopped."""

    offset: int
    line: int
    coverage: Coverage
    state: msgspec.Raw


class Reading(ABC):
    def __init__(self, unit: Unit, path: Path) -> None:
        self.unit, self.path = unit, path
        self.coverage = Coverage(unit.format)
        self.offset = self.line = 0
        """Where the line being read starts, and how many lines lie before it."""
        self.raw = b""
        """The line being read."""
        self.resumable = True
        self.is_replay = False
        """Whether `path` is a copy out of the archive."""
        self.saved: bytes | None = None
        self.damage: str | None = None
        self._state: msgspec.Raw | None = None

    def resume(self, saved: bytes) -> None:
        start = msgspec.json.decode(saved, type=Checkpoint)
        self.saved, self._state, self.coverage = saved, start.state, start.coverage
        self.offset, self.line = start.offset, start.line

    @abstractmethod
    def emit(self, rows: Iterable[Row]) -> None:
        """Hand rows over as they are now. Later changes count only if the row is emitted again."""

    @abstractmethod
    def side_file(self, alias: str) -> Path | None:
        """Another unit of the source. This one is read again if that one arrives or changes later."""

    def resumed(self, kind: type[State]) -> State | None:
        """The state given to the checkpoint that this pass starts from."""
        return msgspec.json.decode(self._state, type=kind) if self._state else None

    def checkpoint(self, state: object) -> None:
        """Declare that every row before the current line is emitted, and that `state` is all else needed."""
        if self.resumable:
            encoded = msgspec.Raw(msgspec.json.encode(state))
            self.saved = msgspec.json.encode(Checkpoint(self.offset, self.line, self.coverage, encoded))

    @contextmanager
    def database(self) -> Iterator[ForeignDatabase]:
        """The unit as another program's database."""
        with open_foreign(self.path) as db:
            yield ForeignDatabase(db, self.keep, is_mirror=self.is_replay)

    def documents(self, produce: Callable[[], Iterable[tuple[str, str]]]) -> Iterator[tuple[str, str]]:
        """For a selective unit that is no database: pairs of a key and a text, which the archive keeps.

        In a rebuild `produce` is not called, and the last text of each key comes, in the order first seen.
        """
        if self.is_replay:
            with self.database() as db:
                yield from (
                    (row["key"], row["text"])
                    for row in db.select("documents", "key text", rest="order by rowid")
                )
            return
        for key, text in produce():
            self.keep("documents", key, {"key": key, "text": text})
            yield key, text

    def keep(self, table: str, key: str, record: Record) -> None:
        self.coverage.lines += 1

    def unknown(self, name: str | None) -> None:
        count(self.coverage.unknown_types, name)

    def passed_over(self, kind: str, reason: str | None = None, record: bytes | None = None) -> None:
        """A record of a known kind gave no row. Without a reason, it is reported if it holds text or usage."""
        if reason:
            count(self.coverage.ignored, f"{kind}: {reason}")
        elif holds_content(self.raw if record is None else record):
            count(self.coverage.unaccounted, kind)

    def bad_line(self, problem: str) -> None:
        self.coverage.bad_lines += 1
        if len(self.coverage.bad_positions) < _MOST_LISTED:
            self.coverage.bad_positions.append(BadLine(self.line + 1, self.offset, problem))

    def damaged(self, reason: str) -> None:
        """Part of the unit is lost. What was read is kept, but the unit has failed, and every sync tries it again."""
        self.damage = self.damage or f"{reason}. Every whole record in it was kept"

    def only_count(self, reason: str) -> None:
        self.coverage.modelled, self.coverage.reason = False, reason
