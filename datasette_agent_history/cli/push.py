"""`push`, and the pushes with which a sync ends."""

import threading
import time
from dataclasses import replace
from pathlib import Path

import click

from agent_history_ingest.machine.config import LEVELS, Config, Push, load_config
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.formatting import counted
from ..base.records import Record
from . import options, terminal

_SECONDS_BETWEEN_PUSHES = 300


@click.command("push")
@click.argument("target", required=False)
@click.option(
    "--level", type=click.Choice(LEVELS), help="How much text, redacted. Default: facts, which is none."
)
@click.option("--tag", "tags", multiple=True, type=options.TEXT, help="Send this tag too. May be repeated.")
@click.option("--archive", is_flag=True, help="Also send the raw pieces, which are not redacted.")
@options.database
@options.json_output
def push_command(
    target: str | None, level: str | None, tags: tuple[str, ...], archive: bool, db: Path, as_json: bool
) -> None:
    """Send what has changed to NAME.duckdb, md:NAME, a folder or s3://BUCKET/PREFIX.

    With no TARGET, to each of the config file's.

    \b
    Example:
      agent-history push team.duckdb && agent-history ask cost_by_project --from team.duckdb
    """
    config = load_config()
    if not (wanted := [Push(target)] if target else config.push):
        raise BadInputError("Name a TARGET, or list some under `push` in the config file.")
    wanted = [
        replace(each, level=level or each.level, tags=tags or each.tags, archive=archive or each.archive)
        for each in wanted
    ]
    results = push_all(db, replace(config, push=wanted), raising=bool(target))
    if as_json:
        terminal.print_json({"results": results, "warnings": _warnings(results)})
    print_pushes(results, quiet=as_json)
    if any(result["error"] for result in results):
        raise SystemExit(1)


def push_all(db: Path, config: Config, raising: bool = False) -> list[Record]:
    """A target that is down is caught up next time, and does not stop the others."""
    results = []
    for wanted in config.push:
        from ..warehouse import credentials
        from ..warehouse.pushing import ARCHIVE_WARNING, push

        if wanted.archive:
            terminal.warn(ARCHIVE_WARNING)
        try:
            if credentials.is_needed(wanted.target):
                credentials.load()
            results.append(push(db, wanted, config.redact) | {"error": None})
        except HistoryError as error:
            if raising:
                raise
            results.append(
                {"target": wanted.target.partition("?")[0].rpartition("@")[2], "error": str(error)}
            )
    return results


class Pusher:
    """Pushes for `watch`: after a change or a failure, at most every few minutes, and without holding up syncs."""

    def __init__(self, db: Path, config: Config) -> None:
        self._db, self.config = db, config
        self._thread: threading.Thread | None = None
        self._not_before = 0.0
        self.is_behind = False

    def tick(self) -> None:
        if not (self.config.push and self.is_behind) or time.monotonic() < self._not_before:
            return
        if self._thread is None or not self._thread.is_alive():
            self.is_behind, self._not_before = False, time.monotonic() + _SECONDS_BETWEEN_PUSHES
            self._thread = threading.Thread(target=self._push, name="push", daemon=True)
            self._thread.start()

    def _push(self) -> None:
        results = push_all(self._db, self.config)
        print_pushes(results)
        if any(result["error"] for result in results):
            self.is_behind = True


def _warnings(results: list[Record]) -> list[str]:
    return [warning for result in results for warning in result.get("warnings", ())]


def print_pushes(results: list[Record], quiet: bool = False) -> None:
    for warning in _warnings(results):
        terminal.warn(warning)
    for result in results:
        if result["error"]:
            terminal.warn(
                f"Could not push to {result['target']}; the next push catches up. {result['error']}"
            )
        elif not quiet:
            changed = result["partitions_written"] + result["partitions_removed"]
            done = (
                f"{changed:,} of {counted(result['partitions'], 'partition')} changed"
                if changed
                else "nothing new"
            )
            click.echo(
                terminal.safe(
                    f"Pushed {result['level']} of {counted(result['sources'], 'source')} to {result['target']}: {done}."
                )
            )
