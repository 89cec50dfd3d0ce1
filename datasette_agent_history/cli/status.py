"""`status` and `sources`."""

import click

from ..base.formatting import compact, counted, local_time, size
from ..base.history import History
from ..base.records import Record
from . import terminal
from .derived import command
from .totals import print_totals

_COLUMNS = ("source_id", "runtime", "hostname", "root", "threads", "units", "gone", "failed", "bytes")


@command("status")
def status_command(found: Record, history: History) -> None:
    print_totals(history.path, found["totals"])
    synced = local_time(found["last_sync"]["finished_at"]) if found["last_sync"] else "never"
    prices = found["totals"]["pricing_version"]
    click.echo(f"Size: {size(found['bytes'])}. Last sync: {synced}. Prices: {prices}.")
    archive = found["archive"]
    sound = "" if archive["pieces_checked"] is None else f" {archive['pieces_checked']:,} pieces checked."
    click.echo(f"Archive: {size(archive['bytes'])}.{sound}" if archive["bytes"] else "There is no archive.")
    if (text := found["tool_text"])["keep"] or text["archived_outputs"]:
        click.echo(_tool_text(text))
    if found["sources"]:
        click.echo()
        _print_sources(_COLUMNS, found["sources"])


def _tool_text(text: Record) -> str:
    kept = f"Tool output is kept for {text['keep']}." if text["keep"] else "keep_tool_text is off."
    if not text["archived_outputs"]:
        return f"{kept} None has moved to the archive."
    moved = f"{counted(text['archived_outputs'], 'output')} ({compact(text['characters'])} characters)"
    return f"{kept} Only in the archive, and not searched: {moved}, up to {local_time(text['latest_at'])}."


@command("sources")
def sources_command(found: Record, history: History) -> None:
    columns = ("runtime", "state", "units", "bytes", "threads", "synced_at", "root")
    _print_sources(columns, found["results"])


def _print_sources(columns: tuple[str, ...], sources: list[Record]) -> None:
    headings = [{"units": "files", "runtime": "agent"}.get(name, name) for name in columns]
    terminal.print_table(headings, [[source[name] for name in columns] for source in sources])
