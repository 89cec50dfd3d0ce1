"""The Claude Code hook: its entry in `settings.json`, and what it does when it fires."""

import json
import os
import re
import shlex
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_history_ingest.machine import locations
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import HistoryError, LockedError
from agent_history_ingest.readers.claude import ClaudeReader

from ..base.history import History
from .jobs import OWN_VARIABLES, Job, log_file, variables

# Stop can fire before the last response is on disk. By SessionEnd it is there.
EVENTS = ("Stop", "SessionEnd")
SETTLE_SECONDS = 1.0
LOCK_SECONDS = 1800.0
_MARK = " -m datasette_agent_history hook run "
Settings = dict[str, Any]


def settings_file(home: Path | None = None) -> Path:
    return (home or next(ClaudeReader().standard_places())).absolute() / "settings.json"


def shell_command(database: Path) -> str:
    """The shell itself backgrounds the work, so even a missing Python neither delays nor fails the agent."""
    job = Job(database.absolute(), variables(*OWN_VARIABLES))
    python, *arguments = job.command("hook", "run")
    assignments = "".join(f"{name}={shlex.quote(value)} " for name, value in job.environment.items())
    # `cd /` and -E keep the modules of the agent's project off our import path.
    run = assignments + shlex.join([python, "-E", *arguments])
    return f"""exec >/dev/null 2>&1; trap '' HUP; event=$(cat); cd /; printf %s "$event" | {run} & exit 0"""


def install(path: Path, database: Path) -> bool:
    """Whether the file had to change."""
    entry = {"type": "command", "command": shell_command(database), "timeout": 10}

    def add(settings: Settings) -> None:
        hooks = settings.setdefault("hooks", {})
        for event in EVENTS:
            groups = hooks.get(event, [])
            if [each for group in groups for each in group.get("hooks", []) if _is_ours(each)] != [entry]:
                hooks[event] = [*_without_ours(groups), {"hooks": [entry]}]

    return _edit(path, add)


def uninstall(path: Path) -> bool:
    """Whether the file had to change."""

    def remove(settings: Settings) -> None:
        hooks = settings.get("hooks", {})
        for event in EVENTS:
            if hooks.get(event):
                hooks[event] = _without_ours(hooks[event])
                if not hooks[event]:
                    del hooks[event]
                    if not hooks:
                        del settings["hooks"]

    return _edit(path, remove)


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


def _edit(path: Path, change: Callable[[Settings], None]) -> bool:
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
    if not isinstance(settings, dict) or not isinstance(hooks := settings.get("hooks", {}), dict):
        raise ValueError("it and its `hooks` must be JSON objects")
    for event in EVENTS:
        groups = hooks.get(event, [])
        if not isinstance(groups, list) or not all(
            isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
        ):
            raise ValueError(f"`hooks.{event}` must be a list of groups of hooks")
    return settings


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
