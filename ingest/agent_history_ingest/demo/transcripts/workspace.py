"""The files a story has shown so far, which give its edits true line numbers and context."""

import posixpath
from difflib import SequenceMatcher
from typing import NamedTuple


class Hunk(NamedTuple):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class Workspace:
    """Nothing here touches the disk."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self._texts: dict[str, str] = {}

    def absolute(self, path: str) -> str:
        return posixpath.join(self.cwd, path)

    def remember(self, path: str, text: str) -> None:
        self._texts[self.absolute(path)] = text

    def replace(self, path: str, old: str, new: str) -> tuple[str, list[Hunk]]:
        """Return the text before the edit, and its hunks. A file never shown is taken to be just `old`."""
        known = self._texts.get(self.absolute(path), "")
        before = known if old in known else old
        after = before.replace(old, new, 1)
        if old in known:
            self.remember(path, after)
        return before, _hunks(before.splitlines(), after.splitlines())


def _hunks(before: list[str], after: list[str]) -> list[Hunk]:
    hunks = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes():
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                lines += [f" {line}" for line in before[old_from:old_to]]
            else:
                lines += [f"-{line}" for line in before[old_from:old_to]]
                lines += [f"+{line}" for line in after[new_from:new_to]]
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        hunks.append(Hunk(old_from + 1, old_to - old_from, new_from + 1, new_to - new_from, lines))
    return hunks
