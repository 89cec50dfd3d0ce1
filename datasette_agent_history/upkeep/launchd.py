"""macOS LaunchAgents."""

import os
import plistlib
import re
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from agent_history_ingest.model.errors import HistoryError

from .jobs import Job, log_file
from .supervisor import ARGUMENTS, Part, Supervisor

_SCHEDULES: dict[Part, dict[str, object]] = {
    "watch": {"RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False}, "ThrottleInterval": 30},
    "digest": {"StartCalendarInterval": {"Weekday": 1, "Hour": 9, "Minute": 0}},
}
_STOP_SECONDS = 30


class Launchd(Supervisor):
    name = "launchd"
    program = ("launchctl",)

    def paths(self, part: Part) -> list[Path]:
        return [Path.home() / "Library/LaunchAgents" / f"{_label(part)}.plist"]

    def render(self, part: Part, job: Job) -> list[bytes]:
        agent = {
            "Label": _label(part),
            "ProgramArguments": job.command(*ARGUMENTS[part]),
            "EnvironmentVariables": job.environment,
            "WorkingDirectory": "/",
            "Umask": 0o077,
            "Nice": 5,
            "StandardOutPath": str(log_file(part)),
            "StandardErrorPath": str(log_file(part)),
        }
        return [plistlib.dumps(agent | _SCHEDULES[part])]

    def parse(self, content: bytes) -> Job:
        try:
            agent = plistlib.loads(content)
        except ExpatError as error:
            raise ValueError(error) from None
        return Job(Path(agent["ProgramArguments"][-1]), agent["EnvironmentVariables"])

    def enable(self, part: Part) -> None:
        self.stop(part)
        self.call("enable", _target(part))
        self.start(part)

    def disable(self, part: Part) -> None:
        self.stop(part)

    def start(self, part: Part) -> None:
        if self.state(part) == "stopped":
            self.call("bootstrap", _domain(), str(self.paths(part)[0]))
        elif part == "watch":
            self.call("kickstart", _target(part))

    def stop(self, part: Part) -> None:
        if self.state(part) == "stopped":
            return
        # bootout may return, even with an error, while the job is still ending.
        done = self.call("bootout", _target(part), check=False)
        deadline = time.monotonic() + _STOP_SECONDS
        while self.state(part) != "stopped":
            if time.monotonic() > deadline:
                raise HistoryError(f"launchd did not stop {_label(part)}. {done.stderr}".strip())
            time.sleep(0.2)

    def state(self, part: Part) -> str:
        done = self.call("print", _target(part), check=False)
        if done.returncode:
            return "stopped"
        if "state = running" in done.stdout:
            return "running"
        return "failed" if re.search(r"last exit code = [1-9]", done.stdout) else "waiting"


def _label(part: Part) -> str:
    return f"agent-history.{part}"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target(part: Part) -> str:
    return f"{_domain()}/{_label(part)}"
