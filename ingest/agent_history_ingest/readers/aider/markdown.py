"""Aider's Markdown as runs, each a list of what the person typed, what Aider printed and what the model wrote."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from ...reader_api import as_text, times, whole_text
from . import INPUTS

_START = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) *$", re.M)
_INPUT = re.compile(r"^# (\d{4}-\d\d-\d\d [\d:.]{8,15})\n((?:\+.*\n)+)", re.M)
# The command line can hold a key, and so can the settings that --verbose prints. Both come before the version.
_BEFORE_THE_VERSION = re.compile(r"\A(?:(?!#### ).*\n)*?(?=> Aider v)")
# Some releases write it after the version, and a run may end before it has one.
_COMMAND_LINE = re.compile(
    r"^> (?:\S*|(?:/|[A-Za-z]:\\).*[/\\])aider(?:\.exe|[/\\]__main__\.py)? (?:.* )?-.*\n|^> .*\n(?=> Aider v)",
    re.M,
)


class Entry(msgspec.Struct, array_like=True):
    by: Literal["person", "aider", "model"]
    text: str
    ts: str | None = None


class Run(msgspec.Struct):
    folder: str
    started_at: str | None
    entries: list[Entry]


def _in_utc(local: str) -> str | None:
    """The file names no zone, so this machine's is taken."""
    try:
        return times.stamp(datetime.fromisoformat(local).astimezone())
    except (ValueError, OverflowError, OSError):
        return None


def _lines_of(path: Path) -> str:
    """Without a last line that is still being written."""
    if not path.is_file():
        return ""
    return "".join(re.sub("\r\n?", "\n", whole_text(path)).rpartition("\n")[:2])


def runs(path: Path) -> Iterator[tuple[str, str]]:
    """Each by its thread's id, as JSON."""
    typed_at: dict[str, deque[str]] = defaultdict(deque)
    for local, lines in _INPUT.findall(_lines_of(path.with_name(INPUTS))):
        typed_at[" ".join(word for line in lines.split("\n") for word in line[1:].split())].append(local)
    _, *pieces = _START.split(_lines_of(path))
    starts = [f"{day} {clock}" for day, clock in zip(pieces[::3], pieces[1::3], strict=True)]
    folder, seen = as_text(path.parent), Counter[str]()
    for start, end, text in zip(starts, [*starts[1:], "~"], pieces[2::3], strict=False):
        entries = list(_entries(_COMMAND_LINE.sub("", _BEFORE_THE_VERSION.sub("", text))))
        for entry in entries:
            moments = typed_at[" ".join(entry.text.split())] if entry.by == "person" else deque()
            while moments and moments[0] < start:
                moments.popleft()
            # Two runs can write to one file at once.
            if moments and (moments[0] < end or len(moments) == 1):
                entry.ts = _in_utc(moments.popleft())
        seen[start] += 1
        name = f"{folder}@{start.replace(' ', 'T')}" + f"-{seen[start]}" * (seen[start] > 1)
        yield name, json.dumps(msgspec.to_builtins(Run(folder, _in_utc(start), entries)))


def _entries(text: str) -> Iterator[Entry]:
    """A model's own heading or quotation looks like Aider's, but for the two spaces that end the latter."""
    lines, reply, at = text.split("\n"), list[str](), 0
    ending = "  " if "  \n" in text else ""  # An editor may have trimmed them.
    while at < len(lines):
        line, last = lines[at], at
        if line.startswith("> "):
            # Only the last line of a message has them.
            while not lines[last].endswith(ending) and lines[last + 1 : last + 2] not in ([], [""]):
                last += 1
        if not (line.startswith(("#### ", ">")) and lines[last].endswith(ending)):
            reply.append(line)
            at += 1
            continue
        if said := "\n".join(reply).strip():
            yield Entry("model", said)
        reply = []
        if line.startswith(">"):
            yield Entry("aider", "\n".join(lines[at : last + 1])[1:].strip())
        else:
            while lines[last + 1 : last + 2] and lines[last + 1].startswith("####"):
                last += 1
            yield Entry("person", "\n".join(each[5:].removesuffix("  ") for each in lines[at : last + 1]))
        at = last + 1
    if said := "\n".join(reply).strip():
        yield Entry("model", said)
