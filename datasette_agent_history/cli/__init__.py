"""The `agent-history` command. Each module is imported only when one of its commands runs."""

import gc
import io
import json
import sqlite3
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import click

from agent_history_ingest import __version__
from agent_history_ingest.machine.sqlite_support import require_sqlite
from agent_history_ingest.model.errors import HistoryError

from .terminal import safe

# Command, or `command:module` where the two differ. A capability that is not named here is listed under Read.
_SECTIONS = {
    "Collect": "sync watch service hook statusline sources:status status link embed prices restore forget",
    "Read": "serve demo:serve search recent:search show lineage:show export brief resume:show "
    "blame commit report limits ask check advice digest sql:ask mcp",
    "Note": "tag:tags tags errors playbook profile",
    "Share": "publish merge push",
}
_ENTRIES = [entry for section in _SECTIONS.values() for entry in section.split()]
_MODULES = {entry.partition(":")[0]: entry.rpartition(":")[2] for entry in _ENTRIES}
_WITHOUT_SQLITE = {"-h", "--help", "uninstall", "--uninstall"}


def _unlisted() -> list[str]:
    from ..base.capabilities import offered_on

    return [name for name in offered_on("cli") if name.partition(" ")[0] not in _MODULES]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_MODULES, *_unlisted()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES and cmd_name not in _unlisted():
            return None
        module = f"{__name__}.{_MODULES.get(cmd_name, cmd_name)}"
        if find_spec(module) and (own := getattr(import_module(module), f"{cmd_name}_command", None)):
            return cast(click.Command, own)
        from .derived import command, plainly

        return command(cmd_name)(plainly)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (ctx.resilient_parsing or _WITHOUT_SQLITE.intersection(args) or args[:2] == ["hook", "run"]):
            require_sqlite()
        if not self.get_command(ctx, args[0]) and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], self.list_commands(ctx), 2):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {' or '.join(close)}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # `make docs` writes them, so that listing the commands imports none.
        known = json.loads(Path(__file__).with_name("summaries.json").read_bytes())
        for title, section in _SECTIONS.items():
            names = [entry.partition(":")[0] for entry in section.split()] + _unlisted() * (title == "Read")
            with formatter.section(title):
                formatter.write_dl([(name, known.get(name) or self.summary(ctx, name)) for name in names])

    def summary(self, ctx: click.Context, name: str) -> str:
        return cast(click.Command, self.get_command(ctx, name)).get_short_help_str(120)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except HistoryError as error:
            message, exit_code = str(error), error.exit_code
        except sqlite3.DatabaseError as error:
            message, exit_code = f"The database cannot be read: {error}.", 1
        click.echo(f"Error: {safe(message)}", err=True)
        raise click.exceptions.Exit(exit_code)


@click.group("agent-history", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Your coding-agent history in one SQLite file: searchable, exactly billed and safe to share.

    \b
    Example:
      agent-history sync && agent-history serve
    """


def main() -> None:
    # Most commands are over in a moment, of which collecting garbage, above all at exit, would be a tenth.
    gc.set_threshold(50_000)
    try:
        cli(prog_name="agent-history")
    finally:
        gc.freeze()
