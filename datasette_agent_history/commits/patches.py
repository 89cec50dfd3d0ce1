"""What commits changed, file by file."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from agent_history_ingest.machine.git import GitError, git_records

from .repository import Commit, Repository

LARGEST_FILE = 1024**2
MISSING, NOT_TEXT = "missing from the repository", "binary or larger than 1 MB"
_MOST_PATHS = 200
# git calls a larger file binary without reading it. No line of a diff can start as the format does.
_DIFF = ("-c", f"core.bigFileThreshold={LARGEST_FILE}", "diff-tree", "-r", "--root", "--no-ext-diff")
# In another i18n.logOutputEncoding, such as UTF-16, the start of each commit would be missed.
_HEADING = ("--always", "--format=%x01%H", "--encoding=UTF-8")
_PATCH = (*_DIFF, *_HEADING, "--no-textconv", "-p", "-U0", "-M", "-l200", "--no-prefix")
_RENAMED = re.compile(rb"^rename from (.*)\nrename to (.*)", re.M)


@dataclass
class FileChange:
    path: str
    old_path: str | None
    """None for a new file."""
    hunks: bytes = b""
    skipped: str | None = None
    """Why its lines are not known."""

    @cached_property
    def lines_added(self) -> int:
        return self.hunks.count(b"\n+")

    @cached_property
    def lines_deleted(self) -> int:
        return self.hunks.count(b"\n-")


def unquoted(path: bytes) -> str:
    if path.startswith(b'"'):
        path = codecs.escape_decode(path[1:-1])[0]  # type: ignore[assignment,unused-ignore]
    return path.decode("utf-8", "replace")


def _files(patch: bytes) -> list[FileChange]:
    found = []
    for piece in patch.split(b"\ndiff --git ")[1:]:
        header, _, hunks = piece.partition(b"\n@@")
        if renamed := _RENAMED.search(header):
            old, new = renamed.groups()
        else:
            twice = header.partition(b"\n")[0]
            old = new = twice[: len(twice) // 2]
        before = None if b"\nnew file mode" in header else unquoted(old)
        found.append(
            FileChange(unquoted(new), before, hunks, NOT_TEXT if b"\nBinary files " in header else None)
        )
    return found


def changes(repository: Repository, commits: Sequence[Commit]) -> Iterator[tuple[Commit, list[FileChange]]]:
    """One git reads them all. It stops at an object that is missing, so that commit is then read alone."""
    done, missing = 0, None
    while done < len(commits):
        given = "".join(f"{each.sha}\n" for each in commits[done:]).encode()
        with suppress(GitError):
            for patch in git_records(repository.folder, *_PATCH, "--stdin", given=given, separator=b"\n\x01"):
                yield commits[done], _files(patch)
                done += 1
        if done < len(commits):
            missing = _missing(repository, commits[done:]) if missing is None else missing
            yield commits[done], _what_is_there(repository, commits[done], missing)
            done += 1


def _missing(repository: Repository, commits: Sequence[Commit]) -> set[bytes]:
    given = "".join(f"{sha}\n" for each in commits for sha in (each.sha, *each.parents)).encode()
    with suppress(GitError):
        asked = ("--objects", "--no-object-names", "--missing=print", "--no-walk", "--stdin")
        return {
            line[1:] for line in repository.git("rev-list", *asked, given=given).split() if line[:1] == b"?"
        }
    return set()


def _what_is_there(repository: Repository, commit: Commit, missing: set[bytes]) -> list[FileChange]:
    try:
        fields = repository.git(*_DIFF, "--no-commit-id", "-z", "-M100%", commit.sha, "--").split(b"\0")[:-1]
    except GitError:
        return [FileChange(f"the files of {commit.sha[:9]}", None, skipped=MISSING)]
    found, whole, remaining = [], [], iter(fields)
    for entry in remaining:
        *_, before, after, status = entry.split()
        old = next(remaining)
        new = next(remaining) if status.startswith(b"R") else old
        path = new.decode("utf-8", "replace")
        if old != new:
            found.append(FileChange(path, old.decode("utf-8", "replace")))
        elif missing & {before, after}:
            found.append(FileChange(path, path, skipped=MISSING))
        else:
            whole.append(os.fsdecode(new))
    for start in range(0, len(whole), _MOST_PATHS):
        found += _of_paths(repository, commit, whole[start : start + _MOST_PATHS])
    return found


def _of_paths(repository: Repository, commit: Commit, paths: list[str]) -> list[FileChange]:
    """An object that is there but damaged shows only when it is read."""
    try:
        return _files(repository.git(*_PATCH, commit.sha, "--", *paths))
    except GitError:
        if len(paths) == 1:
            path = os.fsencode(paths[0]).decode("utf-8", "replace")
            return [FileChange(path, path, skipped=MISSING)]
        halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
        return [each for half in halves for each in _of_paths(repository, commit, half)]
