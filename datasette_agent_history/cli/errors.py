"""`errors`."""

from collections.abc import Callable
from functools import partial

import click

from ..base.formatting import counted, local_time, relative
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from ..lessons.remedies import telling_calls
from . import terminal
from .derived import command


@command("errors")
def errors_command(found: Record, history: History) -> None:
    for result in found["results"]:
        in_full = bool(found["_given"]["id"] or found["_given"]["like"])
        _print_error(result, partial(shortest, history.db), in_full)
    if not found["results"]:
        click.echo("No error matches.", err=True)
    elif found["page"] < found["pages"]:
        shown = f"{len(found['results'])} of {counted(found['total'], 'error')}"
        click.echo(f"{shown}. --page {found['page'] + 1} shows more.", err=True)


def _print_error(result: Record, short: Callable[[str], str], in_full: bool) -> None:
    template = terminal.fit_line(terminal.one_line(result["template"]), len(result["id"]) + 2)
    click.echo(f"{terminal.identifier(result['id'])}  {terminal.bold(template)}")
    count = f"{counted(result['count'], 'time')} in {counted(result['sessions'], 'session')}"
    last = f"last {local_time(result['last_seen'])}"
    facts = [result["tool"], count, ", ".join(result["projects"][:3]), last, result["trend"]["direction"]]
    click.echo("  " + terminal.dim(terminal.one_line(" · ".join(filter(None, facts)))))
    for example in result["examples"] if in_full else []:
        line = f"{terminal.identifier(short(example['thread_id']))}  {terminal.one_line(example['line'])}"
        click.echo(terminal.wrapped(line, "  "))
    for fix in result["what_worked_next"][: None if in_full else 1]:
        calls = fix["calls"] if in_full else telling_calls(fix)[-3:]
        click.echo(
            f"  worked in {terminal.identifier(short(fix['thread_id']))} {fix['how']}{':' * bool(calls)}"
        )
        for call in calls:
            summary = relative(call["summary"], fix["cwd"])
            click.echo("    " + terminal.fit_line(terminal.one_line(f"{call['tool']} {summary}"), 4))
    click.echo()
