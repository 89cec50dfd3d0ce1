"""Finding values that are already known, wherever they appear and in any case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ahocorasick_rs import BytesAhoCorasick, Implementation

from . import views

STAND_IN_KINDS = ("project", "owner", "branch", "server")
PLACEHOLDER = re.compile(rb"\[REDACTED:[a-z-]+-[0-9]+\]|(?:%s)-[0-9]+" % "|".join(STAND_IN_KINDS).encode())
_PLACEHOLDER_BYTES = 48
MOST_REMEMBERED = 400_000
LONG = 16
"""A value of this length is no accident, so it is removed even from inside a longer word."""
_HEAD, _TELLING_START, _RUN = 8, 20, 256
_LONGEST_PATTERN = 4000
"""Building an automaton takes time quadratic in the length of a value that repeats itself."""
_ESCAPE = re.compile(rb"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*[mK])$")
_CUT_MARKS = ("…".encode(), b"...", b" (")


@dataclass(eq=False)
class Finding:
    kind: str
    value: bytes = field(repr=False)
    placeholder: bytes
    is_secret: bool
    seen: int = 0
    replaced: int = 0
    places: list[str] = field(default_factory=list)


Match = tuple[int, int, Finding]
Sightings = tuple[tuple[tuple[int, int], bytes], ...]
"""Each span, with the `value` of its finding."""


class KnownValues:
    def __init__(self) -> None:
        self._findings: dict[bytes, Finding] = {}
        self._automaton: BytesAhoCorasick | None = None
        self._patterns: list[bytes] = []
        self._openings: dict[bytes, list[bytes]] = {}
        self._heads: dict[bytes, list[bytes]] = {}
        self._tails: dict[bytes, list[bytes]] = {}
        self.sightings_by_hash: dict[int, Sightings] = {}
        """Each new value starts another, so what a second process answers too late is never used."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_automaton": None, "sightings_by_hash": {}}

    def add(self, value: bytes, finding: Finding) -> None:
        if (value := value.lower()) not in self._findings:
            self._findings[value], self._automaton, self.sightings_by_hash = finding, None, {}
            self._openings.setdefault(value[:_LONGEST_PATTERN], []).append(value)
            if finding.is_secret and len(value) > _HEAD:
                self._heads.setdefault(value[:_HEAD], []).append(value)
                self._tails.setdefault(value[-_HEAD:], []).append(value)

    def sightings(self, text: bytes) -> Sightings:
        """What remains in the text, also where it is escaped, or coloured in part."""
        if not self._findings:
            return ()
        if (found := self.sightings_by_hash.get(hash(text))) is None:
            found = tuple(
                (view.in_original(start, end), finding.value)
                for view in (*views.decodings(text), views.View(text))
                for start, end, finding in self.remaining(view.text)
            )
            if len(self.sightings_by_hash) < MOST_REMEMBERED:
                self.sightings_by_hash[hash(text)] = found
        return found

    def remaining(self, text: bytes, only_long: bool = False) -> list[Match]:
        """Outside placeholders."""
        return [
            match
            for match in self.find(text, only_long)
            if not (_is_in_a_placeholder(text, match[0]) and _is_in_a_placeholder(text, match[1] - 1))
        ]

    def find(self, text: bytes, only_long: bool = False) -> Iterator[Match]:
        if not self._findings:
            return
        if self._automaton is None:
            self._patterns = list(self._openings | self._heads | self._tails)
            sizes = list(map(len, self._patterns))
            is_small = sum(sizes) < 100_000 and max(sizes) < _LONGEST_PATTERN
            kind = Implementation.DFA if is_small else Implementation.ContiguousNFA
            self._automaton = BytesAhoCorasick(self._patterns, implementation=kind)
        lowered, last_at = text.lower(), dict[int, int]()
        for number, start, end in self._automaton.find_matches_as_indexes(lowered, overlapping=True):
            pattern = self._patterns[number]
            for value in self._openings.get(pattern, ()):
                counts = len(value) >= LONG or (not only_long and _stands_alone(text, start, end))
                if counts and lowered.startswith(value, start):
                    yield start, start + len(value), self._findings[value]
            period, last_at[number] = start - last_at.get(number, start), start
            # Inside a long run of repeats each place is like the last, and comparing them all would take minutes.
            repeats = 0 < period < _RUN and lowered.startswith(lowered[start - period : start + _RUN], start)
            if not (only_long or repeats):
                yield from self._cut_short(lowered, start, self._heads.get(pattern, []))
                yield from self._begun_late(lowered, end, self._tails.get(pattern, []))

    def _cut_short(self, lowered: bytes, start: int, values: list[bytes]) -> Iterator[Match]:
        """The start of a secret, where a title or a preview ends in the middle of it."""
        for value in values:
            length = _shared_length(value, lowered, start)
            end = start + length
            is_cut = lowered.startswith(_CUT_MARKS, end) or (
                end == len(lowered) and _is_telling(value[:length])
            )
            if length < len(value) and (is_cut or (length >= _TELLING_START and length * 2 >= len(value))):
                yield start, end, self._findings[value]

    def _begun_late(self, lowered: bytes, end: int, values: list[bytes]) -> Iterator[Match]:
        """The end of a secret, where a text is a later part of a longer one."""
        for value in values:
            if end < len(value) and value.endswith(lowered[:end]) and _is_telling(lowered[:end]):
                yield 0, end, self._findings[value]


def _is_in_a_placeholder(text: bytes, at: int) -> bool:
    nearby = PLACEHOLDER.finditer(text, max(at - _PLACEHOLDER_BYTES, 0), at + _PLACEHOLDER_BYTES)
    return any(match.start() <= at < match.end() for match in nearby)


def _is_telling(part: bytes) -> bool:
    """A shorter run of letters may well be a word."""
    return len(part) >= 12 or not part.isalpha()


def _shared_length(value: bytes, text: bytes, start: int) -> int:
    """By halving: a long value that repeats itself is compared at each repeat, too often to go byte by byte."""
    view, low, high = memoryview(value), 0, min(len(value), len(text) - start)
    if differing := int.from_bytes(value[:64].ljust(64)) ^ int.from_bytes(text[start : start + 64].ljust(64)):
        return min(64 - (differing.bit_length() + 7) // 8, high)  # Most differ early, and this is one step.
    while low < high:
        middle = (low + high + 1) // 2
        if text.startswith(view[low:middle], start + low):
            low = middle
        else:
            high = middle - 1
    return low


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    return _is_boundary(text, start) and _is_boundary(text, end)


def _is_boundary(text: bytes, at: int) -> bool:
    before, after = text[at - 1 : at] if at else b"", text[at : at + 1]
    if not (before.isalnum() and after.isalnum()) or (after.isupper() and not before.isupper()):
        return True
    if before.isupper() and after.isupper() and text[at + 1 : at + 3].islower():
        return True
    return bool(_ESCAPE.search(text, max(at - 12, 0), at))
