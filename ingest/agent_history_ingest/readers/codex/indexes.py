"""Codex's own indexes of its rollouts: they give titles, warnings and figures to check ours against."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import Struct

from ...reader_api import Count, Integer, Lines, Log, Reading, Record, Sighting, lenient, times

# The newest migration of each database that this reader was checked against.
_KNOWN_MIGRATIONS = {"catalogue": 64, "projection": 10}


class _Record(Struct):
    id: str | Integer | None = None
    thread_id: str | None = None
    thread_name: str | None = None
    updated_at: str | None = None
    title: str | None = None
    name: str | None = None
    first_user_message: str | None = None
    tokens_used: Count | None = None
    version: Count | None = None
    ts: Integer = 0
    ts_nanos: Count = 0
    level: str = ""
    target: str | None = None
    message: str | None = None
    feedback_log_body: str | None = None


_INDEX_LINES = Lines(_Record, lambda value: "thread_name" in value)


def _session_index(reading: Reading) -> None:
    def take(record: _Record) -> None:
        if isinstance(record.id, str):
            renamed_at = times.normalised(record.updated_at)
            reading.emit(
                [Sighting(record.id, title=record.thread_name, title_source="custom", last_at=renamed_at)]
            )

    _INDEX_LINES.read(reading, take)


def _records(
    reading: Reading,
    table: str,
    required: str,
    optional: str = "",
    rest: str = "",
    key: str = "",
    trim: Callable[[Record], Record] | None = None,
) -> Iterator[_Record]:
    with reading.database() as db:
        if db.columns("_sqlx_migrations"):
            for row in db.select("_sqlx_migrations", "version", rest="order by version desc limit 1"):
                reading.coverage.store_version = lenient.coerce(row, _Record).version
                reading.coverage.known_store_version = _KNOWN_MIGRATIONS.get(reading.unit.format)
        for row in db.select(table, required, optional, rest, key=key, trim=trim):
            texts = {
                name: value.decode("utf-8", "replace")
                for name, value in row.items()
                if isinstance(value, bytes)
            }
            yield lenient.coerce(row | texts, _Record)


def _only_given_title(row: Record) -> Record:
    """Until a thread is renamed, its title is its first message, which a fork has from its parent."""
    first, title = row.get("first_user_message"), row.get("title")
    renamed = title if first and title != first else None
    return row | {"title": None, "first_user_message": None, "name": row.get("name") or renamed}


def _catalogue(reading: Reading) -> None:
    sightings = []
    optional = "title name first_user_message tokens_used"
    for row in _records(reading, "threads", "id", optional, trim=_only_given_title):
        sightings.append(
            Sighting(str(row.id), title=row.name, title_source="custom", listed_tokens=row.tokens_used)
        )
    reading.emit(sightings)


def _projection(reading: Reading) -> None:
    rows = _records(reading, "thread_turns", "thread_id turn_id", key="thread_id turn_id")
    turns = Counter(row.thread_id for row in rows)
    reading.emit(Sighting(thread_id, listed_turns=count) for thread_id, count in turns.items() if thread_id)


def _logs(reading: Reading) -> None:
    optional = "ts_nanos target thread_id message feedback_log_body"
    for row in _records(
        reading, "logs", "id ts level", optional, "where level in ('WARN', 'ERROR')", "id ts"
    ):
        ts = times.from_epoch_ms(row.ts * 1000 + row.ts_nanos // 1_000_000)
        log_id = f"{row.ts}.{row.ts_nanos}:{row.id}"
        reading.emit(
            [Log(log_id, row.thread_id, ts, row.level, row.target, row.feedback_log_body or row.message)]
        )


PARSERS: dict[str, Callable[[Reading], None]] = {
    "session-index": _session_index,
    "catalogue": _catalogue,
    "projection": _projection,
    "logs": _logs,
}
