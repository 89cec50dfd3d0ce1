"""What a history would put in each partition, and a signature by which to tell whether that has changed."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import pyarrow

from agent_history_ingest import __version__
from agent_history_ingest.archive.outputs import REMEDY, Outputs
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.model.rules import PUBLIC_SETTINGS
from agent_history_ingest.store.tables import SHARED, facts

from ..base.history import History
from ..redaction.redactor import Redactor
from ..redaction.teaching import NAMES, redactor_for, redactor_for_facts
from ..sharing.cells import Cells
from .layout import WHOLE_SOURCE, Partition, synced_at, tables

Rows = Sequence[Sequence[Any]]
_ARROW = {
    "VARCHAR": pyarrow.string(),
    "BIGINT": pyarrow.int64(),
    "DOUBLE": pyarrow.float64(),
    "BOOLEAN": pyarrow.bool_(),
    "TIMESTAMP": pyarrow.timestamp("ms"),
}
_ROWS_AT_ONCE = 1000
# A thread goes with every source that holds it, so that no one source's next push can take it away from the others.
_HELD = """(
    select thread_id, source_id from threads
    union select thread_id, source_id from sightings where holds and not stand_in
)"""
_COUNTS = ", ".join(
    f"(select count(*) from {table} where thread_id = threads.thread_id)"
    for table in (*facts(), "logs", "limit_samples", "lineage_claims")
)
# An item that is read again gets a new rowid, so this also changes when only its text does.
_THREADS = f"""
    select
        held.source_id, coalesce(substr(started_at, 1, 7), 'unknown'), threads.*,
        (select max(rowid) from items where thread_id = threads.thread_id),
        (select total(steps + undone) from turns where thread_id = threads.thread_id),
        {_COUNTS},
        (select min(stand_in) from sightings where thread_id = threads.thread_id and holds),
        (select evidence from fork_edges where child_thread_id = threads.thread_id),
        (select value from settings where key = 'pricing_version')
    from {_HELD} as held join threads using (thread_id) order by thread_id, held.source_id
