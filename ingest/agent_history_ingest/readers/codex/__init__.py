"""Codex CLI: where its rollouts and databases are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import UUID, Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_DATABASE = re.compile(r"(state|thread_history|logs)_\d+\.sqlite")
_DATABASE_FORMATS = {"state": "catalogue", "thread_history": "projection", "logs": "logs"}


class CodexReader(Reader):
    runtime = "codex"
    label = "Codex"
    takes = "the folder that holds sessions/"
    version = 5
    place_variables = ("CODEX_HOME", "CODEX_SQLITE_HOME")
    session_variables = ("CODEX_THREAD_ID",)
    forks_by_reference = True
    cannot_say = (
        "Usage of interrupted responses and ephemeral threads. In older transcripts: failed turns, "
        "server-side compactions and commands inside scripts."
    )
    described = Described(
        places="`$CODEX_HOME`, `~/.codex`, `$CODEX_SQLITE_HOME`",
        tokens="Each response; rate limits",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="Recordings with a known bill; real files",
    )

    def standard_places(self) -> Iterator[Path]:
        home = from_environment("CODEX_HOME", Path.home() / ".codex")
        yield home
        yield Path.home() / ".codex"
        yield from_environment("CODEX_SQLITE_HOME", home)

    def discover(self, root: Folder) -> Iterator[Unit]:
        for folder in ("sessions", "archived_sessions"):
            for path in root.files(folder):
                if path.endswith((".jsonl", ".jsonl.zst")) and "/._" not in path:
                    # The last id in the name is the one by which another rollout names this as its base.
                    rollout_id = path.removesuffix(".zst").removesuffix(".jsonl")[-36:]
                    yield from root.file(path, "rollout", alias=rollout_id)
        for name in root.files(depth=0):
            if name == "session_index.jsonl":
                yield from root.file(name, "session-index")
            elif match := _DATABASE.fullmatch(name):
                yield from root.database(name, _DATABASE_FORMATS[match[1]])

    def watched(self, root: Path) -> tuple[str, ...]:
        return ".", "sessions/**", "archived_sessions/**"

    def read(self, reading: "Reading") -> None:
        from . import indexes, rollout

        indexes.PARSERS.get(reading.unit.format, rollout.read)(reading)

    def format_of(self, path: Path, start: bytes) -> str | None:
        first_line = start.lstrip().partition(b"\n")[0]
        return (
            "rollout" if b'"session_meta"' in first_line[:300] or path.name.startswith("rollout-") else None
        )

    def threads_named_by(self, path: str) -> set[str]:
        return set(re.findall(rf"({UUID})(?:_{UUID})?\.jsonl(?:\.zst)?$", path))

    def restore_path(self, path: str) -> str:
        """Codex resumes no archived thread."""
        return re.sub(r"^archived_sessions/(?=rollout-(\d{4})-(\d\d)-(\d\d))", r"sessions/\1/\2/\3/", path)

    def resume_command(self, thread_id: str) -> list[str]:
        return ["codex", "resume", thread_id]


READER = CodexReader
