"""`export`."""

from pathlib import Path

import click

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.config import load_config
from agent_history_ingest.machine.scratch import replace_file
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.history import reading
from ..sharing.export import DEPTHS
from ..sharing.exporting import FORMATS, as_text, shared
from . import options, terminal


@click.command("export")
@options.thread_id
@click.option(
    "--format",
    "kind",
    type=click.Choice(["markdown", *FORMATS]),
    help="Default: as the output's name ends, else markdown.",
)
@click.option("--depth", type=click.Choice(list(DEPTHS)), help="Default: dialogue, and for html full.")
@click.option("--no-redact", is_flag=True, help="Leave secrets and names in.")
@click.option("-o", "--output", type=options.PATH, help="Write this file, not standard output.")
@options.database
@options.json_output
def export_command(
    prefix: str,
    kind: str | None,
    depth: str | None,
    no_redact: bool,
    output: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Write a thread and its descendants as one document, redacted.

    \b
    Example:
      agent-history export 9f53 --format html -o session.html
    """
    if as_json and output is None and kind not in (None, "json"):
        raise BadInputError(f"Give --json or --format {kind}, not both, unless --output names a file.")
    kind = kind or (output.suffix[1:] if output else None)
    kind = "json" if as_json and kind not in ("markdown", *FORMATS) else kind
    ending = kind if kind in FORMATS else "md"
    with reading(db) as connection:
        depth = depth or ("full" if ending == "html" else "dialogue")
        document = shared(connection, prefix, depth, None if no_redact else load_config().redact)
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
        terminal.print_json(
            {"output": str(output), "format": ending, "depth": depth, "redacted": not no_redact}
        )
    else:
        state = "not redacted" if no_redact else "redacted"
        click.echo(f"Wrote {terminal.safe(str(output))}, {state}. Read it before you share it.", err=True)
