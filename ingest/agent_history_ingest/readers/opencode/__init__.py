"""OpenCode: where its stores are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Folder, Reader, Unit, application_folder, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_DATABASE = re.compile(r"opencode(?:-.+)?\.db")
_SESSION_FILE = re.compile(r"storage/session/[^/]+/(ses_[^/]+)\.json")


class OpenCodeReader(Reader):
    runtime = "opencode"
    label = "OpenCode"
    takes = "the data folder, or opencode.db"
    takes_files = True
    version = 2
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
        # An upgrade copies these sessions into the database, and leaves the files.
        for path in root.files("storage/session", depth=1):
            if session := _SESSION_FILE.fullmatch(path):
                for unit in root.file(path, "json-storage"):
                    messages = [each.mtime_ns for each in root.file(f"storage/message/{session[1]}", "")]
                    yield unit._replace(mtime_ns=max([unit.mtime_ns, *messages]), selective=True, stand_in=1)

    def watched(self, root: Path) -> tuple[str, ...]:
        return ".", "storage/session/**"

    def read(self, reading: "Reading") -> None:
        from . import database, json_store

        (database if reading.unit.format == "database" else json_store).read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set(_SESSION_FILE.findall(path))

    def resume_command(self, thread_id: str) -> list[str]:
        return ["opencode", "--session", thread_id]


READER = OpenCodeReader
