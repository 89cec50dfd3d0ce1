"""Cline: where the command line's sessions and the editor extension's tasks are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_MESSAGES = re.compile(r"(?:sessions/)?([^/]+)/([^/]+)\.messages\.json")


def thread_of(path: str) -> str:
    """Of a file of messages. A sub-agent's lies in its parent's folder."""
    folder, name = path.removesuffix(".messages.json").split("/")[-2:]
    return folder if name == folder else f"{folder}__{name}"


class ClineReader(Reader):
    runtime = "cline"
    label = "Cline"
    takes = "the folder that holds sessions/ or tasks/"
    place_variables = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR")
    cannot_say = (
        "Reasoning tokens, which it leaves out of the output, or the spend on compactions. So its costs are too low. "
        "Nor time to first token or rate limits."
    )
    described = Described(
        places="`$CLINE_DATA_DIR`, `$CLINE_DIR/data`, `~/.cline/data`, `$CLINE_SESSION_DATA_DIR`",
        tokens="Each response, without its reasoning",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".cline"
        yield from_environment("CLINE_DATA_DIR", from_environment("CLINE_DIR", usual) / "data")
        yield usual / "data"
        if named := os.environ.get("CLINE_SESSION_DATA_DIR"):
            yield Path(named).expanduser()

    def discover(self, root: Folder) -> Iterator[Unit]:
        folders: dict[str, list[Unit]] = {}
        for path in root.files("sessions" * (root.path / "sessions").is_dir(), depth=1):
            folders.setdefault(path.rpartition("/")[0], []).extend(root.file(path, "messages"))
        # The manifest and the other files of its folder are read with each.
        for units in folders.values():
            size, changed = (
                sum(each.size for each in units),
                max((each.mtime_ns for each in units), default=0),
            )
            for unit in units:
                if _MESSAGES.fullmatch(unit.path):
                    yield unit._replace(size=size, mtime_ns=changed, selective=True)

    def watched(self, root: Path) -> tuple[str, ...]:
        return ("sessions/*",) if (root / "sessions").is_dir() else ("*",)

    def read(self, reading: "Reading") -> None:
        from . import session

        session.read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return {found[1], thread_of(path)} if (found := _MESSAGES.fullmatch(path)) else set()

    def resume_command(self, thread_id: str) -> list[str]:
        return ["cline", "--id", thread_id]


READER = ClineReader
