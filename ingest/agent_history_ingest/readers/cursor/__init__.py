"""Cursor: where the editor and the command line keep their chats."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import (
    Described,
    Folder,
    Reader,
    Unit,
    Whereabouts,
    application_folder,
    from_environment,
    is_subfolder,
)

if TYPE_CHECKING:
    from ...reader_api import Reading

# One chat is told by several stores. Both databases are first hand, so both outrank a driving program's 1.
_RANKS = {"ide-store": -1, "cli-store": 0, "transcript": 2, "text-transcript": 2, "search-index": 3}
_ONLY_BELOW = {
    ".cursor": ("chats", "acp-sessions", "projects"),
    "Cursor": ("User",),
    "User": ("globalStorage", "workspaceStorage"),
    "globalStorage": (),
}
_WATCHED = {
    ".cursor": ("chats/**", "acp-sessions/**", "projects/*/agent-transcripts/**"),
    "Cursor": ("User/globalStorage", "User/workspaceStorage/*"),
    "User": ("globalStorage", "workspaceStorage/*"),
    "globalStorage": (".",),
}
_NEVER_BELOW = frozenset(["extensions", "History", "worktrees", "node_modules", ".git"])
_DEEPEST = 8


class CursorReader(Reader):
    runtime = "cursor"
    label = "Cursor"
    takes = "a store or a transcript, or a folder that holds them"
    version = 3
    takes_files = True
    cannot_say = (
        "Tokens or cost. In transcripts: tool results, the model, the folder, and times other than a prompt's. "
        "In the search index: who said what."
    )
    described = Described(
        places="`~/.cursor`, the editor's `User` folder",
        tool_calls="Results only from its databases",
        lineage="Sub-agents",
        checked="One real transcript; for its databases, only public descriptions",
    )

    def standard_places(self) -> Iterator[Path]:
        yield application_folder("Cursor") / "User"
        yield Path.home() / ".cursor"
        yield from_environment("XDG_CONFIG_HOME", Path.home() / ".config") / "cursor/chats"

    def discover(self, root: Folder) -> Iterator[Unit]:
        is_file = root.path.is_file()
        for path in [""] if is_file else _files(root, "", _DEEPEST):
            place = ("/", *root.path.parts, *filter(None, path.split("/")))
            format = _format(place, is_loose="/" not in path, is_named=is_file)
            if format is None and is_file:
                root.problems[""] = f"it is no Cursor store. --cursor takes {self.takes}"
            elif format in ("workspace", "cli-meta"):
                yield from root.file(path, format, alias=path)
            elif format:
                # A file that is the root has no path of its own to name its chat in a rebuild.
                name = root.path.name if is_file else None
                units = root.file(path, format) if "transcript" in format else root.database(path, format)
                yield from (unit._replace(stand_in=_RANKS.get(format, 0), alias=name) for unit in units)

    def read(self, reading: "Reading") -> None:
        from . import cli_store, ide_store, search_index, transcript, workspaces

        {
            "ide-store": ide_store.read,
            "cli-store": cli_store.read,
            "cli-meta": cli_store.read_meta,
            "transcript": transcript.read,
            "text-transcript": transcript.read_text,
            "search-index": search_index.read,
            "workspace": workspaces.read_folder,
            "workspace-store": workspaces.read_chats,
        }[reading.unit.format](reading)

    def whereabouts(self, root: Folder, may_open: Callable[[Path], bool]) -> Iterator[Whereabouts]:
        from .whereabouts import told_by

        # The index may have been named alone. The stores that know its chats' folders lie around it.
        inner = root.path.parent if root.path.is_file() else root.path
        top = inner.parent if inner.parts[-2:] == ("User", "globalStorage") else root.path
        for unit in self.discover(Folder(top)):
            try:
                yield from told_by(unit, top, may_open)
            except (OSError, sqlite3.DatabaseError) as error:
                root.problems[str(top / unit.path)] = str(error)

    def watched(self, root: Path) -> tuple[str, ...]:
        return _WATCHED.get(root.name, ("./**",))

    def format_of(self, path: Path, start: bytes) -> str | None:
        opening = "".join(start[:80].decode("utf-8-sig", "replace").split())
        return "transcript" if opening.startswith('{"role":"user","message":') else None

    def folder_slug(self, location: str) -> str | None:
        above, found, _ = location.replace("\\", "/").rpartition("/agent-transcripts/")
        return above.rpartition("/")[2] if found else None

    def resume_command(self, thread_id: str) -> list[str]:
        return ["cursor-agent", "--resume", thread_id]


def _format(place: tuple[str, ...], is_loose: bool, is_named: bool) -> str | None:
    name, in_workspace = place[-1], place[-3] == "workspaceStorage"
    if name.startswith("._"):
        return None
    if name == "state.vscdb" or (is_named and name.endswith(".vscdb")):
        return "workspace-store" if in_workspace else "ide-store"
    if name == "conversation-search.db":
        return "search-index"
    if name == "store.db":
        return "cli-store"
    if name == "meta.json" and not is_named and Path(*place[:-1], "store.db").exists():
        return "cli-meta"
    if name == "workspace.json" and in_workspace:
        return "workspace"
    is_transcript = "agent-transcripts" in place[-4:]
    if name.endswith(".jsonl") and (is_transcript or (is_loose and place[-2] not in _ONLY_BELOW)):
        return "transcript"
    return "text-transcript" if name.endswith(".txt") and (is_transcript or is_named) else None


def _files(root: Folder, folder: str, depth: int) -> Iterator[str]:
    """Beside the chats lie extensions, caches and whole checkouts, which must not be walked."""
    location, prefix = root.path / folder, f"{folder}/" if folder else ""
    try:
        with os.scandir(location) as listing:
            entries = sorted((entry.name, is_subfolder(entry), entry.is_symlink()) for entry in listing)
    except OSError as error:
        root.problems[folder] = error.strerror or str(error)
        return
    allowed = _ONLY_BELOW.get(location.name)
    if location.parent.name == "workspaceStorage":
        allowed = ()
    elif location.parts[-3:-1] == (".cursor", "projects"):
        allowed = ("agent-transcripts",)
    for name, is_folder, is_link in entries:
        if not is_folder:
            yield prefix + name
        elif name == "agent-transcripts":
            yield from root.files(prefix + name, depth=3)
        elif depth and (name in allowed if allowed is not None else not (is_link or name in _NEVER_BELOW)):
            yield from _files(root, prefix + name, depth - 1)


READER = CursorReader
