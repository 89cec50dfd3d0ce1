"""`check`, and the few lines of it with which a sync ends."""

from pathlib import Path

import click

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model.errors import BadInputError

from ..base.formatting import counted
from ..base.records import Record
from ..questions.answers import ask
from ..questions.checks import check, result_of
from ..questions.registry import look_up, registry
from . import options, terminal
from .ask import print_answer
from .targets import from_target, reading_from


@click.command("check")
@click.argument("name", required=False, type=options.TEXT)
@options.database
@options.json_output
@from_target
def check_command(name: str | None, target: str | None, db: Path, as_json: bool) -> None:
    """Count what each invariant finds, or list the rows of one.

    Exits 1 if a check that must find nothing finds something.

    \b
    Example:
      agent-history check unknown_lines
    """
    known = registry(load_config().questions)
    with reading_from(db, target) as connection:
        if name:
            if (invariant := look_up(known, name)).kind == "question":
                raise BadInputError(f"{name} is a question. Run `agent-history ask {name}`.")
            answer = ask(connection, invariant)
            results = [result_of(invariant, len(answer.rows))]
            print_answer(answer, results[0], as_json, False, invariant)
        else:
            results = check(connection, known)
            _print_counts(results, as_json)
    if not as_json:
        print_failures(results)
    if not all(result["ok"] for result in results):
        raise SystemExit(1)


def _print_counts(results: list[Record], as_json: bool) -> None:
    if as_json:
        terminal.print_json(
            {"ok": all(result["ok"] for result in results), "results": results, "warnings": []}
        )
        return
    verdicts = {("zero", True): "ok", ("zero", False): "FAILED", ("info", True): "info"}
    rows = [
        [
            each["name"],
            "cannot run" if each["count"] is None else verdicts[each["kind"], each["ok"]],
            each["count"],
            each["title"],
        ]
        for each in results
    ]
    terminal.print_table(["check", "result", "rows", "finds"], rows)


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
    notes = [
        f"{result['name']} {result['count']:,}"
        for result in results
        if result["kind"] == "info" and result["count"]
    ]
    passed = f"Checks: {sum(result['ok'] for result in zero)} of {len(zero)} pass."
    more = terminal.dim(f" For information: {', '.join(notes)}.") if notes else ""
    click.echo(terminal.wrapped(passed + more))
    print_failures(results)
