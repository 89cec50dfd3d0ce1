"""The material, for other programs. docs/python-api.md describes these."""

import logging
import os
import sqlite3
import threading
from collections.abc import Callable

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.model.errors import BadInputError, HistoryError, NotFoundError

from ..base.history import History, reading
from ..redaction.teaching import redactor_for
from ..reports import holdings
from ..sessions.activity import revision
from . import material
from .material import Passage, Unit

__all__ = ["Passage", "Unit", "list_units", "on_growth", "read_unit"]

Database = str | os.PathLike[str] | None


def list_units(db: Database = None) -> list[Unit]:
    """The sessions that hold any material, oldest first."""
    with reading(load_config().database(db)) as connection:
        return material.units(connection)


def read_unit(unit_id: str, db: Database = None) -> list[Passage]:
    """One session's material, whole and redacted, as `agent-history profile` sends it."""
    config = load_config()
    with History(config.database(db), config) as history, history.snapshot():
        if not material.units(history.db, unit_id):
            raise NotFoundError(f"No session has the id {unit_id!r}. list_units() gives those that exist.")
        redactor = redactor_for(history)
        return [passage for turn in material.read_turns(history.db, unit_id, redactor) for passage in turn]


def on_growth(
    callback: Callable[[list[Unit]], object], db: Database = None, *, interval: float = 5.0
) -> Callable[[], None]:
    """Call back, from another thread, with the units that are new or changed. Returns what stops it."""
    if not interval > 0:
        raise BadInputError("interval must be a number of seconds above 0.")
    path, stopped = load_config().database(db).absolute(), threading.Event()
    version, revisions = "", dict[str, str]()

    def since_last_look() -> list[Unit]:
        nonlocal version, revisions
        with reading(path) as connection:
            # A new title changes none of the totals behind the revision.
            if (now := repr((revision(connection), holdings.last_sync(connection)))) == version:
                return []
            units = material.units(connection)
        grown = [unit for unit in units if revisions.get(unit.unit_id) != unit.revision]
        version, revisions = now, {unit.unit_id: unit.revision for unit in units}
        return grown

    def watch() -> None:
        while not stopped.wait(interval):
            try:
                grown = since_last_look()
            except (HistoryError, sqlite3.Error):
                continue  # A rebuild may be replacing the file.
            try:
                if grown:
                    callback(grown)
            except Exception:
                logging.getLogger(__name__).exception("A callback given to on_growth() failed.")

    def stop() -> None:
        stopped.set()
        if threading.current_thread() is not thread:
            thread.join()

    since_last_look()
    thread = threading.Thread(target=watch, name="agent-history-growth", daemon=True)
    thread.start()
    return stop
