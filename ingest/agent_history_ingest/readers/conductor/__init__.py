"""Conductor, which drives other agents: where its database is."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, application_folder

if TYPE_CHECKING:
    from ...reader_api import Reading


class ConductorReader(Reader):
    runtime = "conductor"
    label = "Conductor"
    takes = "conductor.db, or the folder that holds it"
    version = 2
    takes_files = True
    cannot_say = (
        "Where the agent's own history is missing: usage by response or by sub-agent, and which chat is a fork "
        "of which."
    )
    is_restorable = False
    described = Described(
        places="`~/Library/Application Support/com.conductor.app`",
        tokens="The native thread's, else each turn's",
        tool_calls="With results",
        lineage="The native thread's",
        checked="Only public descriptions",
    )

    def standard_places(self) -> list[Path]:
        return [application_folder("com.conductor.app")] if sys.platform == "darwin" else []

    def discover(self, root: Folder) -> Iterator[Unit]:
        for unit in root.database("conductor.db" if root.path.is_dir() else "", "conductor-store"):
            yield unit._replace(stand_in=1)

    def watched(self, root: Path) -> tuple[str, ...]:
        return (".",)

    def read(self, reading: "Reading") -> None:
        from . import store

        store.read(reading)


READER = ConductorReader
