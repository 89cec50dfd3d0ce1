"""A DuckDB file, or a MotherDuck database: the two differ only in the name that DuckDB is given."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from agent_history_ingest import __version__
from agent_history_ingest.machine.locations import make_private_folder
from agent_history_ingest.model.errors import HistoryError

from . import views
from .background import in_order
from .layout import FORMAT, Partition, declared, quoted, raw_view, tables
from .targets import Target, sources_of, without_tokens, workspace

if TYPE_CHECKING:
    from .extraction import Extraction

_PATIENCE_SECONDS = 120
# Left to itself, DuckDB 2 makes a file that the DuckDB 1 of another machine cannot open.
_STORAGE_VERSION = "v1.4.0"
_PARTITION = "source_id || ' ' || month"
_MOTHERDUCK_ADVICE = (
    "MotherDuck may not accept DuckDB {} yet. "
    "`pip install 'datasette-agent-history[motherduck]'` installs a version that it does."
)


class DatabaseTarget(Target):
    @property
    def _is_file(self) -> bool:
        return not self.name.startswith("md:")

    @property
    def _catalog(self) -> str:
        """A file gets an alias, since `pushed.duckdb` would clash with the schema. MotherDuck allows none."""
        return "target" if self._is_file else self.name.removeprefix("md:")

    def _attachment(self, read_only: bool) -> str:
        if not self._is_file:
            return f"attach {quoted(self.name)}"
        # A file that exists keeps the version that it has.
        for_new = "" if Path(self.name).exists() else f" (storage_version '{_STORAGE_VERSION}')"
        return f"attach {quoted(self.name)} as {self._catalog}{' (read_only)' if read_only else for_new}"

    @contextmanager
    def _connected(self, read_only: bool) -> Iterator[Any]:
        if self._is_file and read_only and not Path(self.name).is_file():
            raise HistoryError(f"There is no {self.name}. Run `agent-history push` first.")
        deadline, umask = time.monotonic() + _PATIENCE_SECONDS, os.umask(0o077)
        try:
            if self._is_file and not read_only:
                make_private_folder(Path(self.name).absolute().parent)
            with workspace() as (db, _):
                while True:
                    try:
                        db.execute(self._attachment(read_only))
                        break
                    except duckdb.IOException as error:
                        # One process at a time may have the file open to write.
                        if "lock" not in str(error).lower() or time.monotonic() > deadline:
                            raise
                        time.sleep(0.2)
                yield db
        except (duckdb.Error, OSError) as error:
            is_too_new = not self._is_file and _numbers(duckdb.__version__) >= [2]
            advice = f" {_MOTHERDUCK_ADVICE.format(duckdb.__version__)}" if is_too_new else ""
            raise HistoryError(f"{self.name}: {without_tokens(str(error))}{advice}") from None
        finally:
            os.umask(umask)

    def _columns(self, db: Any) -> dict[str, list[str]]:
        """Of each table that is there, whichever release made it."""
        sql = f"""
            select table_name, list(column_name) from information_schema.columns
            semi join (from information_schema.tables where table_type = 'BASE TABLE')
                using (table_catalog, table_schema, table_name)
            where table_catalog = '{self._catalog}' and table_schema = 'pushed' group by table_name
        """
        return dict(db.execute(sql).fetchall())

    def _release(self, db: Any) -> str | None:
        """The release that made the views. Refuses a target of a newer format."""
        if "format" not in self._columns(db):
            return None
        sql = f'select number, release from "{self._catalog}".pushed.format'
        number, release = db.execute(sql).fetchone()
        if number > FORMAT:
            raise HistoryError(
                f"{self.name} was written by a newer release. Upgrade datasette-agent-history."
            )
        return str(release)

    def replace(self, wanted: Mapping[Partition, str], extraction: "Extraction") -> tuple[int, int]:
        with self._connected(read_only=False) as db:
            db.execute(f'use "{self._catalog}"')
            for attempts_left in reversed(range(5)):
                db.execute("begin")
                try:
                    changes = self._write(db, wanted, extraction)
                    db.execute("commit")
                    break
                except (duckdb.TransactionException, duckdb.ConstraintException):
                    # Two pushes changed the same rows, or both made the tables.
                    if not attempts_left:
                        raise
                    with suppress(
                        duckdb.TransactionException
                    ):  # A commit that fails has rolled back already.
                        db.execute("rollback")
                    time.sleep(1)
            return changes

    def _write(self, db: Any, wanted: Mapping[Partition, str], extraction: "Extraction") -> tuple[int, int]:
        release, columns = self._release(db), self._columns(db)
        lacks = any(declared(table).keys() - columns.get(table, []) for table in tables())
        # The views of a later release stay.
        if is_outdated := lacks or _numbers(release or "") < _numbers(__version__):
            _extend(db, columns)
        columns = self._columns(db)
        partitioned = [table for table, names in columns.items() if {"source_id", "month"} <= {*names}]
        if is_outdated:
            # When release 0.1.0 removes a partition, it leaves the rows in tables that it does not know.
            for table in partitioned:
                db.execute(
                    f'delete from pushed."{table}" where {_PARTITION} not in '
                    f"(select {_PARTITION} from pushed.partitions)"
                )
        rows = db.execute("select source_id, month, signature from pushed.partitions").fetchall()
        held = {Partition(source, month): signature for source, month, signature in rows}
        sources = sources_of(wanted := extraction.due(wanted, held))
        stale = [each for each in held if each.source_id in sources and held[each] != wanted.get(each)]
        if listed := ", ".join(quoted(f"{source} {month}") for source, month in stale):
            for table in partitioned:
                db.execute(f'delete from pushed."{table}" where {_PARTITION} in ({listed})')
        new = [partition for partition in wanted if held.get(partition) != wanted[partition]]
        with in_order() as queue:
            if is_outdated:
                queue(db.execute, ";\n".join(views.statements()))
            for partition in new:
                for table, pieces in extraction.content(partition):
                    for piece in pieces:
                        queue(_insert, db, table, partition.month, piece)
                values = ", ".join(map(quoted, [*partition, wanted[partition]]))
                queue(db.execute, f"insert into pushed.partitions values ({values})")
        return len(new), len(set(stale) - set(new))

    @contextmanager
    def opened(self) -> Iterator[Any]:
        with self._connected(read_only=True) as db:
            if self._release(db) is None:
                raise HistoryError(f"Nothing was pushed to {self.name}. Run `agent-history push` first.")
            db.execute("use memory")
            db.execute("create schema pushed")
            there = self._columns(db)
            for table in tables():
                db.execute(raw_view(table, f'"{self._catalog}".pushed.{table}' if table in there else None))
            yield db


def _insert(db: Any, table: str, month: str, piece: object) -> None:
    db.register("piece", piece)
    db.execute(f"insert into pushed.{table} by name select *, {quoted(month)} as month from piece")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def _extend(db: Any, there: Mapping[str, list[str]]) -> None:
    """Add the tables and columns that are missing. None is ever dropped: another release may fill it."""
    db.execute("create schema if not exists pushed")
    for table in tables():
        present = there.get(table, ())
        missing = [f'"{name}" {kind}' for name, kind in declared(table).items() if name not in present]
        if table in there:
            for column in missing:
                db.execute(f"alter table pushed.{table} add column {column}")
        else:
            db.execute(f"create table if not exists pushed.{table} ({', '.join(missing)})")
    # The key makes two first pushes of one source conflict, where they would otherwise both be kept.
    db.execute(
        "create table if not exists pushed.partitions "
        "(source_id varchar, month varchar, signature varchar, primary key (source_id, month))"
    )
    db.execute(
        f"create or replace table pushed.format as select {FORMAT} as number, {quoted(__version__)} as release"
    )
