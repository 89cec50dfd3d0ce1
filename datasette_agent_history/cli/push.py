"""`push`, and how a push is reported."""

from dataclasses import replace
from pathlib import Path

import click

from agent_history_ingest.machine.config import LEVELS, Level, Push, load_config
from agent_history_ingest.model.errors import BadInputError

from ..base.formatting import counted
from ..base.history import History
from ..base.records import Record
from ..upkeep.refresh import push_all
from . import options, terminal

_ARCHIVE_WARNING = (
    "The archive's pieces are your transcripts as they are, secrets included. Nothing in them is redacted."
)


@options.command(
    "push", example="agent-history push team.duckdb && agent-history ask cost_by_project --from team.duckdb"
)
@click.argument("target", required=False)
@click.option(
    "--level", type=click.Choice(LEVELS), help="How much text, redacted. Default: facts, which is none."
)
@options.texts("--tag", "tags", help="Send this tag too. May be repeated.")
@click.option("--archive", is_flag=True, help="Also send the raw pieces, which are not redacted.")
@options.database_and_json
def push_command(
    target: str | None, level: Level | None, tags: tuple[str, ...], archive: bool, db: Path, as_json: bool
) -> None:
    """Send what has changed to NAME.duckdb, md:NAME, a folder or s3://BUCKET/PREFIX.

    With no TARGET, to each of the config file's.
    """
    config = load_config()
    if not (wanted := [Push(target)] if target else config.push):
        raise BadInputError("Name a TARGET, or list some under `push` in the config file.")
    wanted = [
        replace(each, level=level or each.level, tags=tags or each.tags, archive=archive or each.archive)
        for each in wanted
    ]
    with History(db, config) as history:
        results = push_all(history, wanted, raising=bool(target))
    if as_json:
        terminal.print_json({"results": results, "warnings": _warnings(results)})
    print_pushes(results, quiet=as_json)
    if any(result["error"] for result in results):
        raise SystemExit(1)


def _warnings(results: list[Record]) -> list[str]:
    return [warning for result in results for warning in result.get("warnings", ())]


def print_pushes(results: list[Record], quiet: bool = False) -> None:
    terminal.warn(*(_ARCHIVE_WARNING for result in results if result.get("archive")), *_warnings(results))
    for result in results:
        if result["error"]:
            terminal.warn(
                f"Could not push to {result['target']}; the next push catches up. {result['error']}"
            )
        elif not quiet:
            changed = result["partitions_written"] + result["partitions_removed"]
            done = f"{changed:,} of {counted(result['partitions'], 'partition')} changed"
            sent = f"{result['level']} of {counted(result['sources'], 'source')} to {result['target']}"
            click.echo(terminal.safe(f"Pushed {sent}: {done if changed else 'nothing new'}."))
