"""Parquet in a folder or a bucket.

A push writes new files, then one commit file that names them: until that exists, the old state stands. A source's
state is its entry in the last commit that has one, so two machines never write the same file but for `index.json`
and `views.sql`, which are only derived.
"""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from pyarrow import ArrowInvalid, BufferReader

from agent_history_ingest.model.errors import HistoryError

from . import views
from .background import in_order
from .layout import FORMAT, WHOLE_SOURCE, Partition, quoted, raw_view, synced_at, tables
from .storage import Storage
from .targets import Target, sources_of, without_tokens, workspace

if TYPE_CHECKING:
    from .extraction import Extraction

State = dict[str, dict[str, dict[str, Any]]]
"""By source and month: `signature`, and `files` by table."""
_MOST_ATTEMPTS = 8
_COMMIT = re.compile(r"commits/\d+-\w+\.json")


class Snapshot(NamedTuple):
    synced_at: str = ""
    pieces_file: str | None = None


class ParquetTarget(Target):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        with self.reporting():
            self.storage = Storage(name)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ArrowInvalid) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise HistoryError(f"{self.name}: {without_tokens(reason)}") from None

    def _commits(self) -> dict[str, State]:
        """Oldest first."""
        for _ in range(_MOST_ATTEMPTS):
            names = sorted(filter(_COMMIT.fullmatch, self.storage.listing("commits")))
            try:
                # An upload that Ctrl-C stops before its first byte still makes an object.
                commits = {name: json.loads(text) for name in names if (text := self.storage.read(name))}
                if any(commit["format"] > FORMAT for commit in commits.values()):
                    raise HistoryError(
                        f"{self.name} was written by a newer release. Upgrade datasette-agent-history."
                    )
                return {name: commit["sources"] for name, commit in commits.items()}
            except FileNotFoundError:
                continue  # Another push has just replaced it.
            except (ValueError, KeyError, TypeError):
                raise HistoryError(
                    f"{self.name} has a file under commits/ that no push wrote. Remove it."
                ) from None
        raise HistoryError(f"{self.name} keeps changing. Try again.")

    def snapshots(self) -> dict[str, Snapshot]:
        """What the last push of each source left."""
        with self.reporting():
            return {
                source: Snapshot(synced_at(whole["signature"]), whole["files"].get("archive_pieces"))
                for source, months in _state(self._commits()).items()
                if (whole := months.get(WHOLE_SOURCE))
            }

    def pieces_of(self, snapshot: Snapshot) -> set[str]:
        from pyarrow import parquet

        with self.reporting(), suppress(FileNotFoundError):
            if snapshot.pieces_file:
                file = parquet.ParquetFile(BufferReader(self.storage.read(snapshot.pieces_file)))
                return set(file.read(["hash"])["hash"].to_pylist())
        return set()

    def replace(self, wanted: Mapping[Partition, str], extraction: "Extraction") -> tuple[int, int]:
        with self.reporting():
            for _ in range(_MOST_ATTEMPTS):
                changes = self._commit(wanted, extraction)
                # Another history that holds one of these sources may have tidied away files that were in flight.
                if not _damaged(_state(self._commits()), self.storage.listing("data")) & sources_of(wanted):
                    return changes
        raise HistoryError(f"{self.name} keeps changing. Try again.")

    def _commit(self, wanted: Mapping[Partition, str], extraction: "Extraction") -> tuple[int, int]:
        commits, present = self._commits(), self.storage.listing("data")
        state = _state(commits)
        held = {
            Partition(source, month): entry["signature"]
            for source, months in state.items()
            for month, entry in months.items()
            if present.issuperset(entry["files"].values())
        }
        damaged = _damaged(state, present)
        wanted = extraction.due(wanted, {each: held[each] for each in held if each.source_id not in damaged})
        after: State = {source: {} for source in sources_of(wanted)}
        before = {source: months for source, months in state.items() if source in after}
        for partition, signature in sorted(wanted.items()):
            after[partition.source_id][partition.month] = (
                before[partition.source_id][partition.month]
                if held.get(partition) == signature
                else {"signature": signature, "files": self._write(partition, extraction)}
            )
        if after != before:
            number = int(max(commits, default="commits/0").removeprefix("commits/").partition("-")[0]) + 1
            commit = json.dumps({"format": FORMAT, "sources": after}, indent=1).encode()
            self.storage.write(f"commits/{number:010d}-{os.urandom(4).hex()}.json", commit)
        self._tidy(set(after), present, self._describe())
        written = sum(held.get(partition) != signature for partition, signature in wanted.items())
        removed = sum(month not in after[source] for source, months in before.items() for month in months)
        return written, removed

    def _write(self, partition: Partition, extraction: "Extraction") -> dict[str, str]:
        from pyarrow import parquet

        files = {}
        for table, pieces in extraction.content(partition):
            if (first := next(pieces, None)) is not None:
                folder = f"data/{table}/source={partition.source_id}/month={partition.month}"
                path = f"{folder}/{os.urandom(6).hex()}.parquet"
                with (
                    self.storage.writing(path) as file,
                    parquet.ParquetWriter(file, first.schema, compression="zstd") as writer,
                    in_order() as queue,
                ):
                    for piece in chain([first], pieces):
                        queue(writer.write_table, piece)
                files[table] = path
        return files

    def _describe(self) -> dict[str, State]:
        """Bring the two derived files up to date, again and again while other pushes commit."""
        for _ in range(_MOST_ATTEMPTS):
            commits = self._commits()
            state = _state(commits)
            index = json.dumps({"format": FORMAT, "sources": state}, indent=1, sort_keys=True)
            sql = ";\n\n".join([*_raw_views(state, self.storage.url), *views.statements(), ""])
            if not any(
                [self._updated("views.sql", sql.encode()), self._updated("index.json", index.encode())]
            ):
                break
        return commits

    def _updated(self, path: str, content: bytes) -> bool:
        """Whether the file had to be written."""
        with suppress(FileNotFoundError):
            if self.storage.read(path) == content:
                return False
        self.storage.write(path, content)
        return True

    def _tidy(self, sources: set[str], earlier_files: set[str], commits: dict[str, State]) -> None:
        """Delete what no longer counts of these sources, and commits of which nothing does."""
        latest = {source: name for name, commit in commits.items() for source in commit}
        for name in commits.keys() - set(latest.values()):
            self.storage.delete(name)
        entries = (entry for months in _state(commits).values() for entry in months.values())
        needed = {path for entry in entries for path in entry["files"].values()}
        for path in earlier_files - needed:
            if path.partition("/source=")[2].partition("/")[0] in sources:
                self.storage.delete(path)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        import duckdb

        with self.reporting(), workspace() as (db, folder):
            if not (state := _state(self._commits())):
                raise HistoryError(f"Nothing was pushed to {self.name}. Run `agent-history push` first.")
            try:
                for statement in _raw_views(state, lambda path: self.storage.fetch(path, folder)):
                    db.execute(statement)
            except duckdb.Error as error:
                raise HistoryError(f"{self.name}: {error}. If a push was running, try again.") from None
            yield db


def _state(commits: dict[str, State]) -> State:
    return {source: months for commit in commits.values() for source, months in commit.items()}


def _damaged(state: State, present: set[str]) -> set[str]:
    return {
        source
        for source, months in state.items()
        if not all(present.issuperset(entry["files"].values()) for entry in months.values())
    }


def _raw_views(state: State, locate: Callable[[str], str]) -> Iterator[str]:
    yield "create schema if not exists pushed"
    entries = [entry for _, months in sorted(state.items()) for _, entry in sorted(months.items())]
    later = {table for entry in entries for table in entry["files"] if re.fullmatch(r"\w+", table)}
    for table in (*tables(), *sorted(later - tables().keys())):
        paths = [locate(entry["files"][table]) for entry in entries if table in entry["files"]]
        listed = ",\n  ".join(quoted(glob.escape(path)) for path in paths)  # DuckDB takes a path as a glob.
        # Each release writes the columns that it knows.
        files = f"read_parquet([\n  {listed}\n], hive_partitioning = false, union_by_name = true)"
        yield raw_view(table, files if listed else None)
