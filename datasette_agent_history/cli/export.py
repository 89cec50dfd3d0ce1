"""`export`."""

from pathlib import Path

import click

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.scratch import replace_file
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.capabilities import for_json, named
from ..base.history import History
from ..base.records import Record
from ..sharing.exporting import FORMATS, as_text
from . import options, terminal
from .derived import declared


@declared("export")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["markdown", *FORMATS]),
    help="Default: as the output's name ends, else markdown.",
)
@click.option("-o", "--output", type=options.PATH, help="Write this file, not standard output.")
def export_command(given: Record, kind: str | None, output: Path | None, db: Path, as_json: bool) -> None:
    if as_json and output is None and kind not in (None, "json"):
        raise BadInputError(f"Give --json or --format {kind}, not both, unless --output names a file.")
    kind = kind or (output.suffix[1:] if output else None)
    kind = "json" if as_json and kind not in ("markdown", *FORMATS) else kind
    ending = kind if kind in FORMATS else "md"
    with History(db) as history:
        given = {"depth": "full" if ending == "html" else "dialogue"} | given
        document = for_json(named("export").answer(history, given, "cli"))
    text = terminal.as_json(document) + "\n" if ending == "json" else terminal.safe(as_text(document, ending))
    if output is None:
        click.echo(text, nl=False)
        return
    try:
        if companions.is_part_of(db, output):
            raise HistoryError(f"{output} is the history or one of its files. Name another file.")
        replace_file(output, text.encode())
    except OSError as error:
        raise HistoryError(f"Cannot write {output}: {error.strerror}.") from None
    if as_json:
        facts = {name: document[name] for name in ("depth", "redacted")}
        terminal.print_json({"output": str(output), "format": ending, **facts})
    else:
        state = "redacted" if document["redacted"] else "not redacted"
        click.echo(f"Wrote {terminal.safe(str(output))}, {state}. Read it before you share it.", err=True)
