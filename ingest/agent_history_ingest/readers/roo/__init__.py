"""Roo Code, whose tasks are laid out as those of Cline's extension."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, editors
from ..cline import extension_folders, task_named_by, tasks_in

if TYPE_CHECKING:
    from ...reader_api import Reading


class RooReader(Reader):
    runtime = "roo"
    label = "Roo Code"
    takes = "the folder that holds tasks/"
    version = 2
    place_variables = editors.VARIABLES
    cannot_say = "Reasoning tokens, the tokens of a compaction, the git branch, or rate limits."
    is_restorable = False
    described = Described(
        places="The extension's folder in VS Code and its relatives, `$VSCODE_PORTABLE`, `$VSCODE_APPDATA`",
        tokens="Each response",
        tool_calls="With results and diffs",
        lineage="Sub-agents",
        checked="Not recorded: its source, and real files",
        page="cline",
    )

    def standard_places(self) -> Iterator[Path]:
        return extension_folders("rooveterinaryinc.roo-cline")

    def discover(self, root: Folder) -> Iterator[Unit]:
        return tasks_in(root)

    def watched(self, root: Path) -> tuple[str, ...]:
        return ("tasks/*",)

    def read(self, reading: "Reading") -> None:
        from ..cline import task

        task.read(reading, may_include_cache=True)

    def threads_named_by(self, path: str) -> set[str]:
        return task_named_by(path)


READER = RooReader
