"""`serve` and `demo`."""

import gc
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import click

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.machine import limit_spool
from agent_history_ingest.machine.config import Config, load_config
from agent_history_ingest.machine.database import DEMO_HOST, open_to_read
from agent_history_ingest.machine.host import Host
from agent_history_ingest.machine.locations import config_file
from agent_history_ingest.machine.scratch import scratch_folder
from agent_history_ingest.model.errors import BadInputError, DamagedDatabaseError, HistoryError, LockedError
from agent_history_ingest.store.connection import writing
from agent_history_ingest.syncing.plan import survey
from agent_history_ingest.syncing.run import Sync
from agent_history_ingest.syncing.sources import Source, choose_sources

from ..base.addresses import USUAL_PORT
from ..base.history import History
from ..base.records import Record
from ..upkeep.refresh import refresh
from . import options, terminal
from .source_options import Named, archive_flag, source_flags
from .sync import progress_bar, show_report

_USUAL_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1.5, 10
_server_options = options.together(
    click.option(
        "-p",
        "--port",
        type=click.IntRange(0, 65535),
        default=USUAL_PORT,
        help=f"Default: {USUAL_PORT}; 0 takes any.",
    ),
    click.option("-o", "--open", "open_browser", is_flag=True, help="Open the page in a browser."),
)


@options.command("serve", example="agent-history serve --open")
@source_flags
@click.option("--no-sync", is_flag=True, help="Serve the database as it is.")
@click.option("--no-watch", is_flag=True, help="Sync once, before serving.")
@click.option("--or-demo", is_flag=True, help="Serve the demo if there is no history.")
@archive_flag
@_server_options
@options.database
def serve_command(
    db: Path,
    sources: Named,
    no_sync: bool,
    no_watch: bool,
    or_demo: bool,
    archive: bool | None,
    port: int,
    open_browser: bool,
) -> None:
    """Browse the history on this machine, and keep it in sync meanwhile."""
    with _listener(port) as listener, ExitStack() as background:
        if or_demo and not _has_history(db, sources):
            click.echo("Found no history on this machine, so this is the demo: an invented one.")
            _serve_demo(listener, open_browser)
            return
        wait = None
        try:
            if no_watch and not no_sync:
                with History(db) as history:
                    with progress_bar() as progress:
                        refreshed = refresh(history, sources, archive=archive, progress=progress)
                    show_report(refreshed, history)
            elif not no_sync:
                wait = background.enter_context(_watching(db, sources, archive))
        except LockedError as error:
            terminal.warn(str(error))
        open_to_read(db).close()
        _serve(db, listener, open_browser, wait)


@contextmanager
def _watching(db: Path, sources: Named, archive: bool | None) -> Iterator[Callable[[], None]]:
    """Runs `watch` beside this process. Yields a function that waits until there is something to show."""
    started = time.monotonic()
    with suppress(LockedError, DamagedDatabaseError), writing(db, "serve", wait=0):
        pass  # The pages are set up for the databases that exist when the server starts.
    flags = [f"--{runtime}={path}" for runtime, paths in sources.items() for path in paths]
    flags += [] if archive is None else ["--archive" if archive else "--no-archive"]
    command = [sys.executable, "-P", "-m", "datasette_agent_history", "watch", "--with-parent", f"--db={db}"]
    before = _progress(db)

    def wait() -> None:
        while watcher.poll() is None and (elapsed := time.monotonic() - started) < _LONGEST_WAIT_SECONDS:
            now = _progress(db)
            if now and (not before or now[0] != before[0] or (now[1] and elapsed > _USUAL_WAIT_SECONDS)):
                return
            time.sleep(0.05)

    with subprocess.Popen([*command, *flags], stdin=subprocess.PIPE) as watcher:
        if before is None:
            wait()
        yield wait


