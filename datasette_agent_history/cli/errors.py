"""`errors`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from ..base.formatting import counted, local_time
from ..base.history import reading
from ..base.identifiers import shortest
from ..base.records import Record
from ..lessons.recurring import errors
from ..sessions.selection import PARAMETERS
from . import options, terminal
from .filters import Filters, filter_flags


@click.command("errors")
@click.argument("subject", metavar="[ID]", default="", type=options.TEXT)
@click.option(
    "--like", type=options.TEXT, default="", help="Only errors like this text; - reads standard input."
)
@filter_flags(PARAMETERS.values())
@click.option(
    "-n", "--limit", type=click.IntRange(1, 10**6), default=20, help="How many errors. Default: 20."
)
@options.database
@options.json_output
def errors_command(subject: str, like: str, filters: Filters, limit: int, db: Path, as_json: bool) -> None:
    """List the errors that keep coming back, and what worked next.

    \b
    Example:
      pytest 2>&1 | agent-history errors --like -
    """
    like = sys.stdin.buffer.read().decode("utf-8", "replace") if like == "-" else like
    with reading(db) as connection:
        found = errors(connection, filters, limit, like, subject)
        if as_json:
            terminal.print_json(found)
        elif not found["results"]:
            click.echo("No error matches.", err=True)
        for result in [] if as_json else found["results"]:
            _print_error(result, partial(shortest, connection), in_full=bool(subject or like))
    terminal.warn(*found["warnings"])


def _print_error(result: Record, short: Callable[[str], str], in_full: bool) -> None:
    template = terminal.fit_line(terminal.one_line(result["template"]), len(result["id"]) + 2)
    click.echo(f"{terminal.identifier(result['id'])}  {terminal.bold(template)}")
    facts = [
        result["tool"],
        f"{counted(result['count'], 'time')} in {counted(result['sessions'], 'session')}",
    ]
    facts += [
        ", ".join(result["projects"][:3]),
        f"last {local_time(result['last_seen'])}",
        result["trend"]["direction"],
    ]
    click.echo("  " + terminal.dim(terminal.one_line(" · ".join(filter(None, facts)))))
    for example in result["examples"] if in_full else []:
        line = f"{terminal.identifier(short(example['thread_id']))}  {terminal.one_line(example['line'])}"
        click.echo(terminal.wrapped(line, "  "))
    for fix in result["what_worked_next"][: None if in_full else 1]:
        calls = fix["calls"] if in_full else fix["calls"][-3:]
        after = f"{counted(fix['call_count'], 'call')}:" if calls else "only trying again"
        click.echo(f"  worked in {terminal.identifier(short(fix['thread_id']))} after {after}")
        for call in calls:
            click.echo("    " + terminal.fit_line(terminal.one_line(f"{call['tool']} {call['summary']}"), 4))
    click.echo()
