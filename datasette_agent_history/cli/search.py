"""`search` and `recent`."""

from datetime import tzinfo
from itertools import islice

import click

from agent_history_ingest.model.periods import time_zone

from ..base.formatting import counted, local_time, shortfall
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from ..base.uncounted import not_recorded
from ..notes.tags import PIN
from ..search.naming import NAMED_BY
from ..search.results import how_found
from ..sessions.excerpts import pieces
from . import terminal
from .derived import command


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
                flags += [word, *islice(rest, 1 if takes_value[word] else 0)]
            elif word.partition("=")[0] in takes_value.keys() - {"words"} or (
                word[:2] == "-n" and word[2:].isdigit()
            ):
                flags.append(word)
            else:
                words.append(word)
        return super().parse_args(ctx, [*flags, "--", *words] if words else flags)


@command("search", cls=_SearchCommand)
def search_command(found: Record, history: History) -> None:
    for result in found["ranked"]:
        _print_result(result, shortest(history.db, result["id"]), _zone(found))
    if hint := found["date_hint"]:
        days = " to ".join(dict.fromkeys([hint["first"], hint["last"]]))
        click.echo(terminal.one_line(f"Sessions near {days} are favoured, for “{hint['text']}”."), err=True)
    if not found["total"]:
        advice = " Every word must be there, so try without --exact." * found["_given"]["exact"]
        click.echo(f"No session matches.{advice}", err=True)
    elif found["pages"] > 1 or found["page"] > 1:
        following = f" `--page {found['page'] + 1}` shows more." * (found["page"] < found["pages"])
        where = f"Page {found['page']} of {found['pages']}, of {counted(found['total'], 'session')}."
        click.echo(where + following, err=True)


def _zone(found: Record) -> tzinfo | None:
    return time_zone(found["_given"]["filters"].get("tz", ""))


def _title(session: Record) -> str:
    return "★ " * (PIN in session["tags"]) + str(session["title"] or "Untitled")


def _print_result(result: Record, short_id: str, zone: tzinfo | None) -> None:
    item = result["item"] or {}
    facts = [result["project"], result["runtime"], local_time(item.get("ts") or result["updated_at"], zone)]
    facts += how_found(result)
    if result["duplicates"]:
        facts.append(f"and {counted(len(result['duplicates']), 'parallel session')}")
    title = terminal.fit_line(terminal.one_line(_title(result)), len(short_id) + 2)
    click.echo(f"{terminal.identifier(short_id)}  {terminal.bold(title)}")
    click.echo(terminal.dim(terminal.wrapped(terminal.one_line(" · ".join(filter(None, facts))), "  ")))
    marked = "".join(
        click.style(terminal.safe(text), fg="yellow", bold=True) if is_match else terminal.safe(text)
        for text, is_match in pieces(result["excerpt"], result["highlights"])
    )
    place = item.get("tool") or item.get("kind") or "title"
    place = terminal.dim(
        terminal.one_line(result["matched"] if result["matched"] in NAMED_BY else place) + ":"
    )
    click.echo(terminal.wrapped(f"{place} {marked}", "  "))
    if related := result["related"]:
        parts = [file["path"].replace("\\", "/").rpartition("/")[2] for file in related["files"][:3]]
        refs = related["git_refs"][:3]
        parts += [f"#{ref['number']}" if ref["number"] else (ref["sha"] or "")[:7] for ref in refs]
        parts += [f"session {other['id'][:13]}" for other in related["sessions"][:2]]
        if parts:
            line = terminal.one_line(f"related: {', '.join(parts)}")
            click.echo("  " + terminal.dim(terminal.fit_line(line, 2)))
    click.echo()


@command("recent")
def recent_command(found: Record, history: History) -> None:
    rows = [row | {"id": shortest(history.db, row["id"]), "title": _title(row)} for row in found["results"]]
    if rows:
        is_part = any(round(row["period_usd"] or 0, 6) != round(row["usd"] or 0, 6) for row in rows)
        costs = ("period_usd", "usd") if is_part else ("usd",)
        columns = ("id", "updated_at", "project", "runtime", "prompts", *costs, "title")
        is_low = any(row["missing_usd"] and shortfall(row) for row in rows)
        terminal.print_records((*columns[:-1], *["missing_usd"] * is_low, "title"), rows, _zone(found))
        for note in not_recorded(found["uncounted"]):
            click.echo(terminal.dim(f"\n{note}"))
    else:
        click.echo("No session matches.", err=True)
