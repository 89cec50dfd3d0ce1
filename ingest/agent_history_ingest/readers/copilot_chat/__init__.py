"""GitHub Copilot Chat: where VS Code keeps its chats."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described, Folder, Reader, Unit, editors

if TYPE_CHECKING:
    from ...reader_api import Reading

_WITHOUT_A_WORKSPACE = "globalStorage/emptyWindowChatSessions"


class CopilotChatReader(Reader):
    runtime = "copilot-chat"
    label = "GitHub Copilot Chat"
    takes = "VS Code's User folder, or a chat that it exported"
    takes_files = True
    place_variables = editors.VARIABLES
    cannot_say = (
        "The git branch, rate limits, or the time of most steps within a turn. Tokens in older releases, and "
        "usually the input tokens of a turn that made several requests."
    )
    described = Described(
        places="VS Code's `User` folder, `$VSCODE_PORTABLE`, `$VSCODE_APPDATA`, `~/.vscode-server`",
        tokens="Each turn in recent releases, often output only",
        tool_calls="With results and diffs, where VS Code kept them",
        lineage="Sub-agents; forks by their copied turns",
        checked="Not recorded: its source, and real exported chats",
    )

    def standard_places(self) -> Iterator[Path]:
        return editors.user_folders(with_forks=False)

    def discover(self, root: Folder) -> Iterator[Unit]:
        if root.path.is_file():
            # The editor's own file of the same chat is the better one.
            yield from (unit._replace(stand_in=2) for unit in root.file("", _format(root.path.name)))
            return
        yield from _chats(root, _WITHOUT_A_WORKSPACE)
        # Every extension keeps its state in these folders, so none is walked.
        for workspace in root.folders("workspaceStorage"):
            if chats := list(_chats(root, f"{workspace}/chatSessions")):
                yield from chats
                yield from root.file(path := f"{workspace}/workspace.json", "workspace", alias=path)

    def watched(self, root: Path) -> tuple[str, ...]:
        return _WITHOUT_A_WORKSPACE, "workspaceStorage/*/chatSessions"

    def read(self, reading: "Reading") -> None:
        from . import session

        (session.check_workspace if reading.unit.format == "workspace" else session.read)(reading)


def _format(name: str) -> str:
    return "chat-log" if name.endswith(".jsonl") else "chat-document"


def _chats(root: Folder, folder: str) -> Iterator[Unit]:
    for path in root.files(folder, depth=0):
        if path.endswith((".json", ".jsonl")) and "/._" not in path:
            # A release that writes logs leaves a chat's older document behind.
            yield from (
                unit._replace(stand_in=int(path.endswith(".json"))) for unit in root.file(path, _format(path))
            )


READER = CopilotChatReader
