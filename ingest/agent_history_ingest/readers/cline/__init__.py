"""Cline: where the command line's sessions and the editor extension's tasks are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, editors, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_MESSAGES = re.compile(r"(?:sessions/)?([^/]+)/([^/]+)\.messages\.json")
_TASK = re.compile(r"tasks/([^/]+)/ui_messages\.json")


def extension_folders(name: str) -> Iterator[Path]:
    return (folder / "globalStorage" / name for folder in editors.user_folders())


def _with_their_folders(root: Folder, below: str, wanted: re.Pattern[str], format: str) -> Iterator[Unit]:
    """The other files of its folder are read with each, so it has changed when they have."""
    folders: dict[str, list[Unit]] = {}
    for path in root.files(below, depth=1):
        folders.setdefault(path.rpartition("/")[0], []).extend(root.file(path, format))
    for units in folders.values():
        size, changed = sum(each.size for each in units), max((each.mtime_ns for each in units), default=0)
        for unit in units:
            if wanted.fullmatch(unit.path):
                yield unit._replace(size=size, mtime_ns=changed, selective=True)


def tasks_in(root: Folder) -> Iterator[Unit]:
    return _with_their_folders(root, "tasks", _TASK, "task")


def task_named_by(path: str) -> set[str]:
    return set(_TASK.findall(path))


def thread_of(path: str) -> str:
    """Of a file of messages. A sub-agent's lies in its parent's folder."""
    folder, name = path.removesuffix(".messages.json").split("/")[-2:]
    return folder if name == folder else f"{folder}__{name}"


class ClineReader(Reader):
    runtime = "cline"
    label = "Cline"
    takes = "the folder that holds sessions/ or tasks/"
    version = 2
    place_variables = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR", *editors.VARIABLES)
    cannot_say = (
        "The spend on compactions, or reasoning tokens, which newer releases leave out of the output. So its costs "
        "can be too low. Nor time to first token or rate limits."
    )
    uncounted = "full token counts"
    is_restorable = False
    described = Described(
        places="`$CLINE_DATA_DIR`, `$CLINE_DIR/data`, `~/.cline/data`, `$CLINE_SESSION_DATA_DIR`, "
        "the extension's folder in VS Code and its relatives, `$VSCODE_PORTABLE`, `$VSCODE_APPDATA`",
        tokens="Each response, in newer releases without its reasoning",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill; the extension was not recorded, only real files",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".cline"
        yield from_environment("CLINE_DATA_DIR", from_environment("CLINE_DIR", usual) / "data")
        yield usual / "data"
        if named := os.environ.get("CLINE_SESSION_DATA_DIR"):
            yield Path(named).expanduser()
        yield from extension_folders("saoudrizwan.claude-dev")

    def discover(self, root: Folder) -> Iterator[Unit]:
        yield from _with_their_folders(
            root, "" if _is_of_sessions(root.path) else "sessions", _MESSAGES, "messages"
        )
        yield from tasks_in(root)

    def watched(self, root: Path) -> tuple[str, ...]:
        return ("*",) if _is_of_sessions(root) else ("sessions/*", "tasks/*")

    def read(self, reading: "Reading") -> None:
        from . import session, task

        (task.read if reading.unit.format == "task" else session.read)(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return {found[1], thread_of(path)} if (found := _MESSAGES.fullmatch(path)) else task_named_by(path)

    def resume_command(self, thread_id: str) -> list[str] | None:
        """An extension's task, whose id is a bare time, is taken up again in the editor."""
        return None if thread_id.isdigit() else ["cline", "--id", thread_id]


def _is_of_sessions(root: Path) -> bool:
    # pathlib raises if the root is unreadable.
    return not any(os.path.isdir(root / name) for name in ("sessions", "tasks", "settings"))  # noqa: PTH112


READER = ClineReader
