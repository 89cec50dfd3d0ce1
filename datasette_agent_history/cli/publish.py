"""`publish`."""

import shlex
from pathlib import Path
from typing import Any

import click

from agent_history_ingest.machine.config import LEVELS, load_config
from agent_history_ingest.model.periods import read_as_minutes

from ..base.formatting import counted, size
from ..sharing.selection import Selection
from . import options, terminal
from .totals import print_totals


@options.command("publish", example="agent-history publish shared --project shop --since 30d")
@click.argument("out", type=options.PATH, required=False, metavar="OUT")
@click.option(
    "--level", type=click.Choice(LEVELS), default="dialogue", help="How much text. Default: dialogue."
)
@options.text("--since", default="", help="Only what happened from this time.")
@options.text("--until", default="", help="Only what happened up to this time.")
@options.text("--tz", default="", help="The time zone of those dates.")
@options.texts("--project", "projects", help="Only this project. May be repeated.")
@options.texts("--session", "sessions", help="Only this whole session. May be repeated.")
@options.texts("--tag", "tags", help="Only threads with this tag, which travels too.")
@options.texts("--exclude-tag", "exclude_tags", help="No session that has this tag.")
@options.texts("--with-tag", "with_tags", help="Let this tag travel, choosing nothing.")
@click.option("--anonymize", is_flag=True, help="Swap project, repository, branch and MCP server names.")
@click.option("--site", is_flag=True, help="Also write OUT/site, plain files for any static host.")
@click.option("--review", is_flag=True, help="Then serve the copy here, with what it may still give away.")
@click.option("--dry-run", is_flag=True, help="Show what was found, masked, and write nothing.")
@options.database_and_json
def publish_command(
    out: Path | None,
    level: str,
    anonymize: bool,
    site: bool,
    review: bool,
    dry_run: bool,
    db: Path,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Write a redacted copy of the history into the new folder OUT."""
    from ..sharing.publishing import findings, publish

    if review and (dry_run or as_json):
        raise click.UsageError("--review serves the copy, so it cannot go with --dry-run or --json.")
    settings = load_config().redact
    if dry_run:
        found = findings(db, settings)
        if as_json:
            terminal.print_json({"results": found, "warnings": []})
        else:
            rows = [
                each | {"value": each["masked"], "first place": next(iter(each["places"]), None)}
                for each in found
            ]
            terminal.print_records(["kind", "value", "rows", "first place"], rows)
            secrets = counted(sum(each["is_secret"] for each in found), "possible secret")
            click.echo(f"\n{secrets} in the whole history. Rotate any that is live. Nothing was written.")
        return
    if out is None:
        raise click.UsageError("Name the folder to write: OUT.")
    terminal.warn(*read_as_minutes(chosen))
    report = publish(db, out, level, Selection(**chosen), settings, anonymize, site)
    if as_json:
        terminal.print_json(report)
        return
    terminal.warn(*report["warnings"])
    print_totals(out / db.name, report["totals"])
    if removed := [[each["kind"], each["values"], each["replacements"]] for each in report["redactions"]]:
        terminal.print_table(["found", "values", "replacements"], removed)
    click.echo(
        "Verified: none of those is left. Redaction finds only what it has rules for, so read the copy:"
    )
    click.echo(terminal.safe(f"  datasette serve -i {shlex.quote(str(out / db.name))}"))
    if site:
        files = f"{counted(report['site']['files'], 'file')}, {size(report['site']['bytes'])}"
        click.echo(terminal.safe(f"Or open the site ({files}): {out / 'site' / 'index.html'}"))
    if review:
        from .serve import serve_review

        serve_review(out / db.name, report)
