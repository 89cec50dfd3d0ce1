"""Changing Claude Code's `settings.json`, and keeping everything else in it."""

import json
import os
import re
import shlex
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_history_ingest.machine import locations
from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.readers.claude import ClaudeReader

from .jobs import OWN_VARIABLES, Job, variables

Settings = dict[str, Any]


def settings_file(home: Path | None = None) -> Path:
    return (home or next(ClaudeReader().standard_places())).absolute() / "settings.json"


def our_command(database: Path, *words: str) -> str:
    """For a shell that has done `cd /`. That and -E keep the modules of the agent's project off our import path."""
    job = Job(database.absolute(), variables(*OWN_VARIABLES))
    python, *arguments = job.command(*words)
    assignments = "".join(f"{name}={shlex.quote(value)} " for name, value in job.environment.items())
    return assignments + shlex.join([python, "-E", *arguments])


def edit(path: Path, change: Callable[[Settings], None]) -> bool:
    """Whether the file had to change. `change` raises ValueError at what it cannot make sense of."""
    # Replacing a link, not its target, would cut the file off from a dotfiles repository.
    target = Path(os.path.realpath(path))
    try:
        exists = os.path.lexists(target)
        text = target.read_bytes().decode("utf-8-sig") if exists else ""
        settings = _parsed(text)
        change(settings)
        if settings == _parsed(text):
            return False
        if exists and not os.access(target, os.W_OK):
            raise HistoryError(f"{path} is read-only, and was left as it is.")
        mode = stat.S_IMODE(target.stat().st_mode) if exists else 0o600
        indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False, allow_nan=False)
        written = (written + "\n").replace("\n", "\r\n" if "\r\n" in text else "\n")
        locations.write_private_file(target, written.encode("utf-8", "backslashreplace"))
        target.chmod(mode)
    except (ValueError, RecursionError) as error:
        raise HistoryError(f"Cannot parse {path} ({error}). It was left as it is: mend it first.") from None
    except OSError as error:
        raise HistoryError(f"Cannot change {path}: {error.strerror}.") from None
    return True


def _parsed(text: str) -> Settings:
    settings = json.loads(text) if text.strip() else {}
    if not isinstance(settings, dict):
        raise ValueError("it must be a JSON object")
    return settings
