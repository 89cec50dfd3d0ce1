"""OpenCode: where its stores are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ...reader_api import Described, Folder, Reader, Unit, application_folder, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_SESSION_FILE = re.compile(r"storage/session/[^/]+/(ses_[^/]+)\.json")
# In a folder, no other JSON is opened: credentials lie there too.
_EXPORT = re.compile(r"(?:ses_|session-ses_).*\.json")


class OpenCodeReader(Reader):
    runtime = "opencode"
    label = "OpenCode"
    takes = "the data folder, opencode.db, or what `opencode export` wrote"
    takes_files = True
    version = 4
    # OpenCode itself sets none. This is the name that its shell plugins use.
    session_variables: ClassVar[tuple[str, ...]] = ("OPENCODE_SESSION_ID",)
    place_variables = ("XDG_DATA_HOME", "OPENCODE_DB")
    cannot_say = (
        "The spend on titles, time to first token, rate limits, the git branch, which turns were reverted, "
        "or which tools came from an MCP server."
    )
    databases = re.compile(r"opencode(?:-.+)?\.db")
    is_restorable = False
    described = Described(
        places="`$XDG_DATA_HOME/opencode`, `~/.local/share/opencode`, `$OPENCODE_DB`, Conductor's own copy",
        tokens="Each response",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="Recordings with a known bill; exports were not recorded",
    )

    def data_places(self, variable: str) -> Iterator[Path]:
        """The XDG layout, which holds on macOS and Windows too, and the database that `variable` names."""
        usual = Path.home() / ".local/share"
        data = from_environment("XDG_DATA_HOME", usual) / self.runtime
        yield data
        yield usual / self.runtime
        if named := os.environ.get(variable):
            path = data / Path(named).expanduser()
            if path.parent != data or not self.databases.fullmatch(path.name):
                yield path

    def standard_places(self) -> Iterator[Path]:
        yield from self.data_places("OPENCODE_DB")
        yield application_folder("com.conductor.app") / "opencode"

    def discover(self, root: Folder) -> Iterator[Unit]:
        if root.path.is_file():
            yield from _export(root, "") if root.path.suffix == ".json" else root.database("", "database")
            return
        for name in root.files(depth=0):
            if self.databases.fullmatch(name):
                yield from root.database(name, "database")
            elif _EXPORT.fullmatch(name):
                yield from _export(root, name)
        # An upgrade copies these sessions into the database, and leaves the files.
        for path in root.files("storage/session", depth=1):
            if session := _SESSION_FILE.fullmatch(path):
                for unit in root.file(path, "json-storage"):
                    messages = [each.mtime_ns for each in root.file(f"storage/message/{session[1]}", "")]
                    yield unit._replace(mtime_ns=max([unit.mtime_ns, *messages]), selective=True, stand_in=1)

    def watched(self, root: Path) -> tuple[str, ...]:
        return ".", "storage/session/**"

    def read(self, reading: "Reading") -> None:
        from . import database, export, json_store

        {"database": database, "export": export}.get(reading.unit.format, json_store).read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set(_SESSION_FILE.findall(path))

    def resume_command(self, thread_id: str) -> list[str]:
        return [self.runtime, "--session", thread_id]


def _export(root: Folder, path: str) -> Iterator[Unit]:
    return (unit._replace(selective=True, stand_in=1) for unit in root.file(path, "export"))


READER = OpenCodeReader
