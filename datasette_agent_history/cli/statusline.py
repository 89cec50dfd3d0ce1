"""`statusline`, with its flags. Without them, `__main__` prints the line sooner."""

from pathlib import Path

import click

from agent_history_ingest.model.errors import BadInputError

from ..base.capabilities import for_json, named
from ..base.history import History
from ..base.records import Record
from ..upkeep import status_line
from ..upkeep.claude_settings import settings_file
from . import options, terminal
from .derived import declared


@declared("statusline")
@click.option(
    "--install", is_flag=True, help="Add it to Claude Code's settings, below a status line that is there."
)
@click.option("--uninstall", is_flag=True, help="Take it out again, and leave the settings as they were.")
@options.claude_home
def statusline_command(db: Path, as_json: bool, install: bool, uninstall: bool, home: Path | None) -> None:
    path = settings_file(home)
    if install and uninstall:
        raise BadInputError("Give --install or --uninstall, not both.")
    if install:
        changed = status_line.install(path, db)
        done = "Added the status line to" if changed else "The status line is already in"
        found: Record = {"settings": path, "changed": changed}
        line = f"{done} {path}. It reads {db.absolute()}, which `agent-history hook install` keeps current."
    elif uninstall:
        changed = status_line.uninstall(path)
        found = {"settings": path, "changed": changed}
        line = f"{'Removed the status line from' if changed else 'The status line is not in'} {path}."
    else:
        with History(db) as history:
            found = named("statusline").answer(history, {}, "cli")
        line = found["line"]
    if as_json:
        terminal.print_json(for_json(found))
    else:
        click.echo(terminal.safe(line))
