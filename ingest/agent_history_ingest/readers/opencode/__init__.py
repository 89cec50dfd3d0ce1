"""OpenCode: where its databases are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Folder, Reader, Unit, application_folder, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_DATABASE = re.compile(r"opencode(?:-.+)?\.db")


class OpenCodeReader(Reader):
    runtime = "opencode"
    label = "OpenCode"
    takes = "the data folder, or opencode.db"
    takes_files = True
    # OpenCode itself sets none. This is the name that its shell plugins use.
    session_variables = ("OPENCODE_SESSION_ID",)
    place_variables = ("XDG_DATA_HOME", "OPENCODE_DB")
    cannot_say = (
        "The spend on titles, time to first token, rate limits, the git branch, which turns were reverted, "
        "or which tools came from an MCP server."
    )

    def standard_places(self) -> Iterator[Path]:
        # OpenCode uses the XDG layout on macOS and Windows too.
        usual = Path.home() / ".local/share"
        data = from_environment("XDG_DATA_HOME", usual) / "opencode"
        yield data
        yield usual / "opencode"
        if named := os.environ.get("OPENCODE_DB"):
            path = data / Path(named).expanduser()
            if path.parent != data or not _DATABASE.fullmatch(path.name):
                yield path
        yield application_folder("com.conductor.app") / "opencode"

    def discover(self, root: Folder) -> Iterator[Unit]:
        if root.path.is_file():
            yield from root.database("", "database")
            return
        for name in root.files(depth=0):
            if _DATABASE.fullmatch(name):
                yield from root.database(name, "database")
        # The retired store has a file for every part, so the whole of it is one unit.
        for unit in root.file("storage/session", "json-storage"):
            yield unit._replace(size=0, selective=True)

    def watched(self, root: Path) -> tuple[str, ...]:
        return (".",)

    def read(self, reading: "Reading") -> None:
        if reading.unit.format == "database":
            from . import database

            database.read(reading)
            return
        storage = Folder(reading.path.parent)
        reading.coverage.lines = sum(
            1 for name in ("session", "message", "part") for _ in storage.files(name)
        )
        reading.only_count("the JSON files of OpenCode's retired store")

    def resume_command(self, thread_id: str) -> list[str]:
        return ["opencode", "--session", thread_id]


READER = OpenCodeReader
