"""`service`."""

from pathlib import Path

import click
from click.core import ParameterSource

from agent_history_ingest.machine.config import load_config

from ..upkeep.service import Service
from . import options, terminal


@options.group("service", example="agent-history service install")
def service_command() -> None:
    """Keep `watch` running in the background, from each login.

    There is one service for each user: a systemd user unit, or a LaunchAgent.
    """


@service_command.command("install", example="agent-history service install --weekly-digest")
@click.option("--weekly-digest", is_flag=True, help="Also run `digest --send` each Monday at 09:00.")
@options.database_and_json
def install_command(db: Path, weekly_digest: bool, as_json: bool) -> None:
    """Install the service, or replace it, and start it.

    It keeps the database, the config file and the agents' variables that are in force now. If the config
    file pushes to MotherDuck or a bucket, motherduck_token or the AWS_ variables go into a private file.
    """
    if weekly_digest:
        from ..upkeep.digest import require_notify

        require_notify(load_config())
    service = Service()
    service.install(db, weekly_digest)
    _show(service, as_json)


@service_command.command("status", example="agent-history service status --json")
@options.database_and_json
def status_command(db: Path, as_json: bool) -> None:
    """Show whether the service runs, and where its files are."""
    _show(_service(db), as_json)


@service_command.command("start", example="agent-history service start")
@options.database
def start_command(db: Path) -> None:
    """Start the installed service."""
    _service(db).start()
    click.echo("Started the service.")


@service_command.command("stop", example="agent-history service stop")
@options.database
def stop_command(db: Path) -> None:
    """Stop the service until it is started, or the next login."""
    _service(db).stop()
    click.echo("Stopped the service.")


@service_command.command("uninstall", example="agent-history service uninstall")
@options.database
def uninstall_command(db: Path) -> None:
    """Stop and remove the service. The history and the logs stay."""
    click.echo("Removed the service." if _service(db).uninstall() else "The service is not installed.")


@service_command.command("reindex", example="agent-history service reindex")
@options.database_and_json
def reindex_command(db: Path, as_json: bool) -> None:
    """Pause the service, run `sync --full` on its sources, and resume it."""
    if code := _service(db).reindex(*(["--json"] if as_json else [])):
        raise SystemExit(max(code, 1))


def _service(db: Path) -> Service:
    is_named = click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE
    return Service(db if is_named else None)


def _show(service: Service, as_json: bool) -> None:
    found = service.status()
    if as_json:
        terminal.print_json(found)
    elif not found["installed"]:
        click.echo("The service is not installed. Run `agent-history service install`.")
    else:
        lines = [
            f"Service: {found['watch']} ({found['supervisor']})",
            f"Weekly digest: {found['digest'] or 'not installed'}",
            f"Database: {found['database']}",
            *(f"File: {path}" for path in found["files"]),
            *(f"Log: {path}" for path in found["logs"]),
        ]
        click.echo(terminal.safe("\n".join(lines)))
