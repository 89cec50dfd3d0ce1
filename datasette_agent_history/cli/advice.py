"""`advice`."""

import click

from agent_history_ingest.machine.database import is_published

from ..base.formatting import money, percent
from ..base.history import History
from ..base.records import Record
from ..reports.advice import extent
from . import terminal
from .derived import command
from .totals import print_session_cost


@command("advice")
def advice_command(found: Record, history: History) -> None:
    click.echo(terminal.wrapped(f"{found['_dates']}. {found['_summary']}"))
    for number, entry in enumerate(found["results"], 1):
        click.echo("\n" + terminal.bold(f"{number}. {money(entry['usd'])}  {entry['title']}"))
        how = f"{percent(entry['share'])} of the spend, from {extent(entry)}. {entry['how']}"
        click.echo(terminal.dim(terminal.wrapped(how, "   ")))
        if causes := ", ".join(f"{each['name']} ({money(each['usd'])})" for each in entry["causes"]):
            click.echo(terminal.wrapped(terminal.one_line(f"Mostly: {causes}"), "   "))
        for session in entry["sessions"]:
            print_session_cost(history, session, "   ")
        click.echo(terminal.wrapped(("" if is_published(history.db) else "To do: ") + entry["action"], "   "))
