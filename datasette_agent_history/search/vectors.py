"""The file of vectors beside a history, and keeping it current. It holds no text, and can always be made again."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.database import is_damage, is_published
from agent_history_ingest.machine.locations import make_private_file
from agent_history_ingest.model.errors import HistoryError

from ..base.extras import require
from ..base.history import History
from ..base.records import Record
from .ranking import IS_CONCLUSION

VERSION = 1
_SCHEMA = f"""
    begin immediate;
    create table if not exists model (name text, folder text, stamp text);
    create table if not exists threads (thread_id text primary key, stamp text) without rowid;
    create table if not exists passages (item_id text primary key, thread_id text, hash blob, vector blob);
    create index if not exists passages_thread on passages (thread_id);
    create index if not exists passages_hash on passages (hash);
    pragma user_version = {VERSION};
    commit;
"""
_STAMPS = """
    select thread_id, printf('%s %s', updated_at, (
        select count(*) || ' ' || max(rowid) from items where items.thread_id = threads.thread_id
    ))
    from threads order by updated_at desc
"""
# The model reads only the opening of each, and no token is this long on average.
_CHARACTERS = 800
_PASSAGES = f"""
    select item_id, substr(text, 1, {_CHARACTERS}) from items
    where thread_id = ? and origin <> 'copied-context' and trim(text) <> '' and coalesce(form, '') <> 'command'
        and (kind in ('prompt', 'brief', 'unknown') or (kind = 'message' and ({IS_CONCLUSION})))
"""
_SAVED_AT_ONCE = 64

Progress = Callable[[int, int], None]
"""Is told how many threads are done, of how many."""


def file_of(history: History) -> Path:
    return companions.VECTORS.beside(history.path)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        make_private_file(path)
        with closing(sqlite3.connect(path, timeout=30)) as store:
            store.execute("pragma secure_delete = on")
            if (version := store.execute("pragma user_version").fetchone()[0]) > VERSION:
                raise HistoryError(
                    f"{path} was written by a newer release. Delete it, and run `agent-history embed`."
                )
            if not version:
                store.executescript(_SCHEMA)
            yield store
    except (OSError, sqlite3.DatabaseError) as error:
        advice = " Delete it, and run `agent-history embed`." * (
            isinstance(error, sqlite3.Error) and is_damage(error)
        )
        raise HistoryError(
            f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.{advice}"
        ) from None


def model_of(store: sqlite3.Connection) -> tuple[str, Path, str] | None:
    """Its name, its folder and its stamp."""
    row = store.execute("select name, folder, stamp from model").fetchone()
    return row and (row[0], Path(row[1]), row[2])


def embed(history: History, model: str = "", progress: Progress | None = None) -> Record:
    """Only this may download. With no `model`, it is the one used so far, or else the default."""
    require("semantic")
    from . import encoder

    if is_published(history.db):
        raise HistoryError("A published copy has no vectors. Run this on the history that it was made from.")
    name, folder, stamp = "", None, ""
    if file_of(history).exists():
        with _opened(file_of(history)) as store:
            name, folder, stamp = model_of(store) or (name, folder, stamp)
    if model or not (folder and encoder.has_model(folder)):
        folder = encoder.fetch(name := model or name or encoder.DEFAULT_MODEL)
        name = str(folder) if Path(name).expanduser().is_dir() else name
    assert folder
    fresh = encoder.stamp_of(folder)
    encoder.encoder_in(folder, fresh)  # One that cannot run must not cost the vectors of the one before.
    with _opened(file_of(history)) as store, store:
        for table in ("model", *["threads", "passages"] * (fresh != stamp)):
            store.execute(f"delete from {table}")
        store.execute("insert into model values (?, ?, ?)", [name, str(folder), fresh])
    return catch_up(history, progress)


def catch_up(history: History, progress: Progress | None = None) -> Record:
    """Embeds what is new, the latest first. It saves as it goes, so a run that was stopped loses little."""
    require("semantic")
    from .encoder import encoder_in

    with _opened(file_of(history)) as store:
        if not (model := model_of(store)):
            raise HistoryError(f"{file_of(history)} names no model. Run `agent-history embed`.")
        done, embedded = dict(store.execute("select thread_id, stamp from threads")), 0
        due = [row for row in history.db.execute(_STAMPS) if done.get(row[0]) != row[1]]
        for number, (thread_id, stamp) in enumerate(due, 1):
            texts = dict(history.db.execute(_PASSAGES, [thread_id]).fetchall())
            embedded += _store_thread(store, thread_id, texts, lambda new: encoder_in(*model[1:]).packed(new))
            with store:
                store.execute("insert or replace into threads values (?, ?)", [thread_id, stamp])
            if progress:
                progress(number, len(due))
        # Last, for what was forgotten meanwhile.
        kept = json.dumps([thread_id for (thread_id,) in history.db.execute("select thread_id from threads")])
        with store:
            for table in ("threads", "passages"):
                store.execute(
                    f"delete from {table} where thread_id not in (select value from json_each(?))", [kept]
                )
        (passages,) = store.execute("select count(*) from passages").fetchone()
    return {"model": model[0], "file": str(file_of(history)), "embedded": embedded, "passages": passages}


def _store_thread(
    store: sqlite3.Connection,
    thread_id: str,
    texts: dict[str, str],
    encode: Callable[[list[str]], list[bytes]],
) -> int:
    """Returns how many texts were new: one that was embedded anywhere before is not embedded again."""
    hashes = {item_id: hashlib.sha256(text.encode()).digest()[:12] for item_id, text in texts.items()}
    stored = dict(store.execute("select item_id, hash from passages where thread_id = ?", [thread_id]))
    due, count = [item_id for item_id in texts if stored.get(item_id) != hashes[item_id]], 0
    for start in range(0, len(due), _SAVED_AT_ONCE):
        batch, vectors = due[start : start + _SAVED_AT_ONCE], dict[bytes, bytes]()
        for item_id in batch:
            vectors.update(
                store.execute("select hash, vector from passages where hash = ? limit 1", [hashes[item_id]])
            )
        if new := {hashes[each]: texts[each] for each in batch if hashes[each] not in vectors}:
            vectors.update(zip(new, encode(list(new.values())), strict=True))
        count += len(new)
        with store:
            rows = [(each, thread_id, hashes[each], vectors[hashes[each]]) for each in batch]
            store.executemany("insert or replace into passages values (?, ?, ?, ?)", rows)
    with store:
        store.executemany(
            "delete from passages where item_id = ?", [[each] for each in stored.keys() - texts.keys()]
        )
    return count
