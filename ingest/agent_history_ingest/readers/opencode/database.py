"""OpenCode's database: which sessions have changed, and the messages of each from whichever tables hold them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from ...reader_api import (
    Claim,
    ForeignDatabase,
    Reading,
    Record,
    Revisits,
    Visit,
    lenient,
)
from .conversation import rows_of
from .records import Entry, Part, Session, as_text, with_parts, without_http_details

Shape = TypeVar("Shape")

# A session's `share_url` lets anyone read it, and tokens sit in other tables: only these are ever selected.
_SESSION_COLUMNS = "id directory time_created"
_OPTIONAL_SESSION_COLUMNS = "parent_id fork_session_id title version agent time_archived"
_MESSAGE_COLUMNS = {
    "message": "id session_id time_created time_updated data",
    "part": "id message_id session_id time_created time_updated data",
    "session_message": "id session_id type seq time_created time_updated data",
}
_KNOWN_MIGRATIONS = {"session": 38, "session_v2": 59}


def read(reading: Reading) -> None:
    revisits = Revisits(reading)
    with reading.database() as db:
        store = _Store(db, reading.is_replay)
        for session in store.sessions.values():
            if visit := revisits.begin(session.id, session, store.changes_of(session)):
                visit.lines += 1
                entries = store.entries(session, visit)
                reading.emit(rows_of(session, entries, store.claims(session, entries), visit))
        migrations = sum(1 for _ in db.select("migration", "id")) if db.columns("migration") else None
        unread = db.peek("session_part", "select count(*) from session_part") if store.has_parts else []
    revisits.finish()
    coverage = reading.coverage
    coverage.store_version, coverage.present = migrations, list(store.sessions)
    coverage.known_store_version = _KNOWN_MIGRATIONS[store.session_tables[-1]]
    if unread and unread[0][0]:
        coverage.unknown_types["table session_part"] = unread[0][0]


class _Store:
    def __init__(self, db: ForeignDatabase, is_replay: bool) -> None:
        self._db = db
        self.session_tables = [table for table in _KNOWN_MIGRATIONS if db.columns(table)] or ["session"]
        self.has_parts = not is_replay and bool(db.columns("session_part"))
        found = {
            row["id"]: lenient.coerce(row, Session)
            for table in self.session_tables
            for row in db.select(table, _SESSION_COLUMNS, _OPTIONAL_SESSION_COLUMNS, trim=as_text)
        }
        self.sessions = {each.id: each for each in sorted(found.values(), key=lambda s: s.id) if each.id}
        needed = ["session_message"] if "session_v2" in self.session_tables else ["message", "part"]
        # Rows change in place and are deleted without touching their session's row.
        self._changes: dict[str, dict[str, object]] = {}
        for table, columns in _MESSAGE_COLUMNS.items():
            if table in needed or db.columns(table):
                list(db.select(table, columns, rest="limit 0"))
                sql = f"select session_id, count(*), total(time_updated % 1000000007) from {table} group by 1"
                self._changes[table] = {session_id: rest for session_id, *rest in db.peek(table, sql)}

    def changes_of(self, session: Session) -> list[object]:
        return [changes.get(session.id) for changes in self._changes.values()]

    def _rows(
        self, table: str, session: Session, order: str, kind: type[Shape], seen: Visit
    ) -> Iterator[tuple[Record, Shape]]:
        if session.id not in self._changes.get(table, ()):
            return
        rest = f"where session_id = ? order by {order}"
        for row in self._db.select(
            table, _MESSAGE_COLUMNS[table], rest=rest, parameters=[session.id], trim=without_http_details
        ):
            seen.lines += 1
            try:
                yield row, lenient.decode(row["data"] if isinstance(row["data"], str) else "", kind)
            except ValueError:
                seen.problems.append(f"{table} {row['id']}: not a readable JSON object")

    def entries(self, session: Session, seen: Visit) -> list[Entry]:
        """An upgrade copies the old tables' messages and loses some usage, so the originals come first."""
        parts = defaultdict(list)
        for row, part in self._rows("part", session, "time_created, id", Part, seen):
            parts[row["message_id"]].append(part)
        old = [
            with_parts(_placed(entry, row, entry.role), parts[row["id"]])
            for row, entry in self._rows("message", session, "time_created, id", Entry, seen)
        ]
        new = [
            _placed(entry, row, row["type"])
            for row, entry in self._rows("session_message", session, "seq, id", Entry, seen)
        ]
        ids, until = {entry.id for entry in old}, max((entry.created or 0 for entry in old), default=-1)
        return old + [entry for entry in new if entry.id not in ids and (entry.created or 0) > until]

    def claims(self, session: Session, entries: list[Entry]) -> Iterator[Claim]:
        if session.fork_session_id:
            yield Claim(session.id, session.fork_session_id, "fork", "fork_session_id")
        elif session.parent_id:
            yield Claim(session.id, session.parent_id, "subagent", "parent_id")
        elif copied := [e.created for e in entries if e.created and e.created < (session.time_created or 0)]:
            # Nothing records a 1.x fork, but its copies keep their times. Shared rows must confirm the match.
            for owner in self._owners(max(copied)):
                yield Claim(session.id, owner, "fork", "time of the last copied message", certainty="hint")

    def _owners(self, created: int) -> Iterator[str]:
        for table in self._changes.keys() - {"part"}:
            sql = f"select distinct session_id from {table} where time_created = ?"
            for (session_id,) in self._db.peek(table, sql, [created]):
                if (holder := self.sessions.get(session_id)) and (holder.time_created or 0) <= created:
                    yield session_id


def _placed(entry: Entry, row: Record, kind: object) -> Entry:
    created = row["time_created"]
    entry.id, entry.type = str(row["id"]), str(kind or "")
    entry.created = created if isinstance(created, int) else entry.time.created
    return entry
