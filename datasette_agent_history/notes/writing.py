"""Opening the notes file to change it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent_history_ingest.machine.locations import make_private_file
from agent_history_ingest.model.errors import HistoryError

from ..base.attaching import version
from ..base.notes_schema import APPLICATION_ID, STEPS, notes_path


@contextmanager
def changing_notes(history: Path) -> Iterator[sqlite3.Connection]:
    """One transaction on the notes beside this history. It needs no lock on the history itself."""
    path = notes_path(history)
    try:
        make_private_file(path)
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as db:
            db.execute("pragma secure_delete = on")
            db.execute("begin immediate")
            # The steps are applied here, under the same lock, since two first tags may arrive at once.
            for number in range(version(db, path), len(STEPS)):
                for statement in STEPS[number]:
                    db.execute(statement.format("main"))
                db.execute(f"pragma application_id = {APPLICATION_ID}")
                db.execute(f"pragma user_version = {number + 1}")
            yield db
            db.execute("commit")
    except (sqlite3.DatabaseError, OSError) as error:
        raise HistoryError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from None
