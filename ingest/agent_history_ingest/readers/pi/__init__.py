"""Pi: where its sessions are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import UUID, Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_SESSION = re.compile(r"(?:^|[/\\])\d{4}-\d\d-\d\dT[\d-]+Z_([^/\\]+)\.jsonl$")


def id_in(path: str) -> str | None:
    """A session's file is named by its time and its id."""
    return found[1] if (found := _SESSION.search(path)) else None


class PiReader(Reader):
    runtime = "pi"
    label = "Pi"
    takes = "the folder that holds sessions/, a folder of sessions, or one session"
    takes_files = True
    version = 2
    place_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    cannot_say = "The CLI's version, the git branch, time to first token, or rate limits."
    described = Described(
        places="`$PI_CODING_AGENT_DIR`, `~/.pi/agent`, `$PI_CODING_AGENT_SESSION_DIR`",
        tokens="Each response",
        tool_calls="With results and diffs",
        lineage="Forks; branches, as undone turns",
        checked="A recording with a known bill; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".pi/agent"
        yield from_environment("PI_CODING_AGENT_DIR", usual)
        yield usual
        if named := os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
            yield Path(named).expanduser()

    def discover(self, root: Folder) -> Iterator[Unit]:
        if root.path.is_file():
            yield from root.file("", "session")
            return
        # Extensions and their packages lie beside `sessions`, and are not walked.
        for path in filter(id_in, root.files(_sessions_in(root.path), depth=1)):
            yield from root.file(path, "session")

    def watched(self, root: Path) -> tuple[str, ...]:
        return ("sessions/**",) if _sessions_in(root) else (".", "*")

    def read(self, reading: "Reading") -> None:
        from . import session

        session.read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set(re.findall(UUID, id_in(path) or ""))

    def resume_command(self, thread_id: str) -> list[str]:
        return ["pi", "--session", thread_id]


def _sessions_in(root: Path) -> str:
    return "sessions" * os.path.isdir(root / "sessions")  # noqa: PTH112 - pathlib raises if the root is unreadable


READER = PiReader