def _progress(db: Path) -> tuple[int | None, int] | None:
    """The last finished sync, and whether there is a session. None while the file cannot be read."""
    try:
        with closing(open_to_read(db)) as connection:
            sql = "select (select max(run_id) from ingest_runs), exists (select 1 from sessions)"
            return tuple(connection.execute(sql).fetchone())
    except (HistoryError, sqlite3.DatabaseError):
        return None


@options.command("demo", example="agent-history demo --open")
@click.option("--out", type=options.PATH, help="Write the demo into this new folder, and do not serve it.")
@click.option("--db", hidden=True, expose_value=False)
@_server_options
def demo_command(out: Path | None, port: int, open_browser: bool) -> None:
    """Browse an invented history. Yours is neither read nor changed."""
    if out is None:
        with _listener(port) as listener:
            _serve_demo(listener, open_browser)
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInputError(f"{out} is in use. Give --out a new or empty folder.")
    else:
        click.echo(f"Wrote {terminal.safe(str(_write_demo(out)))}.")


def _has_history(db: Path, named: Named) -> bool:
    if Archive(db).source_ids() or (db.exists() and (_progress(db) or (0, 1))[1]):
        return True
    surveys = (survey(source, "") for source in choose_sources(named, load_config(), db))
    return any(found.units or found.unlisted for found in surveys)


def _write_demo(folder: Path) -> Path:
    from agent_history_ingest.demo import write_demo_history
    from agent_history_ingest.demo.status_line import write_samples

    from ..commits.of_demo import link_demo

    db, host = folder / "history.db", Host(DEMO_HOST, "demo-laptop", "dev")
    with writing(db, "demo") as connection:
        sources = [Source(runtime, root) for runtime, root in write_demo_history(folder).sources.items()]
        Sync(db, host, Config()).of(connection, [survey(source, source.id_on(host)) for source in sources])
        write_samples(connection, spool := limit_spool.of_database(db))
        samples = Source("claude", spool)
        Sync(db, host, Config()).of(connection, [survey(samples, samples.id_on(host))])
        link_demo(connection)
    return db


def _serve_demo(listener: socket.socket, open_browser: bool) -> None:
    from agent_history_ingest.demo.status_line import PLANS

    with scratch_folder() as folder:
        config = folder / "config.yaml"
        config.write_text(PLANS)
        os.environ["AGENT_HISTORY_CONFIG"] = str(config)
        _serve(_write_demo(folder), listener, open_browser)


def serve_review(copy: Path, report: Record) -> None:
    from ..sharing.reviewing import review

    click.echo("Looking for what is left…")
    found = review(copy, report, config_file())
    with _listener(0) as listener:
        _serve(copy, listener, open_browser=sys.stdout.isatty(), review=found)


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise HistoryError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from None


def _serve(
    db: Path,
    listener: socket.socket,
    open_browser: bool,
    wait: Callable[[], None] | None = None,
    review: Record | None = None,
) -> None:
    gc.disable()  # Starting makes many objects and no garbage.
    import asyncio

    import uvicorn
    from datasette.app import Datasette

    datasette = Datasette(immutables=[str(db)]) if review else Datasette([str(db)])
    datasette.agent_history_review = review
    gc.freeze()
    gc.enable()
    if wait:
        wait()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/-/history{datasette.urls.database(db.stem)}/"
    url += "review" * bool(review)
    click.echo(f"Serving at {terminal.bold(url)} (Ctrl-C stops it)")
    if open_browser:
        click.launch(url)
    config = uvicorn.Config(datasette.app(), log_level="warning", lifespan="on", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    # An open page's stream of events would be cut off otherwise, with a traceback.
    datasette.is_stopping = lambda: server.should_exit
    # Uvicorn raises the signal again once it has stopped. Surviving it lets the callers tidy up.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, server.handle_exit)

    async def serve() -> None:
        await server.serve([listener])
        # datasette-mcp reports its shutdown just before it is done, and logs a traceback if cut off.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=0.2)

    asyncio.run(serve())
