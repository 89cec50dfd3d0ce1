"""Where VS Code, and the editors that are made from it, keep a person's state."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..machine.locations import application_folder

__all__ = ["VARIABLES", "user_folders"]

VARIABLES = ("VSCODE_PORTABLE", "VSCODE_APPDATA")
# Each has a folder among the desktop's applications, and one in the home folder of a machine that it reaches remotely.
_EDITIONS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "Code - OSS": None,
    "VSCodium": None,
}
_FORKS = {"Cursor": ".cursor-server", "Windsurf": None}
_IN_A_CODESPACE = ".vscode-remote"


def user_folders(with_forks: bool = True) -> Iterator[Path]:
    """Each editor's `User` folder, which need not exist. The forks run extensions, but have a chat of their own."""
    editors = _EDITIONS | _FORKS if with_forks else _EDITIONS
    portable, moved = map(os.environ.get, VARIABLES)
    if portable:
        yield Path(portable, "user-data/User")
    for name in editors:
        if moved:
            yield Path(moved, name, "User")
        yield application_folder(name) / "User"
    for server in (*filter(None, editors.values()), _IN_A_CODESPACE):
        yield Path.home() / server / "data/User"
