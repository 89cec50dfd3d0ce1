"""Mistral Vibe: where its sessions are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_SESSIONS = "logs/session/unified"


class VibeReader(Reader):
    runtime = "vibe"
    label = "Mistral Vibe"
    takes = "the .vibe folder, or the one that `session_logging.save_dir` names"
    place_variables = ("VIBE_HOME",)
    cannot_say = (
        "The tokens of each response, day or model, since it keeps one total for a session. Nor cache writes, "
        "reasoning tokens, the spend on titles, the CLI's version, or rate limits."
    )
    usage_caveat = "one total, all counted in the first turn"
    is_restorable = False
    described = Described(
        places="`$VIBE_HOME`, `~/.vibe`",
        tokens="One total for each session",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".vibe"
        yield from_environment("VIBE_HOME", usual)
        yield usual

    def discover(self, root: Folder) -> Iterator[Unit]:
        for path in root.files(_below(root.path), depth=1):
            folder, _, name = path.rpartition("/")
            if name != "CURRENT":
                continue
            # The journal grows, and the title changes, while CURRENT stays as it is.
            beside = [f"{folder}/meta.json", *root.files(f"{folder}/journal", depth=0)]
            parts = [unit for each in (path, *beside) for unit in root.file(each, "snapshots")]
            if parts:
                size, changed = sum(each.size for each in parts), max(each.mtime_ns for each in parts)
                yield Unit(path, "snapshots", size, changed, selective=True)

    def watched(self, root: Path) -> tuple[str, ...]:
        return f"{_below(root)}/*", f"{_below(root)}/*/journal"

    def read(self, reading: "Reading") -> None:
        from . import session

        session.read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set(re.findall(r"([^/]+)/CURRENT$", path))

    def resume_command(self, thread_id: str) -> list[str]:
        return ["vibe", "--resume", thread_id]


def _below(root: Path) -> str:
    return "unified" if os.path.lexists(root / "unified") else _SESSIONS


READER = VibeReader
