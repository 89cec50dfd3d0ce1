"""Running the `.sql` files beside this one."""

import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from ..machine.database import setting
from ..machine.migrating import statements_in


@cache
def statements(name: str) -> list[str]:
    return statements_in(Path(__file__).with_name("sql") / f"{name}.sql")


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


def add_to_setting(db: sqlite3.Connection, key: str, amount: int) -> None:
    set_setting(db, key, str(int(setting(db, key) or 0) + amount))
