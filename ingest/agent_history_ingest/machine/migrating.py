"""Bringing a database up to date. A released migration is never edited: a change is a new, numbered file."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ..model import terms


def migrations_in(folder: Path) -> list[Path]:
    """In order. A file's schema version is how many of them it has taken."""
    return sorted(path for path in folder.iterdir() if path.name[0].isdigit() and path.suffix == ".sql")


def statements_in(script: Path) -> list[str]:
    found, pending = [], ""
    for line in script.read_text("utf-8").splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            found.append(pending)
            pending = ""
    return found


def add_functions(db: sqlite3.Connection) -> None:
    """What a migration or a writer may call."""
    db.create_function("parts", -1, terms.parts, deterministic=True)


def empty_database(scripts: Sequence[Path]) -> sqlite3.Connection:
    """The tables and views with no rows, in memory."""
    db = sqlite3.connect(":memory:")
    add_functions(db)
    for script in scripts:
        db.executescript(script.read_text("utf-8"))
    return db


def migrate(db: sqlite3.Connection, name: str, application_id: int, scripts: Sequence[Path]) -> None:
    import sqlite_utils

    add_functions(db)
    migrations = sqlite_utils.Migrations(name)
    for version, script in enumerate(scripts, 1):

        @migrations(name=f"m{script.stem}")
        def step(db: sqlite_utils.Database, version: int = version, script: Path = script) -> None:
            # Release 0.1.0 gave a notes file its version, but no record of the migration.
            if db.execute("pragma user_version").fetchone()[0] < version:
                for statement in statements_in(script):
                    db.execute(statement)
                db.execute(f"pragma application_id = {application_id}")
                db.execute(f"pragma user_version = {version}")

    migrations.apply(sqlite_utils.Database(db, execute_plugins=False))
