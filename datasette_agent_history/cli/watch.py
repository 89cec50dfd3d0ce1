"""`watch`."""

import os
import signal
import sqlite3
import sys
import threading
from pathlib import Path

import click

from agent_history_ingest.machine.config import Config, FollowedConfig
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.syncing import SyncReport
from agent_history_ingest.syncing.plan import Choices
from agent_history_ingest.syncing.run import Sync
from agent_history_ingest.syncing.sources import Source, choose_sources
from agent_history_ingest.syncing.watching import Watch

from ..base.formatting import counted, local_time
from ..base.history import History
from ..upkeep.notifying import notify
from ..upkeep.refresh import follow_up
from ..upkeep.standing import Detector, Pusher
from . import options, terminal
from .push import print_pushes
from .source_options import Named, archive_flag, source_flags
from .sync import show_report


@options.command("watch", example="agent-history watch")
@source_flags
@archive_flag
@click.option("--poll", is_flag=True, help="Look every few seconds, where file events do not arrive.")
@click.option("--with-parent", is_flag=True, hidden=True)
@options.database
def watch_command(db: Path, sources: Named, archive: bool | None, poll: bool, with_parent: bool) -> None:
    """Sync whenever your agents write, and report what looks stuck."""
    config, host = FollowedConfig(), this_host()
    stop = _stop_on_signals()
    if with_parent:
        if hasattr(os, "nice"):
            os.nice(5)
        threading.Thread(target=_end_with_parent, daemon=True).start()
    reporter = _Reporter(db, config.last_sound, archive)

    def renewed() -> Sync:
        reporter.adopt(now := config.now())
        return Sync(db, host, now, Choices(archive=now.archive if archive is None else archive))

    def chosen() -> list[Source]:
        return choose_sources(sources, config.last_sound, db)

    Watch(renewed(), chosen, reporter.synced, reporter.warn, reporter.tick, poll, renewed).until(stop)


def _stop_on_signals() -> threading.Event:
    """Everything is written in transactions, so stopping anywhere is safe."""
    stop = threading.Event()

    def end(*_: object) -> None:
        stop.set()  # SQLite swallows an exit that falls within one of our SQL functions.
        sys.exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, end)
    return stop


def _end_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


class _Reporter:
    def __init__(self, db: Path, config: Config, archive: bool | None = None) -> None:
        self._db, self._config, self._archive = db, config, archive
        self._is_first = True
        self._warned: set[str] = set()
        self._pusher, self._detector = Pusher(self._opened, print_pushes), Detector()

    def _opened(self) -> History:
        return History(self._db, self._config)

    def adopt(self, config: Config) -> None:
        if config == self._config:
            return
        click.echo("The config file has changed, and its new settings are in use.")
        self._warned.clear()
        if self._config.database() == self._db != config.database():
            self.warn(f"Still writing to {self._db}. Start again to use {config.database()}.")
        self._config = config
        self._pusher.is_behind = True

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            terminal.warn(message)

    def synced(self, report: SyncReport) -> None:
        if self._is_first or report.changed_threads:
            self._pusher.is_behind = True
        with self._opened() as history:
            refreshed = follow_up(history, report, archive=self._archive)
            if self._is_first:
                self._is_first = False
                show_report(refreshed, history)
                click.echo("Watching for changes.")
                self._warned.update(report.warnings, refreshed.failures)
            elif report.changed_threads:
                moment = local_time(times.now(), pattern="%H:%M:%S")
                click.echo(terminal.dim(f"{moment} {counted(len(report.changed_threads), 'thread')} updated"))
        for message in (*report.warnings, *refreshed.failures):
            self.warn(message)

    def tick(self) -> None:
        self._pusher.tick()
        try:
            with self._opened() as history:
                findings = self._detector.new_findings(history)
        except (HistoryError, sqlite3.DatabaseError) as error:
            self.warn(f"The detectors could not run: {error}")
            return
        for finding in findings:
            name = click.style(finding["detector"].replace("_", " ").capitalize(), fg="yellow")
            click.echo(f"{name}: " + terminal.one_line("{title} ({thread_id}). {detail}".format_map(finding)))
            try:
                notify(self._config, {"kind": "finding", **finding})
            except HistoryError as error:
                self.warn(str(error))
