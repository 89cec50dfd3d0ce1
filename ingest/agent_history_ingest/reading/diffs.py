"""Changes to files, as unified diffs."""

import difflib
import ntpath
import posixpath
import re
from typing import NamedTuple

__all__ = ["Change", "absolute", "from_unified", "patch_changes", "replaced"]

_PATCH_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.M)
_PATCH_MARKER = re.compile(r"^\*\*\* .*\n?", re.M)
_MOST_LINES_COMPARED = 2000


class Change(NamedTuple):
    path: str
    hunks: str
    """The diff without its file header."""

    @property
    def lines_added(self) -> int:
        return self.hunks.count("\n+") + self.hunks.startswith("+")

    @property
    def lines_deleted(self) -> int:
        return self.hunks.count("\n-") + self.hunks.startswith("-")

    @property
    def diff(self) -> str:
        return f"--- {self.path}\n+++ {self.path}\n{self.hunks}"


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def replaced(path: str, old: str, new: str) -> Change:
    """A change known only by the text before and after it."""
    before, after = _lines(old), _lines(new)
    if before and after and len(before) + len(after) <= _MOST_LINES_COMPARED:
        lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    else:
        header = f"@@ -{int(bool(before))},{len(before)} +{int(bool(after))},{len(after)} @@"
        lines = [header, *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return Change(path, "\n".join(lines))


def from_unified(path: str, diff: str) -> Change:
    """The change in one file's unified diff, whatever header that has."""
    _, marker, hunks = f"\n{diff}".partition("\n@@")
    return Change(path, f"{marker}{hunks}".strip("\n"))


def patch_changes(patch: str, cwd: str | None) -> list[Change]:
    """The changes of a `*** Begin Patch` document."""
    _, *pieces = _PATCH_FILE.split(patch)
    return [
        Change(absolute(path.strip(), cwd), _PATCH_MARKER.sub("", body).strip("\n"))
        for path, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def absolute(path: str, cwd: str | None) -> str:
    """The path as the machine that wrote it would resolve it."""
    if not cwd:
        return path
    system = posixpath if cwd.startswith("/") else ntpath
    return str(system.normpath(system.join(cwd, path)))
