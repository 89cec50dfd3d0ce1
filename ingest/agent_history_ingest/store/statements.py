"""Running the `.sql` files beside this one."""

import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path


@cache
def statements(name: str) -> list[str]:
    found, pending = [], ""
    for line in (
        (Path(__file__).with_name("sql") / f"{name}.sql").read_text("utf-8").splitlines(keepends=True)
    ):
        pending += line
        if sqlite3.complete_statement(pending):
            found.append(pending)
            pending = ""
    return found


def run(db: sqlite3.Connection, name: str, parameters: Mapping[str, object] | None = None) -> None:
    """Unlike `executescript`, this stays inside the caller's transaction."""
    for statement in statements(name):
        db.execute(statement, parameters or {})


def choose(db: sqlite3.Connection, thread_ids: Iterable[str]) -> None:
    """Fill `temp.chosen`, the table by which SQL is told which threads to work on."""
    db.execute("create temp table if not exists chosen (thread_id text primary key) without rowid")
    db.execute("delete from chosen")
    db.executemany("insert or ignore into chosen values (?)", [(thread_id,) for thread_id in thread_ids])


def column(db: sqlite3.Connection, sql: str, *parameters: object) -> set[str]:
    return {value for (value,) in db.execute(sql, parameters)}


def set_setting(db: sqlite3.Connection, key: str, value: str | None) -> None:
    db.execute("insert or replace into settings values (?, ?)", [key, value])


def empty_history() -> sqlite3.Connection:
    """The tables and views with no rows, in memory, for those who need their columns."""
    db = sqlite3.connect(":memory:")
    for script in sorted(Path(__file__).parent.glob("sql/[0-9]*.sql")):
        db.executescript(script.read_text("utf-8"))
    return db
