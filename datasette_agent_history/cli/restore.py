"""`restore`."""

from dataclasses import asdict
from pathlib import Path

import click

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.machine.host import this_host

from ..base.history import reading
from ..base.identifiers import resolve
from . import options, terminal


@options.command("restore", example='agent-history restore 9f53 && eval "$(agent-history resume 9f53)"')
@options.thread_id
@click.option("--to", type=options.PATH, metavar="DIR", help="Write under this folder, not the agent's own.")
@options.database_and_json
def restore_command(prefix: str, to: Path | None, db: Path, as_json: bool) -> None:
    """Put a deleted transcript back where its agent will resume it. Nothing is overwritten."""
    from agent_history_ingest.archive.restoring import restore

    with reading(db) as connection:
        thread_id = resolve(connection, prefix)
        restored = restore(connection, Archive(db), thread_id, to, this_host(mint=False).host_id)
    if as_json:
        terminal.print_json(asdict(restored))
        return
    for verb, paths in (("Restored", restored.written), ("Left as it is:", restored.already_there)):
        for path in paths:
            click.echo(terminal.safe(f"{verb} {path}"))
