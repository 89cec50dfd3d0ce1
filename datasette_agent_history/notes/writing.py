"""Opening the notes file to change it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent_history_ingest.machine.companions import NOTES
from agent_history_ingest.machine.locations import make_private_file
from agent_history_ingest.machine.migrating import migrate
from agent_history_ingest.model.errors import HistoryError

from ..base.attaching import APPLICATION_ID, MIGRATIONS, version


@contextmanager
def changing_notes(history: Path) -> Iterator[sqlite3.Connection]:
    """One transaction on the notes beside this history. It needs no lock on the history itself."""
    path = NOTES.beside(history)
    try:
        make_private_file(path)
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as db:
            db.execute("pragma secure_delete = on")
            db.execute("begin immediate")
            # It is migrated here, under the same lock, since two first tags may arrive at once.
            if version(db, path) < len(MIGRATIONS):
                migrate(db, "agent-history-notes", APPLICATION_ID, MIGRATIONS)
            yield db
            db.execute("commit")
    except (sqlite3.DatabaseError, OSError) as error:
        raise HistoryError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.") from None
