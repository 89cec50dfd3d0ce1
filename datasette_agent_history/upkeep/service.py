"""The background service: `watch`, and optionally a weekly `digest --send`. There is one for each user."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_history_ingest.machine import locations
from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.records import Record
from ..warehouse import credentials
from .jobs import OWN_VARIABLES, Job, job_in_force, log_file, place_variables
from .launchd import Launchd
from .supervisor import PARTS, Part, Supervisor
from .systemd import Systemd

_SUPERVISORS: dict[str, type[Supervisor]] = {"linux": Systemd, "darwin": Launchd}
_UNWRITABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")


def this_supervisor() -> Supervisor:
    if sys.platform not in _SUPERVISORS:
        raise HistoryError(
            "The service needs systemd or launchd. On Windows, have Task Scheduler run `agent-history watch`: "
            "docs/staying-current.md has the command."
        )
    return _SUPERVISORS[sys.platform]()


class Service:
    def __init__(self, expected_database: Path | None = None) -> None:
        """With a database, refuse to act on a service that keeps another."""
        self._supervisor = this_supervisor()
        if expected_database and self._parts():
            kept = self._job().database
            if kept.resolve() != expected_database.resolve():
                raise BadInputError(f"The service keeps {kept}, not {expected_database}. Leave out --db.")

    def install(self, database: Path, weekly_digest: bool = False) -> None:
        job, supervisor = job_in_force(database), self._supervisor
        secrets = credentials.in_force() and credentials.needed_by(each.target for each in load_config().push)
        if secrets:
            job.environment[credentials.FILE_VARIABLE] = str(credentials.service_file())
        for text in (*job.command(), *job.environment.values(), str(log_file("watch"))):
            if _UNWRITABLE.search(text):
                raise BadInputError(
                    f"A service cannot use {text!r}: it has a control character or is not UTF-8."
                )
        # Nothing is written where the supervisor does not answer.
        supervisor.state("watch")
        wanted = PARTS if weekly_digest else PARTS[:1]
        self._remove_credentials()
        self._remove([part for part in self._parts() if part not in wanted])
        with _changing_files():
            if secrets:
                locations.write_private_file(credentials.service_file(), json.dumps(secrets).encode())
            for part in wanted:
                locations.make_private_file(log_file(part))
                log_file(part).chmod(0o600)
                for path, content in zip(supervisor.paths(part), supervisor.render(part, job), strict=True):
                    locations.write_private_file(path, content)
        supervisor.reload()
        for part in wanted:
            supervisor.enable(part)

    def uninstall(self) -> bool:
        """Whether there was anything to remove. The history and the logs stay."""
        self._remove_credentials()
        if parts := self._parts():
            self._remove(parts)
            self._supervisor.reload()
        return bool(parts)

    def start(self) -> None:
        for part in self._required_parts():
            self._supervisor.start(part)

    def stop(self) -> None:
        for part in self._required_parts():
            self._supervisor.stop(part)

    def status(self) -> Record:
        parts = self._parts()
        states = {part: self._supervisor.state(part) for part in parts}
        return {
            "supervisor": self._supervisor.name,
            "installed": "watch" in parts,
            "running": states.get("watch") == "running",
            "database": str(self._job().database) if parts else None,
            "watch": states.get("watch"),
            "digest": states.get("digest"),
            "files": [str(path) for part in parts for path in self._supervisor.paths(part)]
            + [str(path) for path in self._credentials()],
            "logs": [str(log_file(part)) for part in parts],
        }

    def reindex(self, *options: str) -> int:
        """Run a full sync of the service's database and sources while it is paused. Returns the exit status."""
        self._required_parts()
        job = self._job()
        ours = (*OWN_VARIABLES, *place_variables())
        inherited = {name: value for name, value in os.environ.items() if name not in ours}
        was_stopped = self._supervisor.state("watch") == "stopped"
        try:
            self._supervisor.stop("watch")
            command = job.command("sync", "--full", *options)
            return subprocess.run(command, env=inherited | job.environment, cwd="/").returncode
        finally:
            if not was_stopped:
                self._supervisor.start("watch")

    def _parts(self) -> list[Part]:
        return [part for part in PARTS if any(path.exists() for path in self._supervisor.paths(part))]

    def _required_parts(self) -> list[Part]:
        if "watch" not in (parts := self._parts()):
            raise HistoryError("The service is not installed. Run `agent-history service install`.")
        return parts

    def _job(self) -> Job:
        path = self._supervisor.paths(self._parts()[0])[0]
        try:
            return self._supervisor.parse(path.read_bytes())
        except (OSError, ValueError, LookupError, TypeError):
            raise HistoryError(f"Cannot read {path}. Run `agent-history service install` again.") from None

    def _credentials(self) -> list[Path]:
        paths = {credentials.service_file()}
        # It may have been installed with another XDG_DATA_HOME.
        with suppress(HistoryError, LookupError):
            paths.add(Path(self._job().environment[credentials.FILE_VARIABLE]))
        return sorted(path for path in paths if path.exists())

    def _remove_credentials(self) -> None:
        with _changing_files():
            for path in self._credentials():
                path.unlink()

    def _remove(self, parts: list[Part]) -> None:
        for part in parts:
            self._supervisor.disable(part)
            with _changing_files():
                for path in self._supervisor.paths(part):
                    path.unlink(missing_ok=True)


@contextmanager
def _changing_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HistoryError(f"Cannot change {error.filename or 'the service'}: {error.strerror}.") from None
