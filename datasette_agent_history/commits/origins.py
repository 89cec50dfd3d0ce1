"""The lines of a file as it is on the disk, each with the commit that it came from."""

import os
import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from agent_history_ingest.machine.git import GitError
from agent_history_ingest.model.errors import BadInputError

from .patches import LARGEST_FILE, NOT_TEXT, unquoted
from .repository import Repository, time_of

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) \d+ \d+.*\n((?:[^\t\n].*\n)*)\t(.*)", re.M)


class Origin(NamedTuple):
    sha: str
    subject: str
    authored_at: str
    committed_at: str
    path: str
    """The file's name in that commit."""


def lines_in(file: Path) -> list[bytes]:
    if not os.path.isfile(file):  # noqa: PTH113 - pathlib raises for a name that is too long
        if "\ufffd" in str(file):
            raise BadInputError(f"The path {file} is not valid UTF-8, so its lines are not traced.")
        raise BadInputError(f"There is no file {file}." + " It is a folder." * os.path.isdir(file))  # noqa: PTH112
    try:
        with file.open("rb") as opened:
            text = opened.read(LARGEST_FILE + 1)
    except OSError as error:
        raise BadInputError(f"Cannot read {file}: {error.strerror}.") from None
    if len(text) > LARGEST_FILE or b"\0" in text:
        raise BadInputError(f"{file} is {NOT_TEXT}, so its lines are not traced.")
    return text.removesuffix(b"\n").split(b"\n") if text else []


def origins_of(repository: Repository, path: str, lines: list[bytes]) -> list[Origin | None]:
    """None for a line that is not committed.

    git is asked about HEAD alone: to read the working file, it would run the repository's own filters.
    """
    committed, known = _committed(repository, path)
    old, new = ([b"".join(line.split()) for line in each] for each in (committed, lines))
    start = _same_start(old, new)
    end = _same_start(old[start:][::-1], new[start:][::-1])
    between = SequenceMatcher(None, old[start : len(old) - end], new[start : len(new) - end])
    blocks = [
        (start + before, start + after, count) for before, after, count in between.get_matching_blocks()
    ]
    found: list[Origin | None] = [None] * len(lines)
    for before, after, count in [(0, 0, start), *blocks, (len(old) - end, len(new) - end, end)]:
        found[after : after + count] = known[before : before + count]
    return found


def _same_start(old: list[bytes], new: list[bytes]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _blamed(repository: Repository, path: str) -> bytes:
    asked = ("--porcelain", "--no-textconv", "--encoding=UTF-8", "-w", "HEAD", "--", path)
    try:
        return repository.git("blame", *asked)
    except GitError as error:
        # People set blame.ignoreRevsFile for all their repositories, and git fails in those that lack the file.
        if "object name" not in str(error):
            raise
        return repository.git("blame", "--no-ignore-revs-file", *asked)


def _committed(repository: Repository, path: str) -> tuple[list[bytes], list[Origin]]:
    try:
        printed = _blamed(repository, path)
    except GitError as error:
        if str(error).startswith(("no such path", "no such ref", "bad revision")):
            return [], []
        raise GitError(
            f"git cannot trace {path}: {error}. A partial clone may lack its older versions."
        ) from None
    lines, origins = [], []
    known: dict[bytes, Origin] = {}
    for sha, header, line in _ENTRY.findall(printed):
        if sha not in known:
            said = dict(each.partition(b" ")[::2] for each in header.split(b"\n"))
            subject = said[b"summary"].decode("utf-8", "replace")
            moments = time_of(said[b"author-time"]), time_of(said[b"committer-time"])
            known[sha] = Origin(sha.decode(), subject, *moments, unquoted(said[b"filename"]))
        lines.append(line)
        origins.append(known[sha])
    return lines, origins
