"""Which of a Datasette's databases are histories, and the settings that go with them."""

import copy
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from datasette.utils import tilde_decode

from agent_history_ingest.machine import database
from agent_history_ingest.machine.config import Config
from agent_history_ingest.machine.sqlite_support import sqlite_problem
from agent_history_ingest.model.errors import HistoryError

from ..base import table_metadata
from ..base.history import History
from ..base.records import Record
from ..questions.registry import Registry, registry_for

PLUGIN_NAME = "datasette-agent-history"


@dataclass(frozen=True)
class Served:
    name: str
    path: Path
    published_level: str | None
    is_current: bool
    """False for a file from a newer release. It is guarded like the rest, but gets no pages."""
    is_readable: bool = True
    """False while its file is missing, or is no longer a history."""
    is_demo: bool = False

    @cached_property
    def tables(self) -> dict[str, dict[str, Any]]:
        """A copy for each history, since Datasette merges the person's own metadata into it."""
        return {name: copy.deepcopy(entry) for name, entry in table_metadata.tables().items()}


_histories: "WeakKeyDictionary[Any, Served | None]" = WeakKeyDictionary()
_settings: "WeakKeyDictionary[Any, History]" = WeakKeyDictionary()


def every_history(datasette: Any) -> list[Served]:
    return [history for name, db in datasette.databases.items() if (history := _recognised(name, db))]


def refuse_an_old_sqlite(datasette: Any) -> None:
    """It could not even recognise a history, and so would serve one unguarded. Other databases are no concern."""
    if problem := sqlite_problem():
        paths = [Path(db.path) for db in datasette.databases.values() if db.path and not db.is_memory]
        if any(path.is_file() and database.looks_like_a_history(path) for path in paths):
            raise HistoryError(problem)


def histories(datasette: Any) -> dict[str, Served]:
    return {history.name: history for history in every_history(datasette) if history.is_current}


def history_at(datasette: Any, path: str) -> Served | None:
    """The one to which a page of ours, or of Datasette's, belongs."""
    path = path.removeprefix(datasette.setting("base_url")).lstrip("/").removeprefix("-/history/")
    route = tilde_decode(path.partition("/")[0].partition(".")[0])
    found = (each for each in every_history(datasette) if datasette.get_database(each.name).route == route)
    return next(found, None)


def _recognised(name: str, db: Any) -> Served | None:
    if db not in _histories and db.path and not db.is_memory:
        # A sync may be about to fill it, so then look again next time.
        with suppress(sqlite3.Error, HistoryError):
            _histories[db] = _read(name, Path(db.path))
    return _histories.get(db)


def look_again(db: Any) -> Served:
    """At a history whose file has changed. While that is lost, it stays guarded as it was."""
    before, now = _histories[db], None
    assert before is not None
    with suppress(sqlite3.Error, HistoryError):
        now = _read(before.name, before.path)
    now = now or replace(before, is_readable=False)
    _histories[db] = history = before if now == before else now
    return history


def _read(name: str, path: Path) -> Served | None:
    with closing(database.connect_read_only(path)) as connection:
        if not connection.execute("select 1 from sqlite_master").fetchone():
            raise HistoryError(f"{path} is empty.")
        return _history(name, path, connection)


def _history(name: str, path: Path, connection: sqlite3.Connection) -> Served | None:
    if not database.is_history(connection):
        return None
    is_current = 0 < connection.execute("pragma user_version").fetchone()[0] <= database.SCHEMA_VERSION
    level = database.setting(connection, "published_level") if is_current else None
    return Served(
        name, path.absolute(), level, is_current, is_demo=is_current and database.is_demo(connection)
    )


def settings_of(datasette: Any) -> History:
    if datasette not in _settings:
        _settings[datasette] = History.of_a_server()
    return _settings[datasette]


def config_of(datasette: Any) -> Config:
    return settings_of(datasette).config


def review_of(datasette: Any) -> Record | None:
    """Only `publish --review` gives its server one."""
    return getattr(datasette, "agent_history_review", None)


def registry_of(datasette: Any) -> Registry:
    return registry_for(settings_of(datasette))


def opened(datasette: Any, served: Served, db: sqlite3.Connection) -> History:
    history = History(served.path, config_of(datasette), db, settings_of(datasette).kept)
    history.is_served = True
    return history


def listed_setting(datasette: Any, name: str) -> list[Any]:
    """A list from our config file, with what Datasette's own plugin configuration adds to it."""
    added = (datasette.plugin_config(PLUGIN_NAME) or {}).get(name) or []
    return [*getattr(config_of(datasette), name), *(added if isinstance(added, list) else [added])]