"""
_LISTED = "(select value from json_each(:threads))"
_OF_THREADS = {
    "item_blobs": f"(select item_id, thread_id from items where thread_id in {_LISTED}) "
    "join item_blobs using (item_id)",
    "fork_edges": f"fork_edges where child_thread_id in {_LISTED}",
    # A hint counts only where shared rows bore it out.
    "lineage_claims": f"""lineage_claims where thread_id in {_LISTED} and (
        certainty <> 'hint' or (thread_id, parent_thread_id) in (select thread_id, parent_thread_id from threads)
    )""",
    "tellings": f"""(
        select thread_id, min(stand_in) as stand_in from sightings where holds and thread_id in {_LISTED} group by 1
    )""",
}
_OF_ITS_THREADS = "thread_id in (select thread_id from threads where source_id = :source)"
_OF_SOURCE = {
    "provenance": "provenance where source_id = :source",
    "request_shapes": "request_shapes where source_id = :source",
    # Linking changes no thread, so links go with their source and leave the months alone.
    "commit_links": f"commit_links where {_OF_ITS_THREADS}",
    "commits": f"""commits where project in (select project from threads where source_id = :source)
        or sha in (select sha from commit_links where {_OF_ITS_THREADS})""",
    "model_rates": """model_rates where model in (
        select usage_totals.model from usage_totals join threads using (thread_id) where source_id = :source
    )""",
    "prices": "prices where model in (select priced_as from model_rates)",
    "settings": f"settings where key in {PUBLIC_SETTINGS}",
    "coverage": "coverage where source_id = :source",
    "ingest_ledger": "ingest_ledger where source_id = :source",
    "tags": """tags where exists (
            select 1 from json_each(:tags) as named where named.value in (tags.key, tags.key || '=' || tags.value)
        ) and (subject_id = :source or thread_id in (select thread_id from threads where source_id = :source))""",
}
_IDENTITY = ("host_id", "hostname", "os_user", "labels")


class Extraction:
    def __init__(self, history: History, level: str, tags: Sequence[str]) -> None:
        self._history, self._db, self._level, self._tags = history, history.db, level, tags
        self._host_id = this_host(mint=False).host_id
        self._threads: dict[Partition, list[str]] = defaultdict(list)
        self._expressions: dict[str, str] = {}
        self._unit_numbers: dict[tuple[str, str], str] = {}
        self._source_rows: dict[str, dict[str, Rows]] = {}
        self.raw_pieces: Mapping[str, Rows] = {}
        """The rows of `archive_pieces`, by source."""
        self._db.create_function("unit_number", 2, self._unit_number)

    @cached_property
    def _redactor(self) -> Redactor:
        if self._level == "facts":
            return redactor_for_facts(self._history, bool(self._tags))
        return redactor_for(self._history, NAMES)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self._db, self._redactor, self._level, "main")

    def _unit_number(self, source_id: str, path: str) -> str:
        """A unit's path names the folder that was worked in, so only its number is pushed."""
        if not self._unit_numbers:
            sql = "select source_id, path, row_number() over (partition by source_id order by path) from coverage"
            self._unit_numbers = {
                (source, unit): f"unit-{number}" for source, unit, number in self._db.execute(sql)
            }
        return self._unit_numbers.get((source_id, path), "unit-0")

    def signatures(self) -> dict[Partition, str]:
        """A secret that was learnt since may stand bare in any month, so then all of them change."""
        self._cells  # noqa: B018 - learns the secrets
        secrets = sum(finding.is_secret for finding in self._redactor.findings.values())
        # The settings may name secrets: two bytes notice a change, and are too few to confirm a guess.
        settings = hashlib.sha256(repr(self._history.config.redact).encode()).digest()[:2]
        common = repr((__version__, self._level, settings, secrets)).encode()
        digests = defaultdict(lambda: hashlib.sha256(common))  # type: ignore[var-annotated]
        for source_id, month, *row in self._db.execute(_THREADS):
            self._threads[Partition(source_id, month)].append(row[0])
            digests[Partition(source_id, month)].update(repr(row).encode())
        synced = dict(
            self._db.execute("select source_id, coalesce(synced_at, '') from provenance").fetchall()
        )
        for source_id in synced:
            self._source_rows[source_id] = {
                table: self._select(table, Partition(source_id, WHOLE_SOURCE)).fetchall()
                for table in _OF_SOURCE
            }
            self._source_rows[source_id]["archive_pieces"] = self.raw_pieces.get(source_id, [])
            content = [list(map(tuple, rows)) for rows in self._source_rows[source_id].values()]
            digests[Partition(source_id, WHOLE_SOURCE)].update(repr(content).encode())
        return {
            partition: digest.hexdigest()[:20]
            + f" {synced[partition.source_id]}" * (partition.month == WHOLE_SOURCE)
            for partition, digest in digests.items()
        }

    def due(self, wanted: Mapping[Partition, str], held: Mapping[Partition, str]) -> dict[Partition, str]:
        """Leaves out another machine's source if the target has it from a later sync than this history does."""
        behind = {
            source_id
            for (source_id,) in self._db.execute(
                "select source_id from provenance where host_id <> ?", [self._host_id]
            )
            if synced_at(held.get(whole := Partition(source_id, WHOLE_SOURCE), "")) > synced_at(wanted[whole])
        }
        return {
            partition: signature
            for partition, signature in wanted.items()
            if partition.source_id not in behind
        }

    def content(self, partition: Partition) -> Iterator[tuple[str, Iterator[pyarrow.Table]]]:
        """Each table's rows, a bounded number at a time."""
        if partition.month == WHOLE_SOURCE:
            for table, rows in self._source_rows[partition.source_id].items():
                yield table, iter([as_arrow(table, rows)] if rows else [])
            return
        # The target may have the only other copy, which a note of the loss must not replace.
        if self._level == "full" and (
            lost := Outputs(self._history.path).losses(self._db, self._threads[partition])
        ):
            raise HistoryError(f"Cannot push tool output: {lost[0]} {REMEDY}")
        for table in (each for each in tables() if each not in (*_OF_SOURCE, "archive_pieces")):
            if table not in ("item_blobs", "logs") or self._level == "full":
                yield table, self._pieces(table, self._select(table, partition))

    def _pieces(self, table: str, cursor: sqlite3.Cursor) -> Iterator[pyarrow.Table]:
        # Turning rows into columns is quickest while they fit the processor's cache, but writers like large pieces.
        small = (as_arrow(table, rows) for rows in iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), []))
        while pieces := list(islice(small, 1 if table == "item_blobs" else 20)):
            yield pyarrow.concat_tables(pieces)

    def _select(self, table: str, partition: Partition) -> sqlite3.Cursor:
        if table not in self._expressions:
            self._expressions[table] = self._columns(table)
        rows = _OF_SOURCE.get(table) or _OF_THREADS.get(table) or f"{table} where thread_id in {_LISTED}"
        threads, tags = json.dumps(self._threads.get(partition, [])), json.dumps(list(self._tags))
        cursor = self._db.cursor()
        cursor.row_factory = None
        return cursor.execute(
            f"select {self._expressions[table]} from {rows}",
            {"source": partition.source_id, "threads": threads, "tags": tags},
        )

    def _columns(self, table: str) -> str:
        cells, has_text = self._cells, self._level != "facts"
        allowed = cells.expressions(table, as_they_are=_IDENTITY) if table in SHARED else {}
        own = {
            "threads": {
                # A hash of the prompt could be tested against a guess, and a number would differ between machines.
                "opening_hash": "null",
                "opened_at": "(select min(opened_at) from sightings where thread_id = threads.thread_id)",
                "fullness": "(select count(*) from items where thread_id = threads.thread_id)"
                " + (select count(*) from responses where thread_id = threads.thread_id)",
            },
            "provenance": {"root": "redacted_name(coalesce(root, ''))" if has_text else "null"},
            "file_touches": {} if has_text else {"path": "null"},
            "git_refs": {
                "ref_id": "redacted_name(folderless(ref_id))",
                "copy_key": "redacted_name(copy_key)",
            },
            "coverage": {
                "path": "unit_number(source_id, path)",
                "reason": "null",
                "unknown_types": "redacted_name(unknown_types)",
                "unaccounted_records": "redacted_name(coalesce(unaccounted_records, '{}'))",
            },
            "ingest_ledger": {"path": "unit_number(source_id, path)"},
            "tags": {"key": "redacted_name(key)", "value": "redacted_name(coalesce(value, ''))"},
        }
        chosen = allowed | own.get(table, {}) | {"source_id": ":source"}
        return ", ".join(chosen.get(name) or cells.as_id(name, f'"{name}"') for name in tables()[table])


@cache
def schema_of(table: str) -> pyarrow.Schema:
    return pyarrow.schema([(name, _ARROW[kind]) for name, kind in tables()[table].items()])


def as_arrow(table: str, rows: Rows) -> pyarrow.Table:
    arrays = []
    for values, kind in zip(zip(*rows, strict=True), tables()[table].values(), strict=True):
        if kind == "TIMESTAMP":
            zoned = pyarrow.array(values, pyarrow.string()).cast(pyarrow.timestamp("ms", "UTC"))
            arrays.append(zoned.cast(_ARROW[kind]))
        elif kind == "BOOLEAN":
            arrays.append(pyarrow.array(values, pyarrow.int64()).cast(_ARROW[kind]))
        else:
            arrays.append(pyarrow.array(values, _ARROW[kind]))
    return pyarrow.Table.from_arrays(arrays, schema=schema_of(table))
