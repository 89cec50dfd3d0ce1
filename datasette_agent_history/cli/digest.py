"""`digest`."""

import click

from ..base.formatting import counted, local_time, money
from ..base.history import History
from ..base.records import Record
from . import terminal
from .derived import command
from .totals import print_failures

_MOST_GAPS_SHOWN = 10


@command("digest")
def digest_command(found: Record, history: History) -> None:
    spend, gaps, failed = found["spend"], found["new_tool_gaps"], found["failed_checks"]
    parts = [counted(spend["responses"], "response")]
    if spend["usd"] is not None:
        parts.append(f"{money(spend['usd'])} at list prices")
    if spend["unpriced_responses"]:
        parts.append(f"{spend['unpriced_responses']:,} unpriced")
    if spend["missing_usd"] * 100 > (spend["usd"] or 0):
        parts.append(f"about {money(spend['missing_usd'])} more not recorded")
    if spend["uncounted"]:
        parts.append(f"{' and '.join(spend['uncounted'])} not recorded")
    parts += [counted(len(gaps), "new tool gap"), counted(len(failed), "failed check")]
    click.echo(f"{local_time(found['since'])} to {local_time(found['until'])}: {', '.join(parts)}.")
    if found["_given"]["send"]:
        # This output is the service's log, where words from transcripts have no place.
        click.echo("Sent.")
    else:
        if projects := found["work"]["projects"]:
            terminal.print_records(("project", "sessions", "commits", "active_ms", "usd"), projects)
        if gaps:
            terminal.print_records(("program", "filters", "uses"), gaps[:_MOST_GAPS_SHOWN])
    print_failures(failed)
