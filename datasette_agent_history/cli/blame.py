"""`blame`."""

from collections.abc import Iterator

import click

from ..base.formatting import local_time
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from . import terminal
from .derived import command

_LINES_SHOWN = 3


@command("blame")
def blame_command(found: Record, history: History) -> None:
    told: dict[tuple[str, str | None], str] = {}
    for run in found["results"]:
        first, last = run["first_line"], run["last_line"]
        name = f"Line {first}" if first == last else f"Lines {first}-{last}"
        origin = f"{run['sha'][:7]} {run['subject']}" if run["sha"] else "not committed"
        click.echo(f"{terminal.bold(name)}  {terminal.dim(terminal.fit_line(terminal.one_line(origin), 18))}")
        for line in found["_lines"][first - 1 : last][:_LINES_SHOWN]:
            click.echo(
                terminal.dim("  │ " + terminal.fit_line(terminal.safe(line.rstrip().expandtabs(4)), 4))
            )
        if not run["by_agent"]:
            click.echo("  No agent's edit wrote this.\n")
        elif (earlier := told.setdefault((run["turn_id"], run["reason"]), name)) != name:
            click.echo(f"  The same turn and reason as {earlier.lower()}.\n")
        else:
            click.echo("\n".join(_story(run, history)) + "\n")
    if not found["results"]:
        click.echo("The file is empty.", err=True)


def _story(run: Record, history: History) -> Iterator[str]:
    facts = terminal.one_line(
        " · ".join(filter(None, [f"turn {run['turn']}", local_time(run["ts"]), run["model"]]))
    )
    title = terminal.fit(terminal.one_line(run["title"] or "Untitled"), 60)
    yield f"  {terminal.identifier(shortest(history.db, run['thread_id']))}  {title}  {terminal.dim(facts)}"
    for label, text in [*(("Asked:", each) for each in run["asked"]), ("Reason:", run["reason"])]:
        if text:
            yield terminal.wrapped(f"{terminal.bold(label)} {terminal.one_line(text)}", "  ")
    yield "  " + terminal.dim(terminal.one_line(run["link"]))
