"""`ask` and `sql`."""

from itertools import groupby
from pathlib import Path

import click

from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.periods import read_as_minutes, time_zone

from ..base.capabilities import for_json
from ..base.history import History
from ..base.parameters import FILTERS
from ..base.records import Record
from ..base.uncounted import not_recorded
from ..questions.answers import Answer
from ..questions.asking import PAIRS, capability_of, questions
from ..questions.question import Question
from ..questions.registry import look_up, registry_for
from ..questions.summaries import condensed
from . import options, terminal
from .derived import command, flags, from_target, opened


def _not_with_json(context: click.Context, _: click.Parameter, as_csv: bool) -> bool:
    if as_csv and context.params["as_json"]:
        raise BadInputError("Give --json or --csv, not both.")
    return as_csv


_csv_output = click.option("--csv", "as_csv", is_flag=True, callback=_not_with_json, help="Print CSV.")


@click.command("ask")
@click.argument("name", required=False, type=options.TEXT)
@click.option(
    "--probes", type=options.PATH, help="Hold the measures in this YAML file against their targets."
)
@click.option("--sql", "show_sql", is_flag=True, help="Print the question's SQL, and do not run it.")
@flags(FILTERS | {"-p --param": PAIRS})
@options.database
@options.json_output
@_csv_output
@from_target
def ask_command(
    name: str | None,
    probes: Path | None,
    show_sql: bool,
    given: Record,
    target: str | None,
    db: Path,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Answer a question, or list the questions.

    \b
    Example:
      agent-history ask cost_by_project --since last-month --until last-month -p models together --csv
    """
    given |= dict(given.pop("-p --param", ()))
    if probes and name:
        raise BadInputError("Give a question's name or --probes, not both.")
    with opened(db, target if probes or (name and not show_sql) else None) as history:
        question = None if name is None else look_up(registry_for(history), name)
        if probes:
            from ..questions.probes import read_probes, run_probes

            wanted = read_probes(probes, registry_for(history))
            found = run_probes(history.db, wanted, given).document
            found["warnings"] = read_as_minutes(given)
        elif question is None:
            found = questions(history)
        elif show_sql:
            click.echo(terminal.safe(question.sql()))
            return
        else:
            found = {"question": question.name, "parameters": given} | capability_of(question).answer(
                history, given, "cli"
            )
    terminal.warn(*found.get("warnings", ()))
    if as_json:
        terminal.print_json(for_json(found))
    elif "_answer" in found:
        print_answer(found, question, as_csv, given.get("tz", ""))
    else:
        _list(found["results"])


@command("sql", needs_text=False)
@_csv_output
def sql_command(found: Record, history: History, as_csv: bool) -> None:
    print_answer(found, None, as_csv)


def print_answer(found: Record, question: Question | None, as_csv: bool = False, tz: str = "") -> None:
    answer: Answer = found["_answer"]
    if as_csv:
        terminal.print_csv(answer.columns, answer.rows)
    elif question:
        click.echo(f"{terminal.bold(terminal.safe(question.title))}\n{terminal.paragraph(question.about)}\n")
        shown, notes = condensed(answer)
        notes += not_recorded(found.get("uncounted", []))
        if answer.rows:
            terminal.print_table(shown.columns, shown.rows, time_zone(tz))
        click.echo(terminal.dim(terminal.safe("\n".join(["", *notes]))) if notes else "", nl=bool(notes))
    else:
        terminal.print_table(answer.columns, answer.rows, rounded=False)


def _list(listed: list[Record]) -> None:
    width = max(len(question["name"]) for question in listed)
    for group, members in groupby(listed, lambda question: question["group"]):
        click.echo(terminal.bold(terminal.safe(group)))
        for question in members:
            click.echo(f"  {question['name']:{width}}  {terminal.safe(question['title'])}")
