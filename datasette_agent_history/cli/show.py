"""`show`, `lineage` and `resume`."""

import sys
from collections.abc import Iterator

import click

from ..base.formatting import duration, local_time, money, shortfall
from ..base.history import History
from ..base.identifiers import shortest
from ..base.records import Record
from ..sessions.turns import call_summary, event_summary, in_time_order
from ..sessions.wording import RELATIONS, facts_of, speaker, usage_of
from . import terminal
from .derived import command

_COLOURS = {"prompt": "blue", "brief": "magenta", "message": "green", "tool_call": "cyan"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_OUTPUT_LINES_OF_A_FAILURE = 12


@command("show")
def show_command(shown: Record, history: History) -> None:
    if "turns" not in shown:
        click.echo("\n".join(_glimpse(shown)))
    elif sys.stdout.isatty():
        click.echo_via_pager(f"{line}\n" for line in _turns(shown))
    else:
        click.echo("\n".join(_turns(shown)))
    if shown["record"].get("query_matched") is False:
        terminal.warn("Nothing in this session matches the query, so this is its opening and its end.")


def _heading(thread: Record) -> Iterator[str]:
    title = terminal.fit_line(terminal.one_line(thread["title"] or "Untitled"), len(thread["id"]) + 2)
    yield f"{terminal.identifier(thread['id'])}  {terminal.bold(title)}"
    facts = [local_time(thread["started_at"]), *facts_of(thread)]
    if thread["session"] and thread["session"]["thread_count"] > 1 and thread["session"]["usd"] is not None:
        facts.append(f"{money(thread['session']['usd'])} for all {thread['session']['thread_count']} threads")
    facts += [f"{key}={value}".rstrip("=") for key, value in thread["tags"].items()]
    yield terminal.dim(terminal.wrapped(terminal.one_line(" · ".join(facts))))


def _said(kind: str, speaker: str, text: str, note: str = "") -> Iterator[str]:
    yield f"\n{click.style(terminal.one_line(speaker), fg=_COLOURS.get(kind), bold=True)} {terminal.dim(note)}".rstrip()
    yield terminal.wrapped(terminal.safe(text), "  ")


def _glimpse(shown: Record) -> Iterator[str]:
    yield from _heading(shown["record"])
    for message in shown["messages"]:
        note = local_time(message["ts"]) + " (match)" * message["matched"]
        yield from _said(message["kind"], message["tool"] or speaker(message), message["text"], note)
    if "page" in shown:
        yield terminal.dim(f"\nPage {shown['page']} of {shown['pages']}.")
    elif shown["truncated"]:
        yield terminal.dim("\nThere is more: use --query to look elsewhere, or --turns for everything.")


def _turns(shown: Record) -> Iterator[str]:
    yield from _heading(shown["record"])
    for turn in shown["turns"]:
        if turn["turn_id"]:
            facts = [
                local_time(turn["started_at"]),
                turn["status"],
                duration(turn["duration_ms"]),
                *usage_of(turn),
            ]
            title = terminal.bold(f"── Turn {turn['seq']}{' (undone)' * turn['undone']}")
            yield f"\n{title}  {terminal.dim(terminal.one_line(' · '.join(facts)))}"
        for entry in in_time_order(turn):
            if "item_id" not in entry:
                yield click.style(f"  ! {terminal.one_line(event_summary(entry))}", fg="yellow")
            elif entry["kind"] == "tool_call":
                yield from _call(entry)
            elif entry["kind"] != "context":
                yield from _said(entry["kind"], speaker(entry), entry["text"] or "")


def _call(call: Record) -> Iterator[str]:
    failed = call["status"] not in ("ok", "running", None)
    outcome = " ".join(
        [
            call["status"] or "no result kept",
            *[f"exit {call['exit_code']}"] * bool(call["exit_code"]),
            duration(call["duration_ms"]),
        ]
    )
    summary = terminal.fit(terminal.one_line(call_summary(call)), 160)
    spawned = terminal.one_line(f" → {call['spawned_thread_id']}") if call["spawned_thread_id"] else ""
    tool = click.style(terminal.one_line(call["tool"] or ""), fg="cyan")
    outcome = click.style(outcome, fg="red") if failed else terminal.dim(outcome)
    yield f"  {tool} {summary}  {outcome} {spawned}".rstrip()
    for line in terminal.safe(call["diff"] or "").splitlines():
        yield "    " + click.style(line, fg=_DIFF_COLOURS.get(line[:1]))
    if failed:
        for line in terminal.safe((call["output"] or "")[-2000:]).splitlines()[-_OUTPUT_LINES_OF_A_FAILURE:]:
            yield "    " + terminal.dim(line)


@command("lineage")
def lineage_command(tree: Record, history: History) -> None:
    short = {each["thread_id"]: shortest(history.db, each["thread_id"]) for each in tree["threads"]}
    last_children = set({thread["under"]: thread["thread_id"] for thread in tree["threads"]}.values())
    stems: list[str] = []
    for thread in tree["threads"]:
        is_last, depth = thread["thread_id"] in last_children, thread["depth"]
        branch = "".join(stems[1:depth]) + ("└─ " if is_last else "├─ ") if depth else ""
        stems[depth:] = ["   " if is_last else "│  "]
        doubt = (
            "parent never seen" if thread["parent_missing"] else "ambiguous" if thread["ambiguous"] else None
        )
        facts = " · ".join(
            filter(None, [RELATIONS.get(thread["relation"]), doubt, local_time(thread["started_at"])])
        )
        title = terminal.fit(terminal.one_line(thread["title"] or "Untitled"), 60)
        title = terminal.fit_line(title, len(branch + short[thread["thread_id"]] + facts) + 14)
        title = terminal.bold(title) if thread["thread_id"] == tree["thread_id"] else title
        named = terminal.identifier(short[thread["thread_id"]])
        click.echo(f"{money(thread['usd']):>8}  {branch}{named}  {title}  {terminal.dim(facts)}")
    click.echo(terminal.bold(f"{money(tree['threads'][0]['total_usd']):>8}  in all, at list prices"))
    summed = ("usd", "missing_usd", "output_tokens", "missing_output_tokens")
    if low := shortfall({name: sum(each[name] or 0 for each in tree["threads"]) for name in summed}):
        click.echo(terminal.dim(f"{'':>8}  {low}"))


@command("resume")
def resume_command(found: Record, history: History) -> None:
    click.echo(terminal.safe(found["command"]))
