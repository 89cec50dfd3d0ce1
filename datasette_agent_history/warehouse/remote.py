"""A target behind the face of a `sqlite3` connection, so that every read-side function can ask it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from typing import Any

import duckdb

from agent_history_ingest.model.errors import CannotRunError

from . import views
from .naming import target_named
from .targets import without_tokens
from .translation import DUCKDB, translated

_AS_STORED = {"TIMESTAMP": """strftime("{0}", '%Y-%m-%dT%H:%M:%S.%gZ')""", "BOOLEAN": 'cast("{0}" as bigint)'}


class Cursor:
    def __init__(self, description: Sequence[Any], rows: list[tuple[Any, ...]]) -> None:
        self.description = description
        self._rows = iter([tuple(map(_as_sqlite_gives, row)) for row in rows])

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return self._rows

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(self._rows, None)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self._rows)

    def fetchmany(self, count: int) -> list[tuple[Any, ...]]:
        return list(islice(self._rows, count))

    def close(self) -> None:
        self._rows = iter(())


def _as_sqlite_gives(value: object) -> object:
    return int(value) if isinstance(value, bool) else float(value) if isinstance(value, Decimal) else value


class Connection:
    dialect = DUCKDB

    def __init__(self, db: Any, name: str) -> None:
        self._db, self._name = db, name
        self._made: set[str] = set()
        self._stored: set[str] = set()
        db.execute("create schema stored")

    def _make(self, name: str) -> None:
        """Only the views that are needed: to define them all takes DuckDB over a second."""
        for step in views.steps(name):
            if step not in self._made:
                # Nearly every view needs these, so they are worked out once.
                kind = "table" if step.startswith("pushed.") or step == "threads" else "view"
                self._db.execute(f"create {kind} {step} as {views.queries()[step]}")
                self._made.add(step)

    def _as_stored(self, name: str) -> None:
        """The view with its times and flags as a history stores them, which is what our SQL expects."""
        self._make(name)
        columns = self._db.execute(f"describe main.{name}").fetchall()
        shown = ", ".join(
            _AS_STORED.get(kind, '"{0}"').format(column) + f' as "{column}"' for column, kind, *_ in columns
        )
        self._db.execute(f"create table stored.{name} as select {shown} from main.{name}")
        self._stored.add(name)

    def execute(self, sql: str, parameters: Mapping[str, object] | Sequence[object] = ()) -> Cursor:
        text, names = translated(sql, parameters)
        try:
            self._db.execute("set search_path = 'main'")
            for name in (names & views.queries().keys()) - self._stored:
                self._as_stored(name)
            self._db.execute("set search_path = 'stored'")
            result = self._db.execute(text)
            return Cursor(result.description, result.fetchall())
        except duckdb.CatalogException as error:
            missing = re.search(r"Table with name (\w+)", str(error))
            what = f"the table {missing[1]}, which is not pushed" if missing else str(error).splitlines()[0]
            raise CannotRunError(f"That cannot run on {self._name}: it needs {what}.") from None
        except duckdb.Error as error:
            reason = without_tokens(str(error)).splitlines()[0]
            raise CannotRunError(f"That cannot run on {self._name}: {reason}") from None

    def set_authorizer(self, authorizer: object) -> None:
        """Only a SELECT gets as far as DuckDB, and the target is opened read-only."""

    def lacks_text(self) -> bool:
        """Whether some source was pushed without its dialogue."""
        sql = "select 1 from pushed.provenance where root is null limit 1"
        return self._db.execute(sql).fetchone() is not None


@contextmanager
def reading_target(name: str) -> Iterator[Connection]:
    with target_named(name).opened() as db:
        db.execute("set autoinstall_known_extensions = false")
        yield Connection(db, name)
