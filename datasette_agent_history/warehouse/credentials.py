"""The variables that open a bucket or MotherDuck, and the private file in which the service gets them."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from agent_history_ingest.machine import locations
from agent_history_ingest.model.errors import HistoryError

FILE_VARIABLE = "AGENT_HISTORY_CREDENTIALS"
# Claude Code's key for Bedrock is no business of a push.
_BY_PREFIX = {"md:": "motherduck_token|MOTHERDUCK_TOKEN", "s3://": r"AWS_(?!\w*BEDROCK)\w+"}


def service_file() -> Path:
    """Not beside the config file, which many people keep in a repository."""
    return locations.data_folder().absolute() / "service-credentials.json"


def needed_by(targets: Iterable[str]) -> dict[str, str]:
    """Those that are set, with paths made absolute."""
    patterns = [names for each in targets for start, names in _BY_PREFIX.items() if each.startswith(start)]
    return {
        name: str(Path(value).expanduser().absolute()) if name.endswith(("_FILE", "_BUNDLE")) else value
        for name, value in os.environ.items()
        if value and any(re.fullmatch(names, name) for names in patterns)
    }


def in_force() -> dict[str, str]:
    return needed_by(_BY_PREFIX)


def load_for(target: str) -> None:
    """Into the environment, which is where DuckDB and the AWS library look."""
    if not (target.startswith(tuple(_BY_PREFIX)) and (path := os.environ.get(FILE_VARIABLE))):
        return
    try:
        kept = json.loads(Path(path).read_bytes())
        # One account's key does not go with another's session token.
        for name in in_force().keys() - kept.keys():
            del os.environ[name]
        os.environ.update(kept.items() - os.environ.items())
    except (OSError, ValueError, TypeError, AttributeError):
        raise HistoryError(f"Cannot read {path}. Run `agent-history service install` again.") from None
