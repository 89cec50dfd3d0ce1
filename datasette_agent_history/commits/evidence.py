"""Which turns are behind a commit, and how sure that is. docs/commits.md gives these rules in words."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, starmap, zip_longest
from operator import eq

from agent_history_ingest.model.commits import Evidence

from .authorship import FEWEST_LINES, SLACK, Authorship, Period, beyond_chance, shifted
from .edits import WHEN, Call, Edit, Work, essence, is_at, name_of
from .patches import FileChange
from .repository import Commit

LONGEST_COMMAND, _JUST_BEFORE = 600, 1800
"""Seconds."""
# Lines weigh their share of the commit, which is at most 1. To amend a commit is less than to make it.
_WEIGHTS = {"hash": 4.0, "command": 2.0, "amended": 0.25, "files": 0.01}
_FEW_WORDS, _PLUS = 2, ord("+")
_NUMBER = re.compile(r" \(#\d+\)$")
_NOT_WORDS = re.compile(r"\W+")


@dataclass
class Link:
    call: Call
    """The last of its turn's that bear on the commit."""
    evidence: Evidence
    lines_matched: int = 0
    lines_added: int = 0
    strength: float = 0


def links_of(commit: Commit, files: Sequence[FileChange], authorship: Authorship) -> list[Link]:
    work, period = authorship.work, Period.of(commit.authored_at, commit.committed_at)
    links: dict[str, Link] = {}
    strength: dict[str, float] = defaultdict(float)

    def note(call: Call, evidence: Evidence) -> Link:
        link = links.setdefault(call.turn_id, Link(call, evidence))
        link.call = max(link.call, call, key=WHEN)
        return link

    for call, evidence in _makers(commit, work, period):
        note(call, evidence)
        is_first = call.ts <= shifted(period.authored, LONGEST_COMMAND)
        strength[call.session] = max(strength[call.session], _WEIGHTS[evidence if is_first else "amended"])
    (matched, added, kept), just_before = _lines(files, authorship, period), _last_edits(commit, files, work)
    editing = {edit.session for edit in just_before}
    whole = sum(each.lines_added + each.lines_deleted for each in files) if matched else 0
    named = {*strength, *beyond_chance(matched, kept, whole, period, editing)}
    for edit, count in matched.items():
        if edit.session in named:
            strength[edit.session] += count / whole
            link = note(edit, "lines")
            link.lines_matched += count
            link.lines_added += added[edit]
    is_contested = matched.total() >= FEWEST_LINES
    if not links and not is_contested and len(editing) == 1 and 2 * len(just_before) >= len(files):
        strength[note(max(just_before, key=WHEN), "files").call.session] = _WEIGHTS["files"]
    for link in links.values():
        link.strength = round(strength[link.call.session], 4)
    return list(links.values())


def _words(text: str) -> str:
    return f" {_NOT_WORDS.sub(' ', text).strip()} "


def _makers(commit: Commit, work: Work, period: Period) -> Iterator[tuple[Call, Evidence]]:
    for printed in work.printed.get(commit.sha[:7], ()):
        if commit.sha.startswith(printed.sha) and printed.ts <= shifted(period.end, LONGEST_COMMAND):
            yield printed, "hash"
    subject = _words(worded := _NUMBER.sub("", commit.subject))
    # A squash is made long after the command that worded it. Any other commit is as old as its command.
    is_squash = bool(_NUMBER.search(commit.subject))
    start = period.start if is_squash else shifted(period.authored, -LONGEST_COMMAND)
    commands = work.commands
    near = commands[bisect_left(commands, start, key=WHEN) : bisect_right(commands, period.end, key=WHEN)]
    longest = max(subject.split(), key=len, default="\0")
    for command in reversed(near):
        if longest in command.text and subject in _words(command.text) and _is_whole(worded, command.text):
            yield command, "command"
            break


def _is_whole(subject: str, command: str) -> bool:
    """A subject as short as "fix" is a part of many others."""
    if len(subject.split()) > _FEW_WORDS:
        return True
    return subject in map(str.strip, re.split(r"""[\n"';&]| -[a-z]*m """, command))


def _lines(
    files: Sequence[FileChange], authorship: Authorship, period: Period
) -> tuple[Counter[Edit], Counter[Edit], set[Edit]]:
    """How many lines each edit explains, how many of those are added ones, and the edits that are mostly there."""
    matched: Counter[Edit] = Counter()
    added: Counter[Edit] = Counter()
    kept: set[Edit] = set()
    for file in files:
        edits = authorship.edits_of([file.path, file.old_path or file.path], period)
        if not edits and not file.old_path:
            edits = authorship.under_another_name(file.hunks, period)
        if edits and not _is_only_formatting(lines := essence(file.hunks)):
            authors = authorship.authors(lines, edits)
            matched.update(filter(None, authors))
            kept |= authorship.kept(lines, set(filter(None, authors)))
            added.update(
                [edit for edit, line in zip(authors, lines, strict=True) if edit and line[0] == _PLUS]
            )
    return matched, added, kept


def _is_only_formatting(lines: list[bytes]) -> bool:
    """Then the lines were committed before, and whoever wrote them did not make this change."""
    added = chain.from_iterable(line[1:] for line in lines if line[:1] == b"+")
    deleted = chain.from_iterable(line[1:] for line in lines if line[:1] == b"-")
    return all(starmap(eq, zip_longest(added, deleted)))


def _last_edits(commit: Commit, files: Sequence[FileChange], work: Work) -> list[Edit]:
    """The last edit of each file that an agent changed just before the commit."""
    start, end = shifted(commit.authored_at, -_JUST_BEFORE), shifted(commit.authored_at, SLACK)
    found = []
    for file in files:
        edits = work.by_name.get(name_of(file.path), [])
        recent = edits[bisect_left(edits, start, key=WHEN) : bisect_right(edits, end, key=WHEN)]
        found += [each for each in recent if is_at(each, file.path)][-1:]
    return found
