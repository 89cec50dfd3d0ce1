"""Roomier limits for a private history. Other databases keep Datasette's, and the person's own always hold."""

from importlib import import_module
from typing import Any

from .served import histories

# Datasette's own defaults would cut a year of days short, and stop a question about a year of work.
_ROOMIER = {"max_returned_rows": 20_000, "sql_time_limit_ms": 15_000}


def _is_unset(datasette: Any, name: str) -> bool:
    # Datasette keeps no record of what was set. A number that the person gave may be equal, but is another object.
    return datasette.setting(name) is import_module("datasette.app").DEFAULT_SETTINGS[name]


def _is_private(datasette: Any, database: str) -> bool:
    history = histories(datasette).get(database)
    return history is not None and not history.published_level


class SeenFromHistory:
    """The Datasette instance, as the `Database` that asks it for its limits sees it."""

    def __init__(self, datasette: Any, database: str) -> None:
        self._datasette, self._database = datasette, database

    def __getattr__(self, name: str) -> Any:
        datasette, value = self._datasette, getattr(self._datasette, name)
        is_ours = name in _ROOMIER and _is_unset(datasette, name) and value == datasette.setting(name)
        return _ROOMIER[name] if is_ours and _is_private(datasette, self._database) else value


def allow_long_pages(datasette: Any) -> None:
    """A table's `_size` is bounded for the whole instance, so it is raised only while nothing else is served."""
    name, default = "max_returned_rows", datasette.setting("max_returned_rows")
    if _is_unset(datasette, name) and datasette.max_returned_rows in (default, _ROOMIER[name]):
        is_alone = all(
            _is_private(datasette, each) for each in datasette.databases.keys() - {"_memory", "_internal"}
        )
        datasette.max_returned_rows = _ROOMIER[name] if is_alone else default
