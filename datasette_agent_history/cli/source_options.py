"""One flag for each registered reader."""

from pathlib import Path

import click

from agent_history_ingest.readers import all_readers

from .options import PATH, Command, together

Named = dict[str, list[Path]]
archive_flag = click.option(
    "--archive/--no-archive", default=None, help="Keep the raw bytes beside the database. Default: yes."
)


def source_flags(command: Command, into: str | None = None) -> Command:
    """Gives the command a `sources` argument: the paths named, by runtime. `into` names a mapping to put it in."""

    def collect(ctx: click.Context, param: click.Parameter, paths: tuple[Path, ...]) -> None:
        named = (ctx.params.setdefault(into, {}) if into else ctx.params).setdefault("sources", {})
        if paths:
            named[param.opts[0].removeprefix("--")] = list(paths)

    flags = [
        click.option(
            f"--{runtime}",
            type=PATH,
            multiple=True,
            expose_value=False,
            callback=collect,
            help=f"{reader.label}: {reader.takes}. May be repeated.",
        )
        for runtime, reader in all_readers().items()
    ]
    return together(*flags)(command)
