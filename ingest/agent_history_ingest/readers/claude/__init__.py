"""Claude Code: where its transcripts are."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, application_folder, from_environment, limit_spool

if TYPE_CHECKING:
    from ...reader_api import Reading

_DEFAULT_RETENTION_DAYS = 30
_WINDOWS_PACKAGE = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"


class ClaudeReader(Reader):
    runtime = "claude"
    label = "Claude Code"
    takes = "the folder that holds projects/"
    version = 2
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    place_variables = ("CLAUDE_CONFIG_DIR",)
    retention_setting = "cleanupPeriodDays"
    cannot_say = (
        "Time to first token, the context window, the spend on titles and recaps, "
        "or rate limits without our status line."
    )
    described = Described(
        places="`$CLAUDE_CONFIG_DIR`, `~/.claude`, `~/.config/claude`, the desktop app's Cowork sessions",
        tokens="Each response, with both cache tiers; [rate limits](limits.md#the-status-line)",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="Recordings with a known bill; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        yield from_environment("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
        yield Path.home() / ".claude"
        yield from_environment("XDG_CONFIG_HOME", Path.home() / ".config") / "claude"
        yield application_folder("Claude") / "local-agent-mode-sessions"
        if sys.platform == "win32":
            local = from_environment("LOCALAPPDATA", Path.home() / "AppData/Local")
            yield local / _WINDOWS_PACKAGE / "local-agent-mode-sessions"

    def spools(self, database: Path) -> Iterator[Path]:
        yield limit_spool.of_database(database)

    def forget(self, database: Path, thread_ids: set[str]) -> None:
        limit_spool.remove_threads(limit_spool.of_database(database), thread_ids)

    def discover(self, root: Folder) -> Iterator[Unit]:
        yield from root.file(limit_spool.FILE, "status-line")
        yield from _projects(root, "projects")
        if root.path.name == "local-agent-mode-sessions":
            # The desktop app gives each Cowork session a home of its own, beside a file with its title.
            for path in root.files(depth=3):
                if path.rpartition("/")[2].startswith("local_") and path.endswith(".json"):
                    yield from root.file(path, "cowork-index")
            for projects in sorted(
                each
                for above in ("*/*", "*/*/agent")
                for each in root.path.glob(f"{above}/local_*/.claude/projects")
            ):
                yield from _projects(root, projects.relative_to(root.path).as_posix())

    def watched(self, root: Path) -> tuple[str, ...]:
        if os.path.lexists(root / limit_spool.FILE):
            return (".",)
        return ("./**",) if root.name == "local-agent-mode-sessions" else ("projects/**",)

    def read(self, reading: "Reading") -> None:
        from . import side_files, transcript

        side_files.PARSERS.get(reading.unit.format, transcript.read)(reading)

    def format_of(self, path: Path, start: bytes) -> str | None:
        return (
            "transcript" if any(key in start for key in (b'"sessionId"', b'"leafUuid"', b'"uuid"')) else None
        )

    def threads_named_by(self, path: str) -> set[str]:
        # A shorter agent id is unique only within its session.
        return super().threads_named_by(path) | set(re.findall(r"(?:^|/)agent-([^./]{16,})\.[^/]*$", path))

    def retention_days(self, root: Path) -> int | None:
        settings = root / "settings.json"
        try:
            if not (root / "projects").is_dir():
                return None
            days = json.loads(settings.read_bytes())[self.retention_setting] if settings.is_file() else None
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            days = None
        is_whole = type(days) is int or (
            type(days) is float and days.is_integer()
        )  # To Claude Code, 3.0 is 3.
        return int(days) if days is not None and is_whole and days >= 0 else _DEFAULT_RETENTION_DAYS

    def resume_command(self, thread_id: str) -> list[str]:
        return ["claude", "--resume", thread_id]


def _projects(root: Folder, below: str) -> Iterator[Unit]:
    for path in root.files(below):
        folder, _, name = path.rpartition("/")
        if folder.endswith("/tool-results"):
            yield from root.file(path, "tool-result", alias=name)
        elif name == "journal.jsonl":
            yield from root.file(path, "workflow-journal")
        elif name.endswith(".jsonl") and not name.startswith("._"):
            yield from root.file(path, "transcript")
        elif name.startswith("agent-") and name.endswith(".meta.json"):
            yield from root.file(path, "agent-meta")
        elif name == "calls.jsonl.record":
            yield from root.file(path, "model-calls")
        elif name == "custom-title.json":
            yield from root.file(path, "custom-title")


READER = ClaudeReader
