"""The OpenAI Agents SDK: exported traces and session databases, and the spools that we keep for it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, trace_spools

if TYPE_CHECKING:
    from ...reader_api import Reading

_DATABASES = (".db", ".sqlite", ".sqlite3")
_LINES = (".jsonl", ".ndjson", ".jsonl.zst")


class AgentsSdkReader(Reader):
    runtime = "agents-sdk"
    label = "OpenAI Agents SDK"
    takes = "a trace file, a session database, or a folder of them"
    takes_files = True
    version = 3
    cannot_say = (
        "Folders and repositories. In exported traces of the Responses API: the model, prompts and replies. "
        "In session databases: usage and nested runs."
    )
    described = Described(
        places="The traces that your applications sent us",
        tokens="Each response of a trace",
        tool_calls="With results",
        checked="Recordings; the real SDKs",
    )

    def standard_places(self) -> Iterator[Path]:
        yield trace_spools.of_this_user()

    def spools(self, database: Path) -> Iterator[Path]:
        yield trace_spools.of_database(database)

    def forget(self, database: Path, thread_ids: set[str]) -> None:
        for folder in (*self.spools(database), *self.standard_places()):
            trace_spools.remove_threads(folder, thread_ids)

    def discover(self, root: Folder) -> Iterator[Unit]:
        databases = 0
        for path in [""] if root.path.is_file() else root.files():
            name = (path.rpartition("/")[2] or root.path.name).lower()
            if path and name.startswith("."):
                continue
            if name.endswith(_DATABASES):
                for unit in root.database(path, "sessions"):
                    yield unit._replace(alias=f"sessions-{databases}", stand_in=1)
                    databases += 1
            # Other JSON in an application's folder may be its credentials.
            elif not path or name.endswith(_LINES) or (name.endswith(".json") and "trace" in name):
                yield from root.file(path, "traces")

    def read(self, reading: "Reading") -> None:
        from . import sessions, traces

        (sessions.read if reading.unit.format == "sessions" else traces.read)(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set()

    def format_of(self, path: Path, start: bytes) -> str | None:
        return "traces" if b'"object":"trace' in start[:200].replace(b" ", b"") else None


READER = AgentsSdkReader
