"""How this program is started by something that has neither our folder nor our environment."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from agent_history_ingest.machine import locations
from agent_history_ingest.readers import all_readers

# Named one by one, since any program can ask the supervisor for a service's environment.
OWN_VARIABLES = ("AGENT_HISTORY_CONFIG", "AGENT_HISTORY_HOST_ID", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
_NOT_ONE_PATH = ("AGENT_HISTORY_HOST_ID", "PATH", "TZ")


@dataclass(frozen=True)
class Job:
    """A database, and the environment in which it is kept current."""

    database: Path
    environment: dict[str, str]

    def command(self, *words: str) -> list[str]:
        # The interpreter's links are not resolved: that would leave its virtual environment.
        return [sys.executable, "-m", "datasette_agent_history", *words, "--db", str(self.database)]


def place_variables() -> list[str]:
    return [name for reader in all_readers().values() for name in reader.place_variables]


def job_in_force(database: Path) -> Job:
    environment = variables(*OWN_VARIABLES, *place_variables(), "XDG_STATE_HOME", "PATH", "TZ")
    # Otherwise Python holds back what it prints to a log.
    return Job(database.absolute(), environment | {"PYTHONUNBUFFERED": "1"})


def variables(*names: str) -> dict[str, str]:
    """Those that are set, with paths made absolute."""
    return {
        name: value if name in _NOT_ONE_PATH else str(Path(value).expanduser().absolute())
        for name in names
        if (value := os.environ.get(name))
    }


def log_file(name: str) -> Path:
    return locations.log_folder() / f"{name}.log"
