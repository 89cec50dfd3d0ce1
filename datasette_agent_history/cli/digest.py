"""`digest`."""

from pathlib import Path

import click

from agent_history_ingest.machine.config import load_config

from ..base.formatting import counted, local_time, money
from ..upkeep.digest import digest
from . import options, terminal
from .check import print_failures

_MOST_GAPS_SHOWN = 10


@click.command("digest")
@click.option(
    "--send", is_flag=True, help="Pass it to the config file's `notify` command, and start a new period."
)
@options.database
@options.json_output
def digest_command(db: Path, send: bool, as_json: bool) -> None:
    """Sum up the week: spend, new tool gaps and failed checks.

    It covers the time since the last digest that was sent, or else seven days.

    \b
    Example:
      agent-history digest --send
    """
    found = digest(db, load_config(), send)
    if as_json:
        terminal.print_json(found)
        return
    spend, gaps, failed = found["spend"], found["new_tool_gaps"], found["failed_checks"]
    parts = [counted(spend["responses"], "response")]
    if spend["usd"] is not None:
        parts.append(f"{money(spend['usd'])} at list prices")
    if spend["unpriced_responses"]:
        parts.append(f"{spend['unpriced_responses']:,} unpriced")
    parts += [counted(len(gaps), "new tool gap"), counted(len(failed), "failed check")]
    click.echo(f"{local_time(found['since'])} to {local_time(found['until'])}: {', '.join(parts)}.")
    if send:
        # This output is the service's log, where words from transcripts have no place.
        click.echo("Sent.")
    elif gaps:
        columns = ("program", "filters", "uses")
        terminal.print_table(columns, [[gap[name] for name in columns] for gap in gaps[:_MOST_GAPS_SHOWN]])
    print_failures(failed)
