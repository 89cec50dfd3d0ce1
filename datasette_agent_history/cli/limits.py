"""`limits`."""

from datetime import tzinfo
from functools import partial
from itertools import groupby

import click

from agent_history_ingest.model.periods import time_zone

from ..base.formatting import counted, money
from ..base.history import History
from ..base.records import Record
from ..reports import limit_wording as words
from . import terminal
from .derived import command
from .totals import print_session_cost

_BAR, _INDENT, _SESSIONS, _HITS = 20, " " * 4, 3, 10
_COLOURS = {"bad": "red", "warn": "yellow", "good": "green"}


@command("limits")
def limits_command(found: Record, history: History) -> None:
    zone, now = time_zone(found["_given"]["filters"].get("tz", "")), found["now"]
    everything = found["results"] + found["estimates"]
    name_of = partial(words.account_name, among=everything)
    for name, rows in groupby(found["results"], name_of):
        click.echo(terminal.bold(terminal.one_line(name)))
        for row in rows:
            _print_window(row, now, zone)
            _print_sessions(row, history)
        click.echo()
    for row in found["estimates"]:
        click.echo(f"{terminal.bold(terminal.one_line(name_of(row)))} (estimate)")
        ends = f"{'ends' if row['is_open'] else 'ended'} {words.from_now(row['ends_at'], now)}"
        click.echo(f"  5 hours from {words.clock(row['started_at'], zone)}: {money(row['usd'])}, {ends}")
        if row["outlook"]:
            click.echo(terminal.wrapped(row["outlook"], _INDENT))
        _print_sessions(row, history)
        click.echo()
    _print_hits(found, zone)
    notes = [words.OVERLAPS] * any(row["account"] > 1 for row in found["results"])
    notes += [f"{words.ESTIMATES} {words.advice_on(found['estimates'])}"] * bool(found["estimates"])
    if not everything:
        notes += ["There are no samples of limits, and no spend to estimate from.", words.SAMPLING]
    for note in notes:
        click.echo(terminal.dim(terminal.paragraph(note)))


def _print_window(row: Record, now: str, zone: tzinfo | None) -> None:
    colour = _COLOURS.get(words.TONES.get(row["state"], ""))
    filled = round(_BAR * min(row["used_share"] or 0, 1))
    bar = click.style("█" * filled, fg=colour) + terminal.dim("░" * (_BAR - filled))
    reset = ""
    if resets_at := row["resets_at"]:
        verb = "reset" if row["state"] == "reset" else "resets"
        reset = f"  {verb} {words.from_now(resets_at, now)}, {words.clock(resets_at, zone)}"
    click.echo(f"  {row['window']:8} {bar} {words.share(row['used_share']):>5}{reset}")
    pace = f" Pace: {words.pace(row)}." * bool(words.pace(row))
    age = terminal.dim(f"{pace} Sampled {words.from_now(row['sampled_at'], now)}.")
    click.echo(terminal.wrapped(click.style(row["outlook"], fg=colour) + age, _INDENT))


def _print_sessions(row: Record, history: History) -> None:
    for session in row["sessions"][:_SESSIONS]:
        print_session_cost(history, session, _INDENT)
    if row["session_count"] > _SESSIONS:
        rest = counted(row["session_count"] - _SESSIONS, "more session")
        click.echo(terminal.dim(f"{_INDENT}{money(row['usd']):>8}  in all, with {rest}"))


def _print_hits(found: Record, zone: tzinfo | None) -> None:
    if not found["hits"]:
        return
    click.echo(terminal.bold(f"A limit was hit {counted(len(found['hits']), 'time')}"))
    for hit in found["hits"][:_HITS]:
        what = ", ".join(filter(None, [words.account_name(hit, found["hits"]), hit["window"]]))
        click.echo(terminal.safe(f"  {words.clock(hit['hit_at'], zone)}  ") + terminal.one_line(what))
    click.echo()
