"""`ask` and `sql`."""

import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.periods import time_zone

from ..questions.answers import Answer, ask, run_sql
from ..questions.macros import dialect_of, expand, parameter_names
from ..questions.question import Question
from ..questions.registry import look_up, questions_in, registry
from ..questions.summaries import condensed, described, ignored_filters
from . import options, terminal
from .filters import Filters, filter_flags
from .targets import from_target, reading_from

Pairs = Sequence[tuple[str, str]]
_table_options = options.together(
    click.option(
        "-p",
        "--param",
        "pairs",
        type=options.TEXT,
        nargs=2,
        multiple=True,
        metavar="KEY VALUE",
        help="A parameter.",
    ),
    options.database,
    options.json_output,
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV."),
)


@click.command("ask")
@click.argument("name", required=False, type=options.TEXT)
@click.option(
    "--probes", type=options.PATH, help="Hold the measures in this YAML file against their targets."
)
@click.option("--sql", "show_sql", is_flag=True, help="Print the question's SQL, and do not run it.")
@filter_flags()
@_table_options
@from_target
def ask_command(
    name: str | None,
    probes: Path | None,
    show_sql: bool,
    filters: Filters,
    pairs: Pairs,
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
    known, given = registry(load_config().questions), filters | dict(pairs)
    if probes:
        from ..questions.probes import read_probes, run_probes

        if name:
            raise BadInputError("Give a question's name or --probes, not both.")
        with reading_from(db, target, needs_text=True) as connection:
            answer = run_probes(connection, read_probes(probes, known), given)
        print_answer(answer, {}, as_json, as_csv)
    elif name is None:
        _list(questions_in(known), as_json)
    elif show_sql:
        click.echo(terminal.safe(look_up(known, name).sql()))
    else:
        question = look_up(known, name)
        with reading_from(db, target, needs_text=True) as connection:
            answer = ask(connection, question, given)
        warnings = ignored_filters(question, given)
        terminal.warn(*warnings)
        print_answer(
            answer,
            {"question": question.name, "parameters": given, "warnings": warnings},
            as_json,
            as_csv,
            question,
            given.get("tz", ""),
        )


@click.command("sql")
@click.argument("query", type=options.TEXT)
@_table_options
@from_target
def sql_command(query: str, pairs: Pairs, target: str | None, db: Path, as_json: bool, as_csv: bool) -> None:
    """Run SQL that only reads. With - as the query, it is read from standard input.

    \b
    Example:
      agent-history sql "select title, usd from sessions order by usd desc limit :n" -p n 5
    """
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
    with reading_from(db, target) as connection:
        sql = expand(text, dialect_of(connection))
        blank = dict.fromkeys(parameter_names(sql), "")
        answer = run_sql(connection, sql, blank | dict(pairs))
    warnings = [f"The query has no :{key}, so that was ignored." for key, _ in pairs if key not in blank]
    terminal.warn(*warnings)
    print_answer(answer, {"warnings": warnings}, as_json, as_csv)


def print_answer(
    answer: Answer,
    heading: dict[str, object],
    as_json: bool,
    as_csv: bool,
    question: Question | None = None,
    tz: str = "",
) -> None:
    if as_json and as_csv:
        raise BadInputError("Give --json or --csv, not both.")
    if as_json:
        terminal.print_json(
            {"warnings": []} | heading | {"columns": answer.columns, "results": answer.records}
        )
    elif as_csv:
        terminal.print_csv(answer.columns, answer.rows)
    elif question:
        click.echo(f"{terminal.bold(terminal.safe(question.title))}\n{terminal.paragraph(question.about)}\n")
        shown, notes = condensed(answer)
        if answer.rows:
            terminal.print_table(shown.columns, shown.rows, time_zone(tz))
        click.echo(terminal.dim(terminal.safe("\n".join(["", *notes]))) if notes else "", nl=bool(notes))
    else:
        terminal.print_table(answer.columns, answer.rows)


def _list(questions: list[Question], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"results": [described(question) for question in questions], "warnings": []})
        return
    width = max(len(question.name) for question in questions)
    for group, members in groupby(questions, lambda question: question.group):
        click.echo(terminal.bold(terminal.safe(group)))
        for question in members:
            click.echo(f"  {question.name:{width}}  {terminal.safe(question.title)}")
