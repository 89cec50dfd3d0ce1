"""The write side: read every agent's store, and keep one SQLite history.

The public API is the names in `__all__`; docs/python-api.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .model.errors import BadInputError, HistoryError, LockedError, NotFoundError
from .model.release import __version__ as __version__

if TYPE_CHECKING:
    from .syncing import SyncReport, sync
    from .syncing.timelines import Session, TimelineEvent, TokenUsage, load_sessions, parse_session_file

__all__ = [
    "BadInputError",
    "HistoryError",
    "LockedError",
    "NotFoundError",
    "Session",
    "SyncReport",
    "TimelineEvent",
    "TokenUsage",
    "load_sessions",
    "parse_session_file",
    "sync",
]


def __getattr__(name: str) -> object:
    # Every command imports this package, and most need none of these.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "syncing" if "sync" in name.lower() else "syncing.timelines"
    return getattr(import_module(f".{home}", __name__), name)
