"""A git repository in which each turn of a project's sessions was committed by hand, a minute later."""

import subprocess
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import groupby
from pathlib import Path

from .material import Material

_FIRST_SIZE = 10_000


def write_repository(
    folder: Path, edits: Iterable[tuple[str, str, str, str]], environment: Mapping[str, str]
) -> None:
    """`edits` are the turn, the time of its last edit, the path and the diff, in order."""
    material, stream = Material(1), []
    files: dict[str, str] = {}
    for number, ((_, ts), of_turn) in enumerate(groupby(edits, lambda edit: edit[:2])):
        seconds = int(datetime.fromisoformat(ts).timestamp()) + 60
        stream += ["commit refs/heads/main", f"committer Dev <dev@example.com> {seconds} +0000"]
        stream.append(_data(f"Change {number}"))
        for *_, path, diff in of_turn:
            added = [line[1:] + "\n" for line in diff.split("\n")[2:] if line.startswith("+")]
            lines = (files.get(path) or material.code(material.size(_FIRST_SIZE, 1.5, 60_000))).splitlines(
                keepends=True
            )
            place = material.rng.randrange(len(lines))
            lines[place : place + len(added) // 2] = added
            files[path] = "".join(lines)
            stream += [f"M 644 inline {path}", _data(files[path])]
    folder.mkdir()
    for words, given in (
        ("init -q -b main", ""),
        ("fast-import --quiet", "\n".join(stream)),
        ("reset -q --hard", ""),
    ):
        subprocess.run(["git", *words.split()], input=given.encode(), cwd=folder, env=environment, check=True)


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
