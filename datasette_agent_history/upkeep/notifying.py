"""Hands a finding or a digest to the command that the config file names."""

import json
import subprocess
import tempfile
from typing import Any

from agent_history_ingest.machine.config import Config
from agent_history_ingest.model.errors import HistoryError

TIMEOUT_SECONDS = 60.0
_MOST_BYTES_QUOTED = 500


def notify(config: Config, document: dict[str, Any]) -> None:
    """Run the `notify` command, if there is one, with the document as a line of JSON on standard input."""
    if not config.notify:
        return
    subject = f"The notify command {config.notify[0]}"
    # A file, not a pipe, which a child that the command leaves running would hold open.
    with tempfile.TemporaryFile() as errors:
        try:
            code = subprocess.run(
                config.notify,
                input=json.dumps(document, default=str).encode() + b"\n",
                stdout=subprocess.DEVNULL,
                stderr=errors,
                timeout=TIMEOUT_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise HistoryError(f"{subject} did not finish in {TIMEOUT_SECONDS:g} seconds.") from None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise HistoryError(f"{subject} cannot be run: {cause}. Check the config file.") from None
        if code:
            errors.seek(max(0, errors.seek(0, 2) - _MOST_BYTES_QUOTED))
            said = " ".join(errors.read().decode(errors="replace").split())
            ending = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
            raise HistoryError(f"{subject} {ending}" + (f": {said}" if said else "."))
