"""The folders in which programs keep their data, on each system."""

import os
import sys
from pathlib import Path


def from_environment(variable: str, default: Path) -> Path:
    named = os.environ.get(variable)
    return Path(named).expanduser() if named else default


def application_folder(name: str) -> Path:
    """Where a desktop application of this name keeps its state."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support" / name
    if sys.platform == "win32":
        return from_environment("APPDATA", Path.home() / "AppData/Roaming") / name
    return from_environment("XDG_CONFIG_HOME", Path.home() / ".config") / name
