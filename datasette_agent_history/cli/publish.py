"""`publish`."""

import shlex
from pathlib import Path
from typing import Any

import click

from agent_history_ingest.machine.config import LEVELS, load_config

from ..base.formatting import counted
from ..sharing.selection import Selection
from . import options, terminal
from .options import TEXT
from .totals import print_totals


@click.command("publish")
@click.argument("out", type=options.PATH, required=False, metavar="OUT")
@click.option(
    "--level", type=click.Choice(LEVELS), default="dialogue", help="How much text. Default: dialogue."
)
@click.option("--since", type=TEXT, default="", help="Only what happened from this time.")
@click.option("--until", type=TEXT, default="", help="Only what happened up to this time.")
@click.option("--tz", type=TEXT, default="", help="The time zone of those dates.")
@click.option("--project", "projects", type=TEXT, multiple=True, help="Only this project. May be repeated.")
@click.option(
    "--session", "sessions", type=TEXT, multiple=True, help="Only this whole session. May be repeated."
)
@click.option(
    "--tag", "tags", type=TEXT, multiple=True, help="Only threads with this tag, which travels too."
)
@click.option("--exclude-tag", "exclude_tags", type=TEXT, multiple=True, help="No session that has this tag.")
@click.option(
    "--with-tag", "with_tags", type=TEXT, multiple=True, help="Let this tag travel, choosing nothing."
)
@click.option("--anonymize", is_flag=True, help="Swap project, repository, branch and MCP server names.")
@click.option("--dry-run", is_flag=True, help="Show what was found, masked, and write nothing.")
@options.database
@options.json_output
def publish_command(
    out: Path | None, level: str, anonymize: bool, dry_run: bool, db: Path, as_json: bool, **chosen: Any
) -> None:
    """Write a redacted copy of the history into the new folder OUT.

    \b
    Example:
      agent-history publish shared --project shop --since 30d
    """
    from ..sharing.publishing import findings, publish

    settings = load_config().redact
    if dry_run:
        found = findings(db, settings)
        if as_json:
            terminal.print_json({"results": found, "warnings": []})
        else:
            rows = [
                [each["kind"], each["masked"], each["rows"], next(iter(each["places"]), None)]
                for each in found
            ]
            terminal.print_table(["kind", "value", "rows", "first place"], rows)
            secrets = counted(sum(each["is_secret"] for each in found), "possible secret")
            click.echo(f"\n{secrets} in the whole history. Rotate any that is live. Nothing was written.")
        return
    if out is None:
        raise click.UsageError("Name the folder to write: OUT.")
    report = publish(db, out, level, Selection(**chosen), settings, anonymize)
    if as_json:
        terminal.print_json(report)
        return
    print_totals(out / db.name, report["totals"])
    if removed := [[each["kind"], each["values"], each["replacements"]] for each in report["redactions"]]:
        terminal.print_table(["found", "values", "replacements"], removed)
    click.echo(
        "Verified: none of those is left. Redaction finds only what it has rules for, so read the copy:"
    )
    click.echo(terminal.safe(f"  datasette serve -i {shlex.quote(str(out / db.name))}"))
