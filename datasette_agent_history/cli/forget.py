"""`forget`."""

import glob
from pathlib import Path
from typing import Any

import click

from agent_history_ingest.model.errors import HistoryError, NotFoundError
from agent_history_ingest.model.periods import read_as_minutes
from agent_history_ingest.store.connection import writing

from ..base.formatting import counted, money
from ..base.history import reading
from ..base.records import Record
from ..upkeep.forgetting import preview, threads_to_forget
from . import options, terminal

_MOST_LISTED = 20


@options.command("forget", example="agent-history forget --project client-x --dry-run")
@click.argument("prefixes", metavar="[ID]...", nargs=-1, type=options.TEXT)
@options.texts("--session", "sessions", help="The same as giving an ID.")
@options.text("--project", default="", help="The sessions of this project.")
@options.text("--before", default="", help="The sessions that ended before this date.")
@options.text("--tz", default="", help="The time zone of that date.")
@click.option(
    "--with-forks", is_flag=True, help="Their forks and continuations too, not only what those copied."
)
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@options.database_and_json
def forget_command(
    with_forks: bool, dry_run: bool, yes: bool, db: Path, as_json: bool, **chosen: Any
) -> None:
    """Remove sessions for good: from the history, its index, the archive and your tags.

    No later sync brings them back. The agents' own files are not touched.
    """
    from agent_history_ingest.archive import accounting
    from agent_history_ingest.archive.catalogue import Archive
    from agent_history_ingest.editing import purging
    from agent_history_ingest.withholding.record import Forgotten

    ids = chosen.pop("prefixes") + chosen.pop("sessions")
    if not (ids or chosen["project"] or chosen["before"]):
        raise click.UsageError("Say what to forget: an ID, --project or --before.")
    terminal.warn(*read_as_minutes(chosen))
    with reading(db) as connection:
        if not (threads := threads_to_forget(connection, ids, chosen, with_forks)):
            raise NotFoundError("No session matches, so nothing was forgotten.")
        shown = preview(connection, threads)
    if not as_json:
        _print_preview(shown)
    warnings, is_done = [], False
    if not dry_run:
        if not yes and not click.confirm(f"Forget {counted(len(threads), 'thread')} for good?", err=True):
            raise HistoryError("Nothing was forgotten.")
        with writing(db, "forget") as writer:
            warnings = purging.forget(writer, db, Forgotten(set(threads)))
            warnings += accounting.warnings(writer, Archive(db))
            is_done = not Archive(db).sweep_owed.exists()
    set_aside = db.parent.glob(f"{glob.escape(db.name)}.damaged-*Z")
    warnings += [f"{path} was set aside earlier, and may still hold it." for path in set_aside]
    if as_json:
        terminal.print_json(shown | {"forgotten": is_done, "warnings": warnings})
    elif is_done:
        click.echo(
            "Forgotten. The agents' own files, and copies that you published or exported, are as they were."
        )
    terminal.warn(*warnings)
    if not (is_done or dry_run):
        raise HistoryError("It is gone from the database, but not yet surely from the archive.")


def _print_preview(shown: Record) -> None:
    terminal.print_records(("thread_id", "updated_at", "project", "title"), shown["sessions"][:_MOST_LISTED])
    if (more := len(shown["sessions"]) - _MOST_LISTED) > 0:
        click.echo(f"… and {more:,} more")
    counts = (counted(shown[name] or 0, name[:-1]) for name in ("threads", "prompts", "tags"))
    click.echo(f"\nWith sub-agents: {', '.join(counts)}, and {money(shown['usd'])} of the bill.")
    if kept := len(shown["forks_kept"]):
        click.echo(
            f"{counted(kept, 'fork or continuation', 'forks or continuations')} will lose only what "
            f"was copied. --with-forks forgets all."
        )
