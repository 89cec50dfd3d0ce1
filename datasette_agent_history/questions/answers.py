"""Running a question, or SQL of the person's own."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent_history_ingest.model.errors import BadInputError

from ..base.identifiers import candidates, require_one
from ..base.parameters import checked
from ..base.records import Record, records
from .macros import Dialect, dialect_for, dialect_of, expand
from .question import Question

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_HARMLESS_PRAGMAS = {
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
}
_HARMLESS_PRAGMAS |= {"data_version"}  # FTS5 reads it itself.


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool = False

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[i], int | float) for row in self.rows) for i in range(len(self.columns))]

    @property
    def records(self) -> list[Record]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    @property
    def document(self) -> Record:
        """As a capability answers. A table needs `_answer`, since two columns may have one name."""
        return {"columns": self.columns, "results": self.records, "_answer": self}


def values_for(db: sqlite3.Connection, question: Question, given: Mapping[str, object]) -> dict[str, str]:
    values = checked(question.parameters, given, question.name)
    if (prefix := values.get("session")) and len(found := candidates(db, prefix)) > 1:
        require_one(found, prefix, "session")
    return values


def ask(
    db: sqlite3.Connection,
    question: Question,
    given: Mapping[str, object] = {},
    limit: int | None = None,
    dialect: Dialect | None = None,
) -> Answer:
    return run_sql(db, question.sql(dialect or dialect_of(db)), values_for(db, question, given), limit)


def filtered(db: sqlite3.Connection, sql: str, values: Mapping[str, object]) -> list[Record]:
    """The rows of our own SQL, which is written like a question's. `values` holds every filter."""
    return records(db, expand(sql, dialect_for(values)), values)


def run_sql(
    db: sqlite3.Connection, sql: str, values: Mapping[str, object], limit: int | None = None
) -> Answer:
    """A read-only connection would still let ATTACH and VACUUM INTO make files, so those are refused too."""
    # On a served connection, another plugin's authorizer has the last word, and stays.
    theirs, refusals = getattr(db, "authorizer", None), []

    def authorize(*request: Any) -> int:
        if _only_reads(*request):
            return theirs(*request) if theirs else sqlite3.SQLITE_OK
        refusals.append(request)
        return sqlite3.SQLITE_DENY

    db.set_authorizer(authorize)
    try:
        cursor = db.execute(sql, values)
        rows = cursor.fetchall() if limit is None else cursor.fetchmany(limit + 1)
        columns = [column[0] for column in cursor.description or ()]
        cursor.close()
    except (sqlite3.Error, ValueError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_INTERRUPT", "SQLITE_BUSY")):
            raise
        refused = refusals or name == "SQLITE_READONLY"
        message = "Only SQL that reads is allowed." if refused else f"SQL error: {error}."
        raise BadInputError(message) from None
    finally:
        db.set_authorizer(theirs)
    return Answer(columns, [tuple(row) for row in rows[:limit]], limit is not None and len(rows) > limit)


def _only_reads(action: int, first: str | None, *_: object) -> bool:
    # SQLite reports the first use of a virtual table as an update of the schema table.
    opens_virtual_table = action == sqlite3.SQLITE_UPDATE and first == "sqlite_master"
    harmless = action == sqlite3.SQLITE_PRAGMA and first in _HARMLESS_PRAGMAS
    return action in _READING or harmless or opens_virtual_table
