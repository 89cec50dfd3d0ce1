"""Where the redactor is set up for every way out of a history. It knows each value that any part reveals.

Finding those means reading everything, so a file beside the history remembers where each was found. It holds
places and short hashes, never a value. Only threads that have changed are read again.
"""

import hashlib
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from agent_history_ingest.archive.outputs import Outputs, has_any
from agent_history_ingest.machine import companions
from agent_history_ingest.machine.config import Redaction
from agent_history_ingest.machine.database import is_published
from agent_history_ingest.machine.locations import write_private_file
from agent_history_ingest.model.errors import HistoryError

from ..base.history import History
from ..base.waiting import explained_if_slow
from .redactor import Redactor, Spans
from .scanning import Text, every_text, texts_at, texts_of_threads, texts_outside_threads

if TYPE_CHECKING:
    from .ahead import Ahead

NAMES = ("user", "host", "turn")
"""The kinds to keep for the person's own agents and stores, which need paths and ids as they are."""
_SCANNING = "Scanning the history for secrets to redact. Next time, only what has changed is scanned."
# An item that is read again gets a new rowid, unless it was the last. Its file's entry changes even then.
_MARKS = """
    select
        threads.*,
        (select count(*) || ' ' || max(rowid) from items where thread_id = threads.thread_id),
        (select count(*) from events where thread_id = threads.thread_id),
        (select count(*) from logs where thread_id = threads.thread_id),
        (
            select group_concat(printf('%s %s %s %s', size, mtime_ns, watermark, side_files))
            from sightings join ingest_ledger using (source_id, path) where thread_id = threads.thread_id
        )
    from threads order by started_at, thread_id
"""


class _Scanned(msgspec.Struct, array_like=True):
    mark: str
    places: dict[str, tuple[str, str]]
    """The table and the row in which the thread first reveals a value, by the value's hash."""


class _Remembered(msgspec.Struct, forbid_unknown_fields=True):
    threads: dict[str, _Scanned] = {}
    spans: dict[str, Spans] = {}
    """Where the values stand in the texts that are learnt from, by a hash of the rules and the text."""


_lock = threading.Lock()
_latest: dict[tuple[Path, Redaction, tuple[str, ...]], tuple[str, Redactor]] = {}


@lru_cache(maxsize=4)
def _marks(db: sqlite3.Connection, scan: tuple[object, ...], *_versions: int) -> dict[str, str]:
    """It reads an index of every item, so a server's connections do it again only after a write."""
    return {row[0]: _hash((*scan, *row)) for row in db.execute(_MARKS)}


def redactor_for(history: History, kept_kinds: tuple[str, ...] = ()) -> Redactor:
    """Call it in the transaction that reads the text, or after the text is read."""
    db, path, settings = history.db, history.path.absolute(), history.redaction
    with _lock:
        rules = (_own_rules(), settings.patterns, settings.exceptions)
        # A scan that was made while the archive was away has not seen all the text.
        is_partial = has_any(db) and not Outputs(path).folder.exists()
        (version,) = db.execute("pragma main.data_version").fetchone()
        marks = _marks(db, (rules, is_partial), version, db.total_changes)
        outside = list(texts_outside_threads(db))
        state, key = _hash((marks, outside)), (path, settings, kept_kinds)
        if key not in _latest or _latest[key][0] != state:
            redactor = Redactor(settings, kept_kinds)
            _learn_machines(db, redactor, "main")
            for text, spans in _revealing(db, path, marks, settings, _hash(rules)):
                redactor.take_spans(text.content, spans)
                redactor.learn(text.content, text.place)
            for text in outside:
                redactor.learn(text.content, text.place)
            _latest[key] = state, redactor
        return _latest[key][1]


def redactor_for_facts(history: History, with_tags: bool) -> Redactor:
    """Without tags a push of facts holds no prose, and so is not made to wait for a scan of every text."""
    kept_kinds = (*NAMES, "email")
    return redactor_for(history, kept_kinds) if with_tags else Redactor(history.redaction, kept_kinds)


@contextmanager
def counting_redactor(history: Path, settings: Redaction) -> Iterator[tuple[Redactor, "Ahead"]]:
    """A new one for `learn_history`, whose counts are one publication's own. Enter with no database open."""
    from .ahead import working_ahead

    redactor = Redactor(settings)
    with working_ahead(history) as ahead:
        ahead.scan(redactor, settings)
        yield redactor, ahead
        ahead.stop()


def learn_history(db: sqlite3.Connection, redactor: Redactor, schema: str = "main") -> None:
    """From every text, and not only from the remembered places, so that each place is counted."""
    _learn_machines(db, redactor, schema)
    for text in every_text(db, schema):
        redactor.learn(text.content, text.place)


def _learn_machines(db: sqlite3.Connection, redactor: Redactor, schema: str) -> None:
    for host_id, hostname, user in db.execute(
        f"select host_id, hostname, os_user from {schema}.provenance"
    ).fetchall():
        for name in (hostname, (hostname or "").partition(".")[0], host_id):
            redactor.name("host", name)
        redactor.name("user", user)


def _revealing(
    db: sqlite3.Connection, history: Path, marks: dict[str, str], settings: Redaction, rules: str
) -> list[tuple[Text, Spans]]:
    """The texts of one place for each value."""
    path = companions.REDACTION.beside(history)
    stored, scanner = _load(path), cache(lambda: Redactor(settings))
    current, revealing = _Remembered(_scanned(db, marks, stored.threads, scanner)), []
    first: dict[str, tuple[str, str]] = {}
    for scanned in current.threads.values():
        for value, place in scanned.places.items():
            first.setdefault(value, place)
    for text in texts_at(db, list(dict.fromkeys(first.values()))):
        key = hashlib.sha256(rules.encode() + text.content).hexdigest()[:24]
        current.spans[key] = stored.spans[key] if key in stored.spans else scanner().spans_in(text.content)
        revealing.append((text, current.spans[key]))
    if current != stored and not is_published(db) and os.access(history.parent, os.W_OK):
        try:
            write_private_file(path, msgspec.json.encode(current), durable=False)
        except OSError as error:
            raise HistoryError(f"Cannot write {path}: {error.strerror}.") from None
    return revealing


def _scanned(
    db: sqlite3.Connection,
    marks: dict[str, str],
    stored: dict[str, _Scanned],
    scanner: Callable[[], Redactor],
) -> dict[str, _Scanned]:
    stale = [thread for thread, mark in marks.items() if thread not in stored or stored[thread].mark != mark]
    found: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for text in explained_if_slow(texts_of_threads(db, stale), _SCANNING) if stale else ():
        for start, end, _ in scanner().spans_in(text.content):
            found[text.thread_id].setdefault(_hash(text.content[start:end]), (text.table, text.place))
    known = stored | {thread: _Scanned(marks[thread], found[thread]) for thread in stale}
    return {thread: known[thread] for thread in marks}


def _load(path: Path) -> _Remembered:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Remembered)
    except (OSError, ValueError, msgspec.DecodeError):
        return _Remembered()


@cache
def _own_rules() -> str:
    """Any change to this package may change what a scan finds."""
    return _hash([path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))])


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode("utf-8", "replace")).hexdigest()[:16]
