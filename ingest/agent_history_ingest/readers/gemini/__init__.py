"""Gemini CLI: where its chats are."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading


class GeminiReader(Reader):
    runtime = "gemini"
    label = "Gemini CLI"
    takes = "the .gemini folder"
    version = 4
    session_variables = ("GEMINI_SESSION_ID",)
    place_variables = ("GEMINI_CLI_HOME",)
    retention_setting = "general.sessionRetention"
    cannot_say = (
        "The CLI's version, the git branch, time to first token, rate limits, or the spend on compression."
    )
    described = Described(
        places="`$GEMINI_CLI_HOME/.gemini`, `~/.gemini`",
        tokens="Each response",
        tool_calls="With results",
        lineage="Sub-agents",
        checked="A recording with a known bill",
    )

    def standard_places(self) -> Iterator[Path]:
        yield from_environment("GEMINI_CLI_HOME", Path.home()) / ".gemini"
        yield Path.home() / ".gemini"

    def discover(self, root: Folder) -> Iterator[Unit]:
        # Credentials and other products' files lie all around, so nothing is walked but the chats.
        for project in root.folders("tmp"):
            for path in root.files(f"{project}/chats", depth=1):
                name = path.rpartition("/")[2]
                if name.startswith("._") or ".unreadable-" in name or ".tmp-" in name:
                    continue
                if name.endswith(".jsonl"):
                    yield from root.file(path, "chat")
                elif name.endswith(".json"):
                    # Resuming one of these writes a .jsonl twin and leaves the original behind.
                    yield from (unit._replace(stand_in=1) for unit in root.file(path, "chat-document"))
            marker = f"{project}/.project_root"
            yield from root.file(marker, "project-root", alias=marker)
        yield from root.file("projects.json", "project-index", alias="projects.json")

    def watched(self, root: Path) -> tuple[str, ...]:
        return ("tmp/*/chats/**",)

    def read(self, reading: "Reading") -> None:
        from ...reader_api import count_lines
        from . import chat

        (chat.read if reading.unit.format.startswith("chat") else count_lines)(reading)

    def retention_days(self, root: Path) -> int:
        """The CLI's default. The setting itself is in settings.json, which can hold keys and is never opened."""
        return 30

    def resume_command(self, thread_id: str) -> list[str]:
        return ["gemini", "--resume", thread_id]


READER = GeminiReader
