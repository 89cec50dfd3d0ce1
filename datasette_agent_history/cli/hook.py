"""`hook`."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from agent_history_ingest.machine.sqlite_support import require_sqlite

from ..upkeep import hook
from ..upkeep.claude_settings import settings_file
from . import options, terminal


@options.group("hook", example="agent-history hook install")
def hook_command() -> None:
    """Sync in the background whenever Claude Code stops."""


@hook_command.command("install", example="agent-history hook install --claude ~/.claude")
@options.claude_home
@options.database
def install_command(db: Path, home: Path | None) -> None:
    """Add the hook to Claude Code's settings, and keep everything else in them."""
    path = settings_file(home)
    done = "Added the hook to" if hook.install(path, db) else "The hook is already in"
    click.echo(terminal.safe(f"{done} {path}. It syncs into {db.absolute()}."))


@hook_command.command("uninstall", example="agent-history hook uninstall")
@options.claude_home
@options.database
def uninstall_command(db: Path, home: Path | None) -> None:
    """Remove the hook from Claude Code's settings."""
    path = settings_file(home)
    done = "Removed the hook from" if hook.uninstall(path) else "The hook is not in"
    click.echo(terminal.safe(f"{done} {path}."))


# Not `options.database`, which would fail on a bad config file before the failure could be logged.
@hook_command.command("run", hidden=True, example="agent-history hook run --db history.db < event.json")
@click.option("--db", type=options.PATH, required=True)
def run_command(db: Path) -> None:
    """What the installed hook runs, with Claude Code's event on standard input."""
    if sys.platform != "win32":
        # In a session of its own, the sync outlives the agent and its terminal.
        with suppress(OSError):
            os.setsid()
    hook.run(sys.stdin.buffer.read(), db)
    require_sqlite()  # Only now, so that the log has it too.
