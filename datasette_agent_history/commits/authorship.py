"""Which edit wrote each line. `link` and `blame` both ask here."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress
from operator import attrgetter
from typing import NamedTuple

from agent_history_ingest.model import times

from .edits import WHEN, Edit, Work, essence, name_of

DAY, WAIT_DAYS = 86_400, 30
"""How long an edit may wait for its commit."""
SLACK = 5
"""Seconds. git's times are whole ones."""
_TELLING = 9
"""The length, with its sign, from which a line says who wrote it. A shorter one goes with its neighbours."""
_MOST_REWRAPPED, _MOST_PLACES, _MOST_OTHER_NAMES = 60, 20, 30
FEWEST_LINES, _EDITS_KEPT = 3, 2000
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

    def of_edits(self, edits: Sequence[Edit]) -> list[Edit]:
        """The likeliest first: backwards from the commit, and then those that it may have been amended with."""
        start, made, end = (bisect_right(edits, each, key=WHEN) for each in self)
        return [*reversed(edits[start:made]), *edits[made:end]]


def beyond_chance(
    matched: Counter[Edit], kept: Collection[Edit], whole: int, period: Period, editing: Collection[str] = ()
) -> set[str]:
    """The sessions whose likeness to a change of `whole` lines is not just that of lines that everyone writes.

    `kept` are the edits that are mostly in the change. One line will do for a session that was just `editing`.
    """
    yesterday, is_agents_work = shifted(period.authored, -DAY), 3 * matched.total() >= whole
    explained: Counter[str] = Counter()
    by_kept: Counter[str] = Counter()
    for edit, count in matched.items():
        if is_agents_work or edit.ts >= yesterday:
            explained[edit.session] += count
            by_kept[edit.session] += count * (edit in kept)
    least = dict.fromkeys(explained, min(FEWEST_LINES, whole / 5)) | dict.fromkeys(editing, 1)
    enough = [session for session, count in explained.most_common() if count >= least[session]]
    if sure := {each for each in enough if by_kept[each] >= least[each] or 3 * explained[each] >= whole}:
        return sure
    # Scattered lines may be a draft that was reworked before the commit.
    start = shifted(period.authored, -DAY / 2)
    return {edit.session for edit in matched if start <= edit.ts <= period.authored}.intersection(enough[:1])


class _Change:
    """The lines that one edit added and deleted."""

    def __init__(self, lines: list[bytes]) -> None:
        self._in_order = lines
        self.lines = frozenset(lines)

    @cached_property
    def _added(self) -> list[bytes]:
        return [line[1:] for line in self._in_order if line[:1] == b"+"]

    @cached_property
    def telling(self) -> set[bytes]:
        """The lines that it added, or else those that it deleted."""
        long = [line for line in self.lines if len(line) >= _TELLING]
        return {line for line in long if line[:1] == b"+"} or {line for line in long if line[:1] == b"-"}

    @cached_property
    def text(self) -> bytes:
        return b"".join(self._added)

    @cached_property
    def breaks(self) -> set[int]:
        """Where its lines start and end in `text`."""
        return set(accumulate(map(len, self._added), initial=0))

    def rewrapped(self, lines: Sequence[bytes]) -> int:
        """How many of these lines are whole lines of this edit, split or joined at other places."""
        place = -1
        for _ in range(_MOST_PLACES):
            if (place := self.text.find(lines[0][1:], place + 1)) < 0:
                break
            end = place
            for count, line in enumerate(lines if place in self.breaks else (), 1):
                if line[:1] != b"+" or not self.text.startswith(line[1:], end):
                    break
                end += len(line) - 1
                if end in self.breaks and end - place >= _TELLING:
                    return count
        return 0


class Authorship:
    def __init__(self, work: Work) -> None:
        self.work = work
        self._change = lru_cache(_EDITS_KEPT)(lambda edit: _Change(work.lines_of(edit)))

    def edits_of(self, paths: Iterable[str], period: Period) -> list[Edit]:
        """Files are known by name alone, since checkouts lie anywhere and folders get moved."""
        each = [self.work.by_name.get(name, []) for name in sorted(set(map(name_of, paths)))]
        return period.of_edits(each[0] if len(each) == 1 else sorted(chain(*each), key=WHEN))

    @cached_property
    def _by_size(self) -> list[Edit]:
        return sorted((each for each in self.work.edits if each.lines_added), key=_SIZE)

    def under_another_name(self, hunks: bytes, period: Period) -> list[Edit]:
        """The edits of a new file that was renamed before its commit, found by one that wrote most of it."""
        edits, size = self._by_size, hunks.count(b"\n+")
        alike = edits[bisect_left(edits, size / 2, key=_SIZE) : bisect_right(edits, size * 3 / 2, key=_SIZE)]
        likely = period.of_edits(sorted(alike, key=WHEN))[:_MOST_OTHER_NAMES]
        telling = {line for line in essence(hunks) if len(line) >= _TELLING} if likely else set()
        for edit in likely:
            if len(telling & self._change(edit).lines) > max(len(telling) * 2 / 3, 1):
                return self.edits_of([edit.path], period)
        return []

    def authors(self, lines: Sequence[bytes], edits: Sequence[Edit]) -> list[Edit | None]:
        """For each line of a diff's essence, the first of the edits that made that change."""
        changed = {line for line in set(lines) if line and line[0] in b"+-"}
        short = {line for line in changed if len(line) < _TELLING}
        waiting = changed - short
        if not waiting:
            # A change of short lines alone is an edit's if all of it is.
            is_worded = any(len(line) > 2 for line in changed)
            edit = next((each for each in edits if is_worded and changed <= self._change(each).lines), None)
            return [edit if line in changed else None for line in lines]
        author_of: dict[bytes, Edit] = {}
        for edit in edits:
            own = waiting & self._change(edit).lines
            author_of.update(dict.fromkeys(own, edit))
            if not (waiting := waiting - own):
                break
        found = list(map(author_of.get, lines))
        if any(line.startswith(b"+") for line in waiting):
            self._add_rewrapped(found, lines, edits)
        numbers = list(compress(range(len(lines)), map(short.__contains__, lines)))
        for step, order in ((-1, numbers), (1, numbers[::-1])):
            for number in order:
                beside = found[number + step] if 0 <= number + step < len(lines) else None
                if beside and not found[number] and lines[number] in self._change(beside).lines:
                    found[number] = beside
        return found

    def kept(self, lines: Iterable[bytes], edits: Iterable[Edit]) -> set[Edit]:
        """The edits of which at least half is among these lines. Two tests share their setup, but not the rest."""
        present, changes = set(lines), ((edit, self._change(edit).telling) for edit in edits)
        return {edit for edit, telling in changes if 2 * len(telling & present) >= len(telling)}

    def _add_rewrapped(self, found: list[Edit | None], lines: Sequence[bytes], edits: Sequence[Edit]) -> None:
        """A formatter's work is looked for only where a stretch of unexplained lines begins."""
        everything = b"\n".join([self._change(edit).text for edit in edits])
        is_start = True
        for number, line in enumerate(lines):
            if found[number] or line[:1] != b"+":
                is_start = True
            elif is_start and len(line) > 2:
                for edit in edits if line[1:] in everything else ():
                    if count := self._change(edit).rewrapped(lines[number : number + _MOST_REWRAPPED]):
                        found[number : number + count] = [
                            each or edit for each in found[number : number + count]
                        ]
                        break
                is_start = len(line) < _TELLING
