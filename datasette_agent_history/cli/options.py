"""Options that mean the same in every command that takes them."""

import os
from collections.abc import Callable
from functools import partial
from inspect import cleandoc
from pathlib import Path
from typing import Any, TypeVar

import click

from agent_history_ingest.machine.config import load_config

Command = TypeVar("Command", bound=Callable[..., Any])


class _Text(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Text that is UTF-8 whatever the locale made of it."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return str(value).encode().decode()
        except UnicodeEncodeError:
            return os.fsencode(value).decode("utf-8", "replace")


TEXT = _Text()
PATH = click.Path(path_type=Path, readable=False)
text = partial(click.option, type=TEXT)
texts = partial(text, multiple=True)


def with_example(about: str, example: str) -> str:
    """Every command's help ends in one."""
    return f"{cleandoc(about)}\n\n\b\nExample:\n  {example}"


class _Command(click.Command):
    def __init__(self, name: str, help: str, example: str, **settings: Any) -> None:
        super().__init__(name, help=with_example(help, example), **settings)


class _Group(_Command, click.Group):
    command_class = _Command


command = partial(click.command, cls=_Command)
group = partial(click.group, cls=_Group)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _use_config(ctx: click.Context, param: click.Parameter, path: Path | None) -> None:
    # In the environment, it also reaches the plugin and the processes that we start.
    if path:
        before = os.environ.get("AGENT_HISTORY_CONFIG")
        os.environ["AGENT_HISTORY_CONFIG"] = str(path.absolute())
        restore = {} if before is None else {"AGENT_HISTORY_CONFIG": before}
        ctx.call_on_close(lambda: (os.environ.pop("AGENT_HISTORY_CONFIG"), os.environ.update(restore)))


database = together(
    click.option(
        "--db",
        type=PATH,
        callback=lambda ctx, param, named: load_config().database(named),
        help="The history database. Default: $AGENT_HISTORY_DB, the config file's, or history.db in your data folder.",
    ),
    click.option(
        "--config",
        type=PATH,
        is_eager=True,
        expose_value=False,
        callback=_use_config,
        help="The config file. Default: $AGENT_HISTORY_CONFIG, or config.yaml in your config folder.",
    ),
)
claude_home = click.option(
    "--claude",
    "home",
    type=PATH,
    help="The folder that holds settings.json. Default: $CLAUDE_CONFIG_DIR, or ~/.claude.",
)
thread_id = click.argument("prefix", metavar="ID", type=TEXT)
json_output = click.option("--json", "as_json", is_flag=True, is_eager=True, help="Print one JSON document.")
database_and_json = together(database, json_output)
