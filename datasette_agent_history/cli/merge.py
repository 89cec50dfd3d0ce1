"""`merge`."""

from pathlib import Path

import click

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.config import load_config
from agent_history_ingest.machine.host import this_host

from ..base.formatting import counted
from ..base.history import reading
from ..reports import holdings
from . import options, terminal
from .source_options import archive_flag
from .totals import print_totals


@options.command("merge", example="agent-history merge laptop.db desktop.db --db all.db")
@click.argument("others", metavar="OTHER.db...", nargs=-1, required=True, type=options.PATH)
@archive_flag
@options.database_and_json
def merge_command(others: tuple[Path, ...], archive: bool | None, db: Path, as_json: bool) -> None:
    """Add other histories, with their tags and archives. Nothing is counted twice, and they are not changed."""
    from agent_history_ingest.editing.merge import merge

    from ..notes.merging import merge_notes, read_notes

    # A glob such as runs/*.db also matches the files that lie beside a history.
    beside = {kind.beside(other) for other in others for kind in companions.ALL}
    others = tuple(other for other in others if other not in beside)
    notes, config = [read_notes(other) for other in others], load_config()
    with_archives = config.archive if archive is None else archive
    report = merge(db, others, this_host(mint=False).host_id, config.prices, with_archives)
    warnings = report.warnings
    if report.forgotten_threads:
        removed = counted(len(report.forgotten_threads), "thread")
        warnings.append(f"Removed {removed} that an input had forgotten.")
    changed_notes = merge_notes(db, notes, report.forgotten_subjects)
    with reading(db) as connection:
        totals = holdings.totals(connection)
    counts = {
        "inputs": len(others),
        "changed_threads": len(report.changed_threads),
        "changed_notes": changed_notes,
    }
    if as_json:
        terminal.print_json({"database": str(db), **counts, "totals": totals, "warnings": warnings})
    else:
        changed = f"{counted(len(report.changed_threads), 'thread')} and {counted(changed_notes, 'note')}"
        click.echo(f"Merged {counted(len(others), 'history', 'histories')}: {changed} new or changed.")
        print_totals(db, totals)
    terminal.warn(*warnings)
