"""A capability as a command. A module of this folder adds only how the answer looks."""

import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

import click

from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import for_json, named, offered_on
from ..base.formatting import cell
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record
from . import options, terminal

Look = Callable[..., None]
"""Prints an answer for a person. It is given the answer, the History, and any click options of its own."""

from_target = click.option(
    "--from", "target", metavar="TARGET", help="Ask where `push` sent to, not the database."
)


def command(name: str, needs_text: bool = True, **settings: Any) -> Callable[[Look], click.Command]:
    capability = named(name)

    def derive(look: Look) -> click.Command:
        def run(db: Path, as_json: bool, target: str | None = None, **own: Any) -> None:
            if handed_down(db, as_json):
                return
            given = own.pop("given", {})
            with opened(db, target, needs_text) as history:
                history.is_for_reading = not as_json
                answer = capability.answer(history, given, "cli")
                if as_json:
                    terminal.print_json(for_json(answer))
                else:
                    look(answer, history, **own)
            terminal.warn(*answer.get("warnings", ()))
            if answer.get("_error"):
                raise HistoryError(answer["_error"])
            if answer.get("ok") is False:
                raise SystemExit(1)

        run.__dict__.update(look.__dict__)  # Where click keeps the look's own options.
        return declared(name, **settings)(from_target(run) if capability.on_targets else run)

    return derive


def handed_down(db: Path, as_json: bool) -> bool:
    """Whether a subcommand follows. If so, it gets the flags that stood before its name."""
    if name := (context := click.get_current_context()).invoked_subcommand:
        context.default_map = {name: {"db": db, "as_json": as_json}}
    return bool(name)


def add_commands(group: click.Group, **looks: Look) -> None:
    """Gives the group each capability whose name starts with its own."""
    for name in offered_on("cli"):
        if name.startswith(f"{group.name} "):
            group.add_command(command(name)(looks.get(named(name).short_name, plainly)))


def declared(name: str, **settings: Any) -> Callable[[Callable[..., None]], click.Command]:
    """For a command that does more than show the answer: the capability's name, help and flags."""
    capability = named(name)
    about = options.with_example(capability.about, capability.example or f"agent-history {name}")
    parameters = capability.parameters_on("cli") | dict(capability.filters or {})
    steps = options.together(flags(parameters), options.database_and_json)
    return lambda run: click.command(capability.short_name, help=about, **settings)(steps(run))


def flags(parameters: Mapping[str, Parameter]) -> Callable[[options.Command], options.Command]:
    """Gives the command a `given` argument, holding the values by these names."""
    return options.together(*(_flag(name, each) for name, each in parameters.items()))


def flag_names(name: str, parameter: Parameter) -> list[str]:
    """None for an argument: what is required, or is spelled without dashes."""
    if name.startswith("-"):
        return name.split()
    is_argument = parameter.required or (parameter.cli and parameter.cli.name)
    return [] if is_argument else [f"--{name.replace('_', '-')}"]


def _flag(name: str, parameter: Parameter) -> Callable[[Any], Any]:
    if parameter.kind == "paths":
        from .source_options import source_flags

        return partial(source_flags, into="given")

    def collect(context: click.Context, _: click.Parameter, value: Any) -> None:
        if name.endswith("..."):
            value = " ".join(value)
        elif parameter.kind == "pasted" and value == "-":
            value = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
        context.params.setdefault("given", {}).update({name: value} if value else {})

    kind = click.Choice(parameter.choices) if parameter.choices else options.TEXT
    shared: Record = {"type": kind, "expose_value": False, "callback": collect}
    if not flag_names(name, parameter):
        is_many = name.endswith("...")
        shown = "QUERY" if is_many else parameter.name.upper()
        shared |= {"metavar": shown if parameter.required else f"[{shown}]", "nargs": -1 if is_many else 1}
        return click.argument(name.rstrip("."), required=parameter.required, **shared)
    shapes: dict[str, Record] = {
        "flag": {"type": bool, "is_flag": True},
        "integer": {"metavar": "N"},
        "pairs": {"nargs": 2, "multiple": True, "metavar": "KEY VALUE"},
    }
    shared |= shapes.get(parameter.kind, {})
    about = parameter.described + " - reads standard input." * (parameter.kind == "pasted")
    return click.option(*flag_names(name, parameter), help=about, **shared)


@contextmanager
def opened(db: Path, target: str | None = None, needs_text: bool = True) -> Iterator[History]:
    if target is None:
        with History(db) as history:
            yield history
        return
    from ..base.extras import require

    require("warehouse")
    from ..warehouse.remote import reading_target

    with reading_target(target) as remote:
        yield History(db, db=cast(sqlite3.Connection, remote))
        if needs_text and remote.lacks_text():
            terminal.warn(
                "Some sources were pushed as facts, so their titles, messages, commands and paths are empty."
            )


def plainly(answer: Record, history: History) -> None:
    """The look of a capability that has none of its own."""
    for key, value in for_json(answer).items():
        if key == "results" and value:
            terminal.print_records(list(value[0]), value)
        elif key == "results":
            click.echo("Nothing matches.", err=True)
        elif key != "warnings":
            click.echo(terminal.one_line(f"{key}: {cell(key, value)}"))
