"""Mistral Vibe: where its sessions are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, from_environment

if TYPE_CHECKING:
    from ...reader_api import Reading

_SESSIONS = "logs/session/"
OLDER_NAME = re.compile(r".+_\d{8}_\d{6}_[\w-]+(?:\.json)?")


class VibeReader(Reader):
    runtime = "vibe"
    version = 3
    label = "Mistral Vibe"
    takes = "the .vibe folder, or the one that `session_logging.save_dir` names"
    place_variables = ("VIBE_HOME",)
    cannot_say = (
        "The tokens of each response, day or model, since it keeps one total for a session. Nor cache writes, "
        "reasoning tokens, the spend on titles, the CLI's version, or rate limits. Before 3.0, the time of each "
        "message, and in many releases what a session had spent before it was resumed, or how much of its input "
        "was cached. All of it is then priced as uncached."
    )
    usage_caveat = "one total, all counted in the first turn"
    is_restorable = False
    described = Described(
        places="`$VIBE_HOME`, `~/.vibe`",
        tokens="One total for each session",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="Recordings of 1.x, 2.x and 3.x with known bills",
    )

    def standard_places(self) -> Iterator[Path]:
        usual = Path.home() / ".vibe"
        yield from_environment("VIBE_HOME", usual)
        yield usual

    def discover(self, root: Folder) -> Iterator[Unit]:
        below = _below(root.path)
        for path in root.files(f"{below}unified", depth=1):
            folder, _, name = path.rpartition("/")
            if name == "CURRENT":
                # The journal grows, and the title changes, while CURRENT stays as it is.
                journal = root.files(f"{folder}/journal", depth=0)
                yield from _as_one(root, "snapshots", path, f"{folder}/meta.json", *journal)
        for path in root.files(below.rstrip("/"), depth=0):
            if path.endswith(".json") and OLDER_NAME.fullmatch(path.removeprefix(below)):
                # 2.x turns it into a folder.
                yield from (unit._replace(stand_in=1) for unit in _as_one(root, "document", path))
        yield from _older_folders(root, below.rstrip("/") or ".")

    def watched(self, root: Path) -> tuple[str, ...]:
        below = _below(root)
        folders = ("*", "*/agents/*", "unified/*", "unified/*/journal")
        return below.rstrip("/") or ".", *(below + each for each in folders)

    def read(self, reading: "Reading") -> None:
        from . import older_session, session

        (session if reading.unit.format == "snapshots" else older_session).read(reading)

    def threads_named_by(self, path: str) -> set[str]:
        return set(re.findall(r"([^/]+)/CURRENT$", path))

    def resume_command(self, thread_id: str) -> list[str]:
        return ["vibe", "--resume", thread_id]


def _below(root: Path) -> str:
    """The root is Vibe's own folder, or the one that has the sessions."""
    is_vibes_own = os.path.lexists(root / "logs") or root.name == ".vibe"
    return _SESSIONS if is_vibes_own and not os.path.lexists(root / "unified") else ""


def _as_one(root: Folder, format: str, path: str, *beside: str) -> Iterator[Unit]:
    """A file as a unit that has changed when one beside it has."""
    for unit in root.file(path, format):
        parts = [unit, *(part for each in beside for part in root.file(each, format))]
        size, changed = sum(each.size for each in parts), max(each.mtime_ns for each in parts)
        yield Unit(path, format, size, changed, selective=True)


def _older_folders(root: Folder, below: str) -> Iterator[Unit]:
    for folder in (each.removeprefix("./") for each in root.folders(below)):
        if OLDER_NAME.fullmatch(folder.rpartition("/")[2]):
            yield from _as_one(root, "messages", f"{folder}/messages.jsonl", f"{folder}/meta.json")
            yield from _older_folders(root, f"{folder}/agents")


READER = VibeReader
