"""The one rule for which files go whole with a forgotten thread."""

import sqlite3

from ..machine.locations import as_text
from ..readers import Reader
from .record import Forgotten


def is_owned(db: sqlite3.Connection, listed: Forgotten, reader: Reader, source_id: str, path: str) -> bool:
    """Whether the unit is named for a forgotten thread, and is not known to hold any other."""
    if listed.threads.isdisjoint(reader.threads_named_by(path)):
        return False
    sql = "select thread_id from sightings where source_id = ? and path = ? and holds"
    return all(thread_id in listed.threads for (thread_id,) in db.execute(sql, [source_id, as_text(path)]))
