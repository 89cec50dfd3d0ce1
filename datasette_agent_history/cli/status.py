"""`status`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from agent_history_ingest.archive import accounting
from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.machine.database import open_to_read
from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.store.connection import require_sound

from ..base.formatting import compact, counted, local_time, money, size
from ..base.records import Record
from ..reports.holdings import status
from ..reports.retention import retention_warnings
from . import options, terminal


@click.command("status")
@click.option(
    "--verify", is_flag=True, help="Check every hash of the archive and every page of the database."
)
@options.database
@options.json_output
def status_command(db: Path, verify: bool, as_json: bool) -> None:
    """Show what the history holds, and when it was last synced.

    \b
    Example:
      agent-history status --json
    """
    with closing(open_to_read(db)) as connection:
        found = status(connection)
        archive = found["archive"] = _archive_status(connection, Archive(db), verify)
        if verify:
            require_sound(connection, db)
        warnings = [*unpriced_warning(found["totals"]), *accounting.warnings(connection, Archive(db))]
    warnings += retention_warnings(found["sources"])
    warnings += [
        f"{source['root']}: {source['problem']}." for source in found["sources"] if source["problem"]
    ]
    found = {"database": str(db), "bytes": db.stat().st_size, **found, "warnings": warnings}
    if as_json:
        terminal.print_json(found)
    else:
        print_totals(db, found["totals"])
        synced = local_time(found["last_sync"]["finished_at"]) if found["last_sync"] else "never"
        click.echo(
            f"Size: {size(found['bytes'])}. Last sync: {synced}. Prices: {found['totals']['pricing_version']}."
        )
        sound = f" {archive['pieces_checked']:,} pieces checked." if verify else ""
        click.echo(
            f"Archive: {size(archive['bytes'])}.{sound}" if archive["bytes"] else "There is no archive."
        )
        if found["sources"]:
            click.echo()
            columns = (
                "source_id",
                "runtime",
                "hostname",
                "root",
                "threads",
                "units",
                "gone",
                "failed",
                "bytes",
            )
            terminal.print_table(columns, [[source[name] for name in columns] for source in found["sources"]])
    terminal.warn(*warnings)
    if archive["problems"]:
        raise HistoryError(
            "\n".join(["The archive is damaged:", *archive["problems"]])
            + "\n`agent-history sync --full` archives again the files that your agents still have."
        )


def _archive_status(db: sqlite3.Connection, archive: Archive, verify: bool) -> Record:
    checked, problems = archive.verify() if verify else (None, [])
    problems += accounting.losses(db, archive) if verify else []
    return {
        "path": str(archive.folder),
        "bytes": archive.size(),
        "pieces_checked": checked,
        "problems": problems,
    }


def print_totals(db: Path, totals: Record) -> None:
    parts = [counted(totals["sessions"], "session"), counted(totals["threads"], "thread")]
    if totals["input_tokens"] is not None:
        parts.append(f"{compact(totals['input_tokens'])} tokens in, {compact(totals['output_tokens'])} out")
    if totals["usd"] is not None:
        parts.append(f"{money(totals['usd'])} at list prices")
    if totals["unpriced_responses"]:
        parts.append(f"{counted(totals['unpriced_responses'], 'response')} unpriced")
    click.echo(terminal.wrapped(f"{terminal.bold(terminal.safe(str(db)))}: {', '.join(parts)}."))


def unpriced_warning(totals: Record) -> Iterator[str]:
    if totals["unpriced_models"] and totals["unpriced_responses"]:
        yield (
            f"No price is known for {', '.join(totals['unpriced_models'])}, so the dollars leave that out. Run "
            "`agent-history prices update`, or give a rate under `prices:` in the config file."
        )
