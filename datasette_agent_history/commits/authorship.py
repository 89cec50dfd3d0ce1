"""Which edit wrote each line. `link` and `blame` both ask here."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from agent_history_ingest.model import times

from .edits import WHEN, Edit, Work, essence, name_of
from .patches import FileChange

DAY, WAIT_DAYS = 86_400, 30
"""How long an edit may wait for its commit."""
SLACK = 5
"""Seconds. git's times are whole ones."""
TELLING = 9
"""The length, with its sign, from which a line says who wrote it. A shorter one goes with its neighbours."""
_MOST_REWRAPPED, _MOST_PLACES, _MOST_OTHER_NAMES = 60, 20, 30
_FEWEST_LINES = 3
_SIZE = attrgetter("lines_added")


def shifted(ts: str, seconds: float) -> str:
    return times.stamp(times.after(datetime.fromisoformat(ts), int(seconds * 1000)))


class Period(NamedTuple):
    """When the lines of a commit can have been written."""

    start: str
    authored: str
    end: str
    """Later than `authored` if the commit was amended."""

    @classmethod
    def of(cls, authored_at: str, committed_at: str) -> "Period":
        authored = min(authored_at, committed_at)
        return cls(
            shifted(authored, -WAIT_DAYS * DAY), shifted(authored, SLACK), shifted(committed_at, SLACK)
        )

    def choose(self, edits: Sequence[Edit]) -> Edit | None:
        """Of edits in order: the last before the commit was made, or else the first that it was amended with."""
        place = bisect_right(edits, self.authored, key=WHEN)
        if place and edits[place - 1].ts >= self.start:
            return edits[place - 1]
        return edits[place] if place < len(edits) and edits[place].ts <= self.end else None


def beyond_chance(matched: Counter[Edit], whole: int, period: Period) -> set[str]:
    """The sessions whose likeness to a change of `whole` lines is not just that of lines that everyone writes."""
    yesterday = shifted(period.authored, -DAY)
    explained: Counter[str] = Counter()
    recent: Counter[str] = Counter()
    for edit, count in matched.items():
        explained[edit.session] += count
        recent[edit.session] += count * (edit.ts >= yesterday)
    least, is_agents_work = min(_FEWEST_LINES, whole / 5), 3 * matched.total() >= whole
    return {session for session, count in (explained if is_agents_work else recent).items() if count >= least}


class Written:
    """The lines that some edits added and deleted."""

    def __init__(self, work: Work, edits: Iterable[Edit]) -> None:
        self._by_line: dict[bytes, list[Edit]] = defaultdict(list)
        self._added: list[tuple[Edit, list[bytes]]] = []
        self._text: bytes | None = None
        self._starts: dict[int, Edit] = {}
        for edit in sorted(edits, key=WHEN):
            changed = [line for line in work.lines_of(edit) if line[:1] in (b"+", b"-")]
            self._added.append((edit, changed))
            for line in set(changed):
                self._by_line[line].append(edit)

    def authors(self, lines: Sequence[bytes], period: Period) -> list[Edit | None]:
        """For each line of a diff's essence, the edit that made that change."""
        found: list[Edit | None] = [None] * len(lines)
        known, short, last = self._by_line, [], None
        is_after_match, skip_to = True, 0
        for number, line in enumerate(lines):
            if number < skip_to:
                continue
            edits = known.get(line)
            if edits and len(line) < TELLING:
                short.append(number)
            elif edits and (last := period.choose(edits)):
                found[number], is_after_match = last, True
            elif line[:1] != b"+":
                is_after_match = True
            elif is_after_match and len(line) > 2:
                count, edit = self._rewrapped(lines[number : number + _MOST_REWRAPPED], period)
                found[number : number + count] = [edit] * count
                skip_to, is_after_match = number + count, bool(count)
        for step, order in ((-1, short), (1, short[::-1])):
            for number in order:
                beside = found[number + step] if 0 <= number + step < len(lines) else None
                if beside and not found[number] and beside in known[lines[number]]:
                    found[number] = beside
        if not any(len(line) >= TELLING and line[:1] in b"+-" for line in lines):
            # A change of short lines alone is an edit's if all of it is.
            changed = [number for number, line in enumerate(lines) if line[:1] in (b"+", b"-")]
            if changed == short and any(len(lines[number]) > 2 for number in short):
                common = set.intersection(*(set(known[lines[number]]) for number in short))
                edit = period.choose(sorted(common, key=WHEN))
                for number in short:
                    found[number] = edit
        return found

    def _rewrapped(self, lines: Sequence[bytes], period: Period) -> tuple[int, Edit | None]:
        """How many of these lines are whole lines of one edit, split or joined at other places."""
        text, starts = self._joined()
        place = len(text)
        for _ in range(_MOST_PLACES):
            if (place := text.rfind(lines[0][1:], 0, place + len(lines[0]) - 2)) < 0:
                break
            if (edit := starts.get(place)) and period.start <= edit.ts <= period.end:
                end = place
                for count, line in enumerate(lines, 1):
                    if line[:1] != b"+" or not text.startswith(line[1:], end):
                        break
                    end += len(line) - 1
                    if end in starts and end - place >= TELLING:
                        return count, edit
        return 0, None

    def _joined(self) -> tuple[bytes, dict[int, Edit]]:
        """All added lines as one text, and the edit of the line that starts at each place."""
        if self._text is None:
            text = bytearray()
            for edit, lines in self._added:
                for line in lines:
                    if line[:1] == b"+":
                        self._starts[len(text)] = edit
                        text += line[1:]
                self._starts[len(text)] = edit
                text += b"\n"
            self._text = bytes(text)
        return self._text, self._starts


class Authorship:
    def __init__(self, work: Work) -> None:
        self.work = work
        self._written = lru_cache(maxsize=500)(self._read)
        self._whole = lru_cache(maxsize=500)(lambda edit: frozenset(work.lines_of(edit)))

    @cached_property
    def _by_size(self) -> list[Edit]:
        return sorted((each for each in self.work.edits if each.lines_added), key=_SIZE)

    def _read(self, names: frozenset[str]) -> Written:
        return Written(self.work, (edit for name in names for edit in self.work.by_name[name]))

    def of(self, paths: Iterable[str], period: Period) -> Written | None:
        """Files are known by name alone, since checkouts lie anywhere and folders get moved."""
        names = frozenset(name for name in map(name_of, paths) if name in self.work.by_name)
        is_edited = any(period.choose(self.work.by_name[name]) for name in names)
        return self._written(names) if is_edited else None

    def first_name(self, file: FileChange, period: Period) -> str | None:
        """The path under which an agent wrote most of this new file, if it was renamed before its commit."""
        if not (size := file.lines_added):
            return None
        edits = self._by_size
        alike = edits[bisect_left(edits, size / 2, key=_SIZE) : bisect_right(edits, size * 3 / 2, key=_SIZE)]
        within = sorted((each for each in alike if period.start <= each.ts <= period.end), key=WHEN)
        telling = {line for line in essence(file.hunks) if len(line) >= TELLING} if within else set()
        for edit in reversed(within[-_MOST_OTHER_NAMES:]):
            if len(telling & self._whole(edit)) > max(len(telling) * 2 / 3, 1):
                return edit.path
        return None
