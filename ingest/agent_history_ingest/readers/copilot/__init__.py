"""GitHub Copilot CLI: where its sessions are."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading


class CopilotReader(Reader):
    runtime = "copilot"
    label = "GitHub Copilot CLI"
    takes = "the folder that holds session-state/"
    version = 3
    session_variables = ("COPILOT_AGENT_SESSION_ID",)
    place_variables = ("COPILOT_HOME",)
    cannot_say = (
        "Rate limits, or which turns were rewound. In older releases: input tokens by response, and any input "
        "tokens of a session that did not shut down."
    )
    described = Described(
        places="`$COPILOT_HOME`, `~/.copilot`",
        tokens="Each response; in older releases, input only as a total at exit",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        yield from_environment("COPILOT_HOME", Path.home() / ".copilot")
        yield Path.home() / ".copilot"

    def discover(self, root: Folder) -> Iterator[Unit]:
        for path in root.files("session-state", depth=1):
            folder, _, name = path.rpartition("/")
            if folder == "session-state":
                # The first releases gave a session no folder.
                if name.endswith(".jsonl") and not name.startswith("._"):
                    yield from root.file(path, "events")
            elif name == "events.jsonl":
                yield from root.file(path, "events")
                yield from root.file(f"{folder}/workspace.yaml", "workspace")

    def watched(self, root: Path) -> tuple[str, ...]:
        return "session-state", "session-state/*"

    def read(self, reading: "Reading") -> None:
        from . import session, workspace

        (workspace if reading.unit.format == "workspace" else session).read(reading)

    def format_of(self, path: Path, start: bytes) -> str | None:
        return "events" if b'"type":"session.start"' in start[:200].replace(b" ", b"") else None

    def resume_command(self, thread_id: str) -> list[str]:
        return ["copilot", f"--resume={thread_id}"]


READER = CopilotReader
