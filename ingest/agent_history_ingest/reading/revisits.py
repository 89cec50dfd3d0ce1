"""Reading again only those conversations of a database that have changed."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import xxhash
from msgspec import Struct

from . import lenient
from .reading import BadLine, Coverage, Reading, count, holds_content

Shape = TypeVar("Shape")

_MOST_POSITIONS = 100


def digest(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(repr(parts).encode("utf-8", "replace"))


class Visit(Struct, omit_defaults=True):
    """What the last reading of one conversation found."""

    signature: str
    lines: int = 0
    problems: list[str] = []
    unknown_types: dict[str, int] = {}
    last_at: str | None = None
    turns: list[tuple[str, str | None]] = []
    """A digest of each turn's id, with its start, for a store from which turns can vanish."""

    ignored: dict[str, int] = {}
    unaccounted: dict[str, int] = {}

    def take_each(
        self, documents: Mapping[str, str], kind: type[Shape], take: Callable[[str, Shape], None]
    ) -> None:
        """Each JSON object with its key. One that cannot be read costs only itself."""
        for name, text in documents.items():
            self.lines += 1
            try:
                take(name, lenient.decode(text, kind))
            except ValueError:
                self.problems.append(f"{name}: not a readable JSON object")

    def unknown(self, name: object) -> None:
        count(self.unknown_types, str(name or ""))

    def passed_over(self, kind: str, reason: str | None = None, record: bytes = b"") -> None:
        """As `Reading.passed_over`."""
        if reason:
            count(self.ignored, f"{kind}: {reason}")
        elif holds_content(record):
            count(self.unaccounted, kind)


class Revisits:
    """Coverage is kept by conversation, so that reading one twice does not count it twice."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._visits = reading.resumed(dict[str, Visit]) or {}

    def begin(self, key: str, *signs: object) -> Visit | None:
        """None when the signs are as they were last time."""
        signature, before = digest(*signs), self._visits.get(key)
        if before and before.signature == signature:
            return None
        visit = self._visits[key] = Visit(signature, turns=before.turns if before else [])
        return visit

    def finish(self) -> None:
        coverage = self._reading.coverage = Coverage(self._reading.unit.format)
        for key, visit in sorted(self._visits.items()):
            coverage.lines += visit.lines
            coverage.bad_lines += len(visit.problems)
            room = _MOST_POSITIONS - len(coverage.bad_positions)
            coverage.bad_positions += [
                BadLine(0, 0, f"{key}: {problem}") for problem in visit.problems[:room]
            ]
            for field in ("unknown_types", "ignored", "unaccounted"):
                counts = getattr(coverage, field)
                for name, number in getattr(visit, field).items():
                    counts[name] = counts.get(name, 0) + number
            coverage.last_at = max(filter(None, [coverage.last_at, visit.last_at]), default=None)
        self._reading.checkpoint(self._visits)
