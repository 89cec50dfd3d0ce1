"""The schema's history. A released migration is never edited: a change is a new one, and a new version."""

import sqlite3

import sqlite_utils

from ..machine.database import APPLICATION_ID
from .statements import statements

migrations = sqlite_utils.Migrations("agent-history")


@migrations()
def m001_first_schema(db: sqlite_utils.Database) -> None:
    for statement in [*statements("001_first_schema"), *statements("001_views")]:
        db.execute(statement)
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    db.execute("pragma user_version = 1")


def migrate(db: sqlite3.Connection) -> None:
    migrations.apply(sqlite_utils.Database(db, execute_plugins=False))
