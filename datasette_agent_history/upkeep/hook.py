"""The Claude Code hook: its entry in `settings.json`, and what it does when it fires."""

import json
import time
from contextlib import suppress
from pathlib import Path

from agent_history_ingest.machine import locations
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import HistoryError, LockedError
from agent_history_ingest.readers.claude import ClaudeReader

from ..base.history import History
from .claude_settings import Settings, edit, our_command, settings_file
from .jobs import log_file

# Stop can fire before the last response is on disk. By SessionEnd it is there.
EVENTS = ("Stop", "SessionEnd")
SETTLE_SECONDS = 1.0
LOCK_SECONDS = 1800.0
_MARK = " -m datasette_agent_history hook run "


def shell_command(database: Path) -> str:
    """The shell itself backgrounds the work, so even a missing Python neither delays nor fails the agent."""
    run = our_command(database, "hook", "run")
    return f"""exec >/dev/null 2>&1; trap '' HUP; event=$(cat); cd /; printf %s "$event" | {run} & exit 0"""


def install(path: Path, database: Path) -> bool:
    """Whether the file had to change."""
    entry = {"type": "command", "command": shell_command(database), "timeout": 10}

    def add(settings: Settings) -> None:
        hooks = _checked(settings.setdefault("hooks", {}))
        for event in EVENTS:
            groups = hooks.get(event, [])
            if [each for group in groups for each in group.get("hooks", []) if _is_ours(each)] != [entry]:
                hooks[event] = [*_without_ours(groups), {"hooks": [entry]}]

    return edit(path, add)


def uninstall(path: Path) -> bool:
    """Whether the file had to change."""

    def remove(settings: Settings) -> None:
        hooks = _checked(settings.get("hooks", {}))
        for event in EVENTS:
            if hooks.get(event):
                hooks[event] = _without_ours(hooks[event])
                if not hooks[event]:
                    del hooks[event]
                    if not hooks:
                        del settings["hooks"]

    return edit(path, remove)


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and _MARK in str(entry.get("command"))


def _without_ours(groups: list[Settings]) -> list[Settings]:
    kept = []
    for group in groups:
        entries = group.get("hooks", [])
        others = [entry for entry in entries if not _is_ours(entry)]
        if others == entries:
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept


def _checked(hooks: object) -> Settings:
    if not isinstance(hooks, dict):
        raise ValueError("`hooks` must be a JSON object")
    for event in EVENTS:
        groups = hooks.get(event, [])
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
        ):
            raise ValueError(f"`hooks.{event}` must be a list of groups of hooks")
    return hooks


def run(event: bytes, database: Path) -> None:
    """Sync the home of the session that stopped. Nobody sees our output, so the last failure goes to a log."""
    try:
        _sync_when_free(database, _home_of(event))
    except Exception as error:
        with suppress(OSError):
            line = f"{times.now()} {error}\n"
            locations.write_private_file(log_file("hook"), line.encode(errors="replace"), durable=False)


def _home_of(event: bytes) -> Path:
    with suppress(ValueError, KeyError, TypeError, IndexError, RuntimeError):
        projects = Path(json.loads(event)["transcript_path"]).expanduser().parents[1]
        if projects.name == "projects" and projects.is_absolute():
            return projects.parent
    return settings_file().parent


def _sync_when_free(database: Path, home: Path) -> None:
    from .refresh import refresh

    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        time.sleep(SETTLE_SECONDS)
        try:
            with History(database) as history:
                if failures := refresh(history, {ClaudeReader.runtime: home}).failures:
                    raise HistoryError(failures[0])
                return
        except LockedError:
            if time.monotonic() > deadline:
                raise
