"""The costs, totals and checks that several commands print."""

from pathlib import Path

import click

from ..base.formatting import compact, counted, money, shortfall
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from . import terminal


def print_session_cost(history: History, session: Record, indent: str) -> None:
    start = (
        f"{indent}{money(session['usd']):>8}  {terminal.identifier(shortest(history.db, session['id']))}  "
    )
    title = terminal.one_line(session["title"] or "Untitled")
    click.echo(start + terminal.fit_line(title, len(click.unstyle(start))))


def print_totals(db: Path, totals: Record) -> None:
    parts = [counted(totals["sessions"], "session"), counted(totals["threads"], "thread")]
    if totals["input_tokens"] is not None:
        parts.append(f"{compact(totals['input_tokens'])} tokens in, {compact(totals['output_tokens'])} out")
    if totals["usd"] is not None:
        parts.append(f"{money(totals['usd'])} at list prices")
    if totals["unpriced_responses"]:
        parts.append(f"{counted(totals['unpriced_responses'], 'response')} unpriced")
    parts += filter(None, [shortfall(totals)])
    click.echo(terminal.wrapped(f"{terminal.bold(terminal.safe(str(db)))}: {', '.join(parts)}."))


def print_failures(results: list[Record]) -> None:
    for result in results:
        if not result["ok"]:
            found = f"{result['title']} ({counted(result['count'], 'row')})"
            advice = f"`agent-history check {result['name']}` lists them. {result['fix'] or ''}"
            click.echo(
                f"{click.style('Check failed:', fg='red')} {terminal.safe(f'{found}. {advice}')}", err=True
            )


def print_summary(results: list[Record]) -> None:
    zero = [result for result in results if result["kind"] == "zero"]
    click.echo(f"Checks: {sum(result['ok'] for result in zero)} of {len(zero)} pass.")
    print_failures(results)
