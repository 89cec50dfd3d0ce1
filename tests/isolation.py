"""Keeping a test away from the real home folder, and from every variable that leads to a real history."""

import os

from agent_history_ingest.readers import built_in_readers

_PREFIXES = ("XDG_", "AGENT_HISTORY", "LLM_", "DATASETTE")
_NAMES = {
    "APPDATA",
    "LOCALAPPDATA",
    *(name for each in built_in_readers().values() for name in each.place_variables + each.session_variables),
}


def isolate(patch, home):
    for name in list(os.environ):
        if name.startswith(_PREFIXES) or name in _NAMES:
            patch.delenv(name)
    patch.setenv("HOME", str(home))
    patch.setenv("USERPROFILE", str(home))
    patch.setenv("TZ", "UTC")
