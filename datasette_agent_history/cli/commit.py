"""`commit`."""

from pathlib import Path

import click

from agent_history_ingest.model.errors import BadInputError

from ..base.capabilities import for_json, named
from ..base.formatting import counted, money
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from ..commits.summary import as_markdown, prompts_of, totals_of
from . import terminal
from .derived import declared


@declared("commit")
@click.option("--markdown", is_flag=True, help="Print a redacted summary for a pull request.")
def commit_command(given: Record, markdown: bool, db: Path, as_json: bool) -> None:
    if markdown and as_json:
        raise BadInputError("Give --json or --markdown, not both.")
    with History(db) as history, history.snapshot():
        if markdown:
            from ..redaction.teaching import redactor_for

            history.clean = redactor_for(history).clean
        found = named("commit").answer(history, given, "cli")
        if as_json:
            terminal.print_json(for_json(found))
        elif markdown:
            click.echo(terminal.safe(as_markdown(found, history.clean)))
        else:
            _print(found, history)
    terminal.warn(*found["warnings"])


def _print(found: Record, history: History) -> None:
    for each in found["commits"]:
        note = "" if each["turns"] else "(no session is known) "
        subject = terminal.one_line(each["subject"] or found["_subjects"][each["sha"]] or "")
        shown = terminal.dim(note) + terminal.bold(terminal.fit_line(subject, 9 + len(note)))
        click.echo(f"{terminal.identifier(each['sha'][:7])}  {shown}".rstrip())
    for session in found["sessions"]:
        facts = [session["model"], counted(session["lines_matched"], "line"), money(session["usd"])]
        title = terminal.fit(terminal.one_line(session["title"] or "Untitled"), 60)
        name = terminal.identifier(shortest(history.db, session["lineage_id"]))
        click.echo(f"\n{name}  {title}  {terminal.dim(terminal.one_line(' · '.join(filter(None, facts))))}")
        for prompt in prompts_of(session):
            click.echo(terminal.wrapped(f"{terminal.bold('Asked:')} {terminal.one_line(prompt)}", "  "))
    click.echo("\n" + "; ".join(totals_of(found)) + ".")
