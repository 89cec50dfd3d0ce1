"""Claude Code's status line: the capability, and its entry in `settings.json`."""

import re
import shlex
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import capability
from ..base.history import History
from ..base.records import Record
from .claude_settings import Settings, edit, our_command
from .status_figures import figures, standard_input

_RUNS_OURS = re.compile(r"""agent[-_]history['"]? +statusline\b""")
_THEIRS, _START, _END = "own_status_line=", "shown=$(cat); ", " 2>/dev/null; exit 0"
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
    ours = f"""cd /; printf %s "$shown" | {our_command(database, "statusline")}{_END}"""
    if not theirs:
        return _START + ours
    return f"{_THEIRS}{shlex.quote(theirs)} ; {_START}{_RUN_THEIRS}{ours}"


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
        if not _RUNS_OURS.search((entry := _entry(settings)).get("command", "")):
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
    if not _RUNS_OURS.search(command):
        return command
    if not (command.startswith((_THEIRS, _START)) and command.endswith(_END)):
        raise HistoryError(
            "The status line runs `agent-history statusline` in a command of your own, so it was left as it is. "
            "To change it, edit `statusLine` in Claude Code's settings."
        )
    return shlex.split(command)[0].removeprefix(_THEIRS) if command.startswith(_THEIRS) else ""
