"""Claude Code's status line: the capability, and its entry in `settings.json`."""

import shlex
from pathlib import Path

from ..base.capabilities import capability
from ..base.history import History
from ..base.records import Record
from .claude_settings import Settings, edit, our_command
from .status_figures import figures, standard_input

_MARK = " -m datasette_agent_history statusline "
_THEIRS = "own_status_line="
_RUN_THEIRS = (
    """above=$(printf %s "$shown" | eval "$own_status_line"); [ -z "$above" ] || printf '%s\\n' "$above"; """
)


@capability("statusline", example="agent-history statusline --install")
def statusline(history: History) -> Record:
    """Print one line for Claude Code's status line: this session's cost, today's, and the limits used.

    Claude Code sends the session's figures on standard input. The limits among them are kept for the next sync.
    """
    return figures(history.path, standard_input())


def shell_command(database: Path, theirs: str) -> str:
    """A status line that was there runs first, on the same input and in the agent's folder."""
    ours = f"""cd /; printf %s "$shown" | {our_command(database, "statusline")} 2>/dev/null; exit 0"""
    if not theirs:
        return f"shown=$(cat); {ours}"
    return f"{_THEIRS}{shlex.quote(theirs)} ; shown=$(cat); {_RUN_THEIRS}{ours}"


def install(path: Path, database: Path) -> bool:
    """Whether the file had to change."""

    def add(settings: Settings) -> None:
        entry = _entry(settings)
        settings["statusLine"] = entry | {
            "type": "command",
            "command": shell_command(database, _theirs(entry)),
        }

    return edit(path, add)


def uninstall(path: Path) -> bool:
    """Whether the file had to change."""

    def remove(settings: Settings) -> None:
        if _MARK not in (entry := _entry(settings)).get("command", ""):
            return
        if theirs := _theirs(entry):
            entry["command"] = theirs
        else:
            del settings["statusLine"]

    return edit(path, remove)


def _entry(settings: Settings) -> Settings:
    entry = settings.get("statusLine") or {}
    is_command = isinstance(entry, dict) and entry.get("type", "command") == "command"
    if not is_command or not isinstance(entry.get("command", ""), str):
        raise ValueError('`statusLine` must be like {"type": "command", "command": "..."}')
    return entry


def _theirs(entry: Settings) -> str:
    command: str = entry.get("command", "")
    if _MARK not in command:
        return command
    return shlex.split(command)[0].removeprefix(_THEIRS) if command.startswith(_THEIRS) else ""
