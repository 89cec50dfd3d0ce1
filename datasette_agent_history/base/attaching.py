"""Letting SQL on a history connection see the notes, read-only, as the schema `notes`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from agent_history_ingest.machine.companions import NOTES
from agent_history_ingest.machine.migrating import empty_database, migrations_in
from agent_history_ingest.model.errors import HistoryError

APPLICATION_ID = 0x41484E54  # "AHNT"
MIGRATIONS = migrations_in(Path(__file__).with_name("notes_sql"))


def attach(db: sqlite3.Connection, history: Path) -> None:
    """Empty tables stand in while there are no notes."""
    path = NOTES.beside(history)
    if not (path.exists() and _attach_file(db, path)):
        db.execute("attach ':memory:' as notes")
        with closing(empty_database(MIGRATIONS)) as empty:
            db.deserialize(empty.serialize(), name="notes")


def _attach_file(db: sqlite3.Connection, path: Path) -> bool:
    try:
        db.execute("attach ? as notes", [f"{path.absolute().as_uri()}?mode=ro"])
        if version(db, path, "notes"):
            return True
        db.execute("detach notes")
    except sqlite3.DatabaseError as error:
        raise HistoryError(f"{path} cannot be read: {error}. Restore it, or move it away.") from None
    return False


def version(db: sqlite3.Connection, path: Path, schema: str = "main") -> int:
    """How many migrations the file has taken. Refuses what this release must leave alone."""
    if db.execute(f"pragma {schema}.application_id").fetchone()[0] != APPLICATION_ID:
        sql = f"select 1 from {schema}.sqlite_master where name not like '%sqlite_migrations%'"
        if db.execute(sql).fetchone():
            raise HistoryError(
                f"{path} is another program's database, but has our notes' name. Move it away."
            )
        return 0
    steps: int = db.execute(f"pragma {schema}.user_version").fetchone()[0]
    if steps > len(MIGRATIONS):
        raise HistoryError(f"{path} was written by a newer release. Upgrade datasette-agent-history.")
    return steps
