"""`sync`, and how its progress and result are shown."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from agent_history_ingest.machine.config import MOST_WINDOW_DAYS
from agent_history_ingest.syncing import SyncReport
from agent_history_ingest.syncing.report import Progress

from ..base.formatting import counted, duration, size
from ..base.history import History
from ..base.records import Record
from ..reports import holdings
from ..reports.holdings import unpriced_warning
from ..upkeep.refresh import Refreshed, refresh
from . import options, terminal
from .push import print_pushes
from .source_options import Named, archive_flag, source_flags
from .totals import print_summary, print_totals

_LEAST_BYTES_FOR_A_BAR = 8 * 1024**2


@options.command("sync", example="agent-history sync --db history.db --claude ~/.claude --codex ~/.codex")
@source_flags
@click.option("--full", is_flag=True, help="Read everything again. What can no longer be read is kept.")
@click.option(
    "--verify-hashes", is_flag=True, help="Also notice files rewritten with the same size and time."
)
@click.option(
    "--window-days", type=click.IntRange(1, MOST_WINDOW_DAYS), help="The supported window. Default: 183."
)
@click.option("--window-only", is_flag=True, help="Only count files that are older than the window.")
@archive_flag
@options.texts("--label", "labels", metavar="KEY=VALUE", help="Store this with the sources. May be repeated.")
@click.option("--workers", type=click.IntRange(0, 64), help="Processes that parse. Default: up to 2.")
@options.database_and_json
def sync_command(db: Path, sources: Named, as_json: bool, **choices: Any) -> None:
    """Read what is new in your agents' stores.

    With a source flag, only those sources are read; with none, the config file's, or else the standard places.
    Exits 1 if something could not be read; everything else is still synced.
    """
    choices["labels"] = dict(pair.partition("=")[::2] for pair in choices["labels"])
    with History(db) as history:
        with progress_bar() as progress:
            refreshed = refresh(history, sources, push=True, progress=progress, **choices)
        show_report(refreshed, history, as_json)
    if refreshed.report.problems:
        raise SystemExit(1)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    bar: Any = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and total >= _LEAST_BYTES_FOR_A_BAR and sys.stderr.isatty():
            from rich import console, progress

            columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
            bar = progress.Progress("Syncing", *columns, console=console.Console(stderr=True), transient=True)
            bar.add_task("", total=total)
            shown.enter_context(bar)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as shown:
        yield advance


def show_report(refreshed: Refreshed, history: History, as_json: bool = False) -> None:
    report, checks, pushes = refreshed
    totals = holdings.totals(history.db_alone)
    warnings = [*report.warnings, *_reading_warnings(report, totals)]
    if as_json:
        counts = {"changed_threads": len(report.changed_threads), "seconds": round(report.seconds, 3)}
        found = {"totals": totals, "checks": checks, "warnings": warnings, "pushes": pushes}
        terminal.print_json(asdict(report) | counts | found)
    else:
        click.echo(_summary(report))
        if totals["threads"]:
            print_totals(history.path, totals)
        if checks:
            print_summary(checks)
    terminal.warn(*warnings)
    for problem in report.problems:
        click.echo(terminal.safe(f"Error: cannot read {problem.path}: {problem.reason}."), err=True)
    print_pushes(pushes, quiet=as_json)


def _summary(report: SyncReport) -> str:
    if not report.sources and report.problems:
        return "Nothing was read."
    if not report.sources:
        return "Found no history. `agent-history sources` lists the places that were looked in."
    where = f"{counted(max(report.units_found, report.units_read), 'file')} in {counted(report.sources, 'source')}"
    if not report.units_read and not report.units_gone:
        return f"Nothing new in {where}."
    gone = f" {counted(report.units_gone, 'file')} no longer there; the history is kept."
    return (
        f"Read {report.units_read:,} of {where} ({size(report.bytes_read)}) in {duration(report.seconds * 1000)}: "
        f"{counted(len(report.changed_threads), 'thread')} new or changed.{gone if report.units_gone else ''}"
    )


def _reading_warnings(report: SyncReport, totals: Record) -> Iterator[str]:
    if report.bad_lines:
        yield f"Skipped {counted(report.bad_lines, 'damaged line')}. `agent-history check bad_lines` says where."
    if report.unknown_types:
        names = ", ".join(f"{name} ({count:,})" for name, count in sorted(report.unknown_types.items())[:8])
        yield f"Counted, but did not read, records of unknown types: {names}."
    if report.changed_threads:
        yield from unpriced_warning(totals)
