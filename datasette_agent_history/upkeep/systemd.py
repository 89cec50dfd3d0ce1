"""systemd user units."""

import json
from pathlib import Path

from agent_history_ingest.machine.locations import from_environment

from .jobs import Job, log_file
from .supervisor import ARGUMENTS, Part, Supervisor, failure

# The first unit is the one that runs, and the last the one that is enabled.
_UNITS = {
    "watch": ["agent-history.service"],
    "digest": ["agent-history-digest.service", "agent-history-digest.timer"],
}
_STATES = {"active": "running", "activating": "waiting", "inactive": "stopped", "deactivating": "stopped"}
_RECORD = "# Written by `agent-history service install` for "
_SERVICE = """\
{record}
[Unit]
Description=agent-history {part}

[Service]
ExecStart={command}
{environment}WorkingDirectory=/
UMask=0077
Nice=5
StandardOutput=append:{log}
StandardError=inherit
"""
_ENDINGS = {
    "watch": "Restart=on-failure\nRestartSec=30\n\n[Install]\nWantedBy=default.target\n",
    "digest": "Type=oneshot\n",
}
_TIMER = b"""\
[Unit]
Description=agent-history weekly digest

[Timer]
OnCalendar=Mon *-*-* 09:00
Persistent=true

[Install]
WantedBy=timers.target
"""


class Systemd(Supervisor):
    name = "systemd"
    program = ("systemctl", "--user")

    def paths(self, part: Part) -> list[Path]:
        folder = from_environment("XDG_CONFIG_HOME", Path.home() / ".config").absolute() / "systemd/user"
        return [folder / unit for unit in _UNITS[part]]

    def render(self, part: Part, job: Job) -> list[bytes]:
        command = job.command(*ARGUMENTS[part])
        if set(command[0]) & set("\"'\\$"):
            # systemd refuses quotes and backslashes in a program's path, and reads $ there in two ways.
            command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
        pairs = [_quoted(f"{name}={value}") for name, value in job.environment.items()]
        service = _SERVICE.format(
            record=_RECORD + json.dumps([str(job.database), job.environment]),
            part=part,
            # $ is special in a command, but not in Environment=.
            command=" ".join(_quoted(word).replace("$", "$$") for word in command),
            environment="".join(f"Environment={pair}\n" for pair in pairs),
            log=str(log_file(part)).replace("%", "%%"),
        )
        return [(service + _ENDINGS[part]).encode(), *([_TIMER] if part == "digest" else [])]

    def parse(self, content: bytes) -> Job:
        database, environment = json.loads(content.decode().partition(_RECORD)[2].partition("\n")[0])
        return Job(Path(database), environment)

    def reload(self) -> None:
        self.call("daemon-reload")

    def enable(self, part: Part) -> None:
        self.call("enable", _UNITS[part][-1])
        self.call("restart", _UNITS[part][-1])

    def disable(self, part: Part) -> None:
        self.call("disable", "--now", _UNITS[part][-1])

    def start(self, part: Part) -> None:
        self.call("start", _UNITS[part][-1])

    def stop(self, part: Part) -> None:
        self.call("stop", _UNITS[part][-1])

    def state(self, part: Part) -> str:
        state = self._state(_UNITS[part][-1])
        if part == "digest" and state == "running":
            return "failed" if self._state(_UNITS[part][0]) == "failed" else "waiting"
        return state

    def _state(self, unit: str) -> str:
        done = self.call("is-active", unit, check=False)
        word = done.stdout.strip()
        if not word and done.stderr.strip():
            raise failure(done)
        return _STATES.get(word, word) or ("stopped" if done.returncode else "running")


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
