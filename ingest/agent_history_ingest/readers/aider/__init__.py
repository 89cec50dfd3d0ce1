"""Aider: it has no store of its own, only a file in each project."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, is_subfolder

if TYPE_CHECKING:
    from ...reader_api import Reading

CHAT, INPUTS = ".aider.chat.history.md", ".aider.input.history"
_DEPTH = 3
_NO_PROJECTS = frozenset(
    ["node_modules", "venv", "Library", "AppData", "Applications", "Music", "Pictures", "Movies"]
)
# macOS asks the person before a program looks into these.
_GUARDED = frozenset(["Desktop", "Documents", "Downloads"])


def _projects(folder: str, depth: int, passed_over: frozenset[str] = _NO_PROJECTS) -> Iterator[str]:
    """The file lies at a repository's top, so none is looked into, apart from the folder that was given."""
    if os.path.lexists(f"{folder}/{CHAT}"):
        yield folder
    below = []
    with suppress(OSError), os.scandir(folder) as listing:
        below = sorted(
            each.name
            for each in listing
            if each.name[0] != "." and each.name not in passed_over and is_subfolder(each)
        )
    for name in below:
        path = f"{folder}/{name}"
        if depth > 1 and not os.path.lexists(f"{path}/.git"):
            yield from _projects(path, depth - 1)
        elif os.path.lexists(f"{path}/{CHAT}"):
            yield path


class AiderReader(Reader):
    runtime = "aider"
    version = 2
    label = "Aider"
    takes = "a project, a folder of projects, or a chat history file"
    takes_files = True
    place_variables = ("AIDER_CHAT_HISTORY_FILE",)
    cannot_say = (
        "Exact tokens: its counts are rounded, and when it streams they are its own estimates. Nor the spend on commit "
        "messages, the output of commands, or how long a turn took."
    )
    usage_caveat = "estimated by Aider"
    uncounted = "exact tokens"
    is_restorable = False
    described = Described(
        places="Projects in your home folder, up to three folders down; `$AIDER_CHAT_HISTORY_FILE`",
        tokens="Each response, rounded or estimated",
        tool_calls="None; changed files and commits",
        checked="A recording; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        home = Path.home()
        # Aider makes this folder. Whoever lacks it is spared the walk.
        is_used = (home / ".aider").is_dir()
        for project in _projects(str(home), *((_DEPTH,) if is_used else (1, _NO_PROJECTS | _GUARDED))):
            yield Path(project, CHAT)
        if named := os.environ.get("AIDER_CHAT_HISTORY_FILE"):
            yield Path(named).expanduser().absolute()

    def was_standard_place(self, path: Path) -> bool:
        return path.name == CHAT and path.is_relative_to(Path.home().resolve())

    def discover(self, root: Folder) -> Iterator[Unit]:
        paths = [""]
        if root.path.is_dir():
            paths = [
                Path(each, CHAT).relative_to(root.path).as_posix()
                for each in _projects(str(root.path), _DEPTH)
            ] or [CHAT]  # Asking for it tells a folder without projects from one that cannot be read.
        return (unit._replace(selective=True) for path in paths for unit in root.file(path, "markdown"))

    def watched(self, root: Path) -> list[str]:
        from glob import escape

        return [escape(Path(each).relative_to(root).as_posix()) for each in _projects(str(root), _DEPTH)] or [
            "."
        ]

    def read(self, reading: "Reading") -> None:
        from . import run

        run.read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set()


READER = AiderReader
