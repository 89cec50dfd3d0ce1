"""`search` and `recent`."""

from datetime import tzinfo
from pathlib import Path

import click

from agent_history_ingest.model.periods import time_zone

from ..base.formatting import counted, local_time
from ..base.history import reading
from ..base.identifiers import shortest
from ..base.records import Record
from ..notes.tags import PIN
from ..search.searching import search
from ..sessions.excerpts import pieces
from ..sessions.listing import recent
from ..sessions.selection import PARAMETERS, current_threads
from . import options, terminal
from .filters import Filters, filter_flags
from .targets import from_target, reading_from

_listing_options = options.together(
    filter_flags(PARAMETERS.values()),
    click.option(
        "-n", "--limit", type=click.IntRange(1, 10**6), default=10, help="How many sessions. Default: 10."
    ),
    click.option("--include-current", is_flag=True, help="Include the session that runs this command."),
    click.option(
        "--include-duplicates", is_flag=True, help="List parallel sessions with one prompt separately."
    ),
    options.database,
    options.json_output,
)


class _SearchCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """People search for flags such as `--force` and `-rf`, so a word that is not one of ours is text."""
        takes_value = {
            name: not getattr(each, "is_flag", False) for each in self.get_params(ctx) for name in each.opts
        }
        flags: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                words += rest
            elif word.startswith("-") and word in takes_value:
                flags += [
                    word,
                    *([value] if takes_value[word] and (value := next(rest, None)) is not None else []),
                ]
            elif word.partition("=")[0] in takes_value.keys() - {"words"} or (
                word[:2] == "-n" and word[2:].isdigit()
            ):
                flags.append(word)
            else:
                words.append(word)
        return super().parse_args(ctx, [*flags, "--", *words] if words else flags)


@click.command("search", cls=_SearchCommand)
@click.argument("words", metavar="QUERY", nargs=-1, required=True, type=options.TEXT)
@click.option("--in", "only", type=click.Choice(["dialogue", "tools"]), help="Search only this.")
@_listing_options
def search_command(
    words: tuple[str, ...],
    only: str | None,
    filters: Filters,
    limit: int,
    include_current: bool,
    include_duplicates: bool,
    db: Path,
    as_json: bool,
) -> None:
    """Find the sessions in which something was said, run or printed.

    Every word must be there, whole or as the start of a word. Double quotes make a phrase; nothing else is syntax.

    \b
    Example:
      agent-history search 'migration "lock timeout"' --since 90d
    """
    hidden = [] if include_current else current_threads()
    with reading(db) as connection:
        found = search(connection, " ".join(words), filters | {"in": only}, limit, hidden, include_duplicates)
        if as_json:
            terminal.print_json(found)
        else:
            for result in found["results"]:
                _print_result(result, shortest(connection, result["id"]), time_zone(filters.get("tz", "")))
            if not found["results"]:
                hint = " Every word must be there, so try fewer." * (len(" ".join(words).split()) > 1)
                click.echo(f"No session matches.{hint}", err=True)
    terminal.warn(*found["warnings"])


def _title(session: Record) -> str:
    return "★ " * (PIN in session["tags"]) + str(session["title"] or "Untitled")


def _print_result(result: Record, short_id: str, zone: tzinfo | None) -> None:
    item = result["item"] or {}
    facts = [result["project"], result["runtime"], local_time(item.get("ts") or result["updated_at"], zone)]
    facts.append(counted(result["match_count"], "match", "matches"))
    if result["duplicates"]:
        facts.append(f"and {counted(len(result['duplicates']), 'parallel session')}")
    title = terminal.fit_line(terminal.one_line(_title(result)), len(short_id) + 2)
    click.echo(f"{terminal.identifier(short_id)}  {terminal.bold(title)}")
    click.echo("  " + terminal.dim(terminal.one_line(" · ".join(filter(None, facts)))))
    marked = "".join(
        click.style(terminal.safe(text), fg="yellow", bold=True) if is_match else terminal.safe(text)
        for text, is_match in pieces(result["excerpt"], result["highlights"])
    )
    place = terminal.dim(terminal.one_line(item.get("tool") or item.get("kind") or "title") + ":")
    click.echo(terminal.wrapped(f"{place} {marked}", "  "))
    if related := result["related"]:
        parts = [file["path"].replace("\\", "/").rpartition("/")[2] for file in related["files"][:3]]
        parts += [
            f"#{ref['number']}" if ref["number"] else (ref["sha"] or "")[:7]
            for ref in related["git_refs"][:3]
        ]
        parts += [f"session {other['id'][:13]}" for other in related["sessions"][:2]]
        if parts:
            click.echo(
                "  " + terminal.dim(terminal.fit_line(terminal.one_line(f"related: {', '.join(parts)}"), 2))
            )
    click.echo()


@click.command("recent")
@_listing_options
@from_target
def recent_command(
    filters: Filters,
    limit: int,
    include_current: bool,
    include_duplicates: bool,
    target: str | None,
    db: Path,
    as_json: bool,
) -> None:
    """List the sessions that you last worked in.

    \b
    Example:
      agent-history recent --project shop --since 7d
    """
    columns = ("updated_at", "project", "runtime", "prompts", "usd")
    with reading_from(db, target, needs_text=True) as connection:
        found = recent(
            connection, filters, limit, [] if include_current else current_threads(), include_duplicates
        )
        rows = [
            [shortest(connection, each["id"]), *(each[name] for name in columns), _title(each)]
            for each in found["results"]
        ]
    if as_json:
        terminal.print_json(found)
    elif rows:
        terminal.print_table(("id", *columns, "title"), rows, time_zone(filters.get("tz", "")))
    else:
        click.echo("No session matches.", err=True)
    terminal.warn(*found["warnings"])
