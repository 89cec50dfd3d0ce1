"""`report`."""

import click

from ..base.history import History
from ..base.records import Record
from . import terminal
from .derived import command


@command("report")
def report_command(found: Record, history: History) -> None:
    click.echo(terminal.safe(found["markdown"]), nl=False)
