"""`link`."""

from dataclasses import asdict
from pathlib import Path

import click

from ..base.formatting import counted
from ..base.history import History
from ..commits.linking import Linked, link, link_new
from . import options, terminal

_MOST_NAMED = 10


@options.command("link", example="agent-history link ~/code/shop")
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=options.PATH)
@click.option("--any-project", is_flag=True, help="Consider every session, not only those of its project.")
@options.database_and_json
def link_command(folders: tuple[Path, ...], any_project: bool, db: Path, as_json: bool) -> None:
    """Find the sessions behind a git repository's commits.

    The repository is only read. Without DIR, it links what is new wherever your sessions worked, as a sync does.
    """
    with History(db) as history:
        report = link(history, folders, any_project) if folders else link_new(history, None, any_project)
    if as_json:
        terminal.print_json(asdict(report))
    else:
        for each in report.repositories:
            _print_repository(each)
        if not report.repositories and not report.failures:
            click.echo(
                "No session worked in a git repository that is still here. Name one: agent-history link DIR"
            )
    for failure in report.failures:
        click.echo(f"Error: {terminal.safe(failure)}", err=True)
    if report.failures:
        raise SystemExit(1)


def _print_repository(done: Linked) -> None:
    read = f"Found sessions for {done.commits_linked:,} of {counted(done.commits_read, 'commit')}."
    said = [read if done.commits_read else None if done.note else "Nothing new.", done.note]
    click.echo(terminal.one_line(f"{done.folder}: {' '.join(filter(None, said))}"))
    for name, reason in [*done.skipped.items()][:_MOST_NAMED]:
        click.echo("  " + terminal.dim(terminal.one_line(f"Skipped {name}: {reason}.")))
    if len(done.skipped) > _MOST_NAMED:
        click.echo(terminal.dim(f"  Skipped {len(done.skipped) - _MOST_NAMED:,} more, which --json lists."))
