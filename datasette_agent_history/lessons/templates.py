"""Which template each failed call belongs to, kept in a cache that catches up whenever it is opened.

A template's id is a hash of its tool and first signature, and calls are taken in time order, so the same history
gives the same ids even if the cache is lost. While the cache lasts, no call ever changes template.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.database import file_behind, is_published
from agent_history_ingest.machine.locations import make_private_file
from agent_history_ingest.model.errors import HistoryError

from .grouping import Grouping
from .signatures import HEAD_CHARACTERS, TAIL_CHARACTERS, VERSION, signature, telling_line

FAILED = "items.status <> 'ok' and items.status = 'failed' and items.origin <> 'copied-context'"
_SCHEMA = f"""
    create table if not exists cases (item_id text primary key, output_chars integer, line text, template_id text);
    create table if not exists signatures (tool text, signature text, template_id text, unique (tool, signature));
    create table if not exists templates (template_id text primary key, tool text, template text);
    pragma user_version = {VERSION};
"""
_OUTPUTS = f"""
    select item_id, output_chars, tool, action = 'run', iif(
        output is not null and output_chars > {HEAD_CHARACTERS + TAIL_CHARACTERS},
        substr(output, 1, {HEAD_CHARACTERS}) || char(10) || substr(output, -{TAIL_CHARACTERS}), coalesce(output, '')
    )
    from items left join item_blobs using (item_id)
    where item_id in (select value from json_each(?)) order by ts, item_id
"""


class Clustering(NamedTuple):
    cases: dict[str, tuple[str, str]]
    """The template's id and the telling line, by item."""
    templates: dict[str, tuple[str, str]]
    """The tool and the template, by id."""


def clustering(db: sqlite3.Connection) -> Clustering:
    with _cache(db) as cache:
        if _new_failures(db, cache):
            cache.execute("begin immediate")
            _catch_up(db, cache, _new_failures(db, cache))
            cache.execute("commit")
        cases = cache.execute("select item_id, template_id, line from cases where template_id is not null")
        templates = cache.execute("select template_id, tool, template from templates")
        return Clustering({row[0]: row[1:] for row in cases}, {row[0]: row[1:] for row in templates})


@contextmanager
def _cache(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    history = file_behind(db)
    path = companions.ERRORS.beside(history)
    in_memory = is_published(db) or not os.access(history.parent, os.W_OK)
    try:
        if not in_memory:
            _drop_if_unusable(path)
            make_private_file(path)
        with closing(
            sqlite3.connect(":memory:" if in_memory else path, timeout=30, isolation_level=None)
        ) as cache:
            if not cache.execute("pragma user_version").fetchone()[0]:
                cache.executescript(_SCHEMA)
            yield cache
    except OSError as error:
        raise HistoryError(f"Cannot write {path}: {error.strerror}.") from None


def _drop_if_unusable(path: Path) -> None:
    if path.exists():
        try:
            with closing(sqlite3.connect(path, timeout=30)) as cache:
                usable = cache.execute("pragma user_version").fetchone()[0] in (0, VERSION)
        except sqlite3.DatabaseError:
            usable = False
        if not usable:
            path.unlink()


def _new_failures(db: sqlite3.Connection, cache: sqlite3.Connection) -> list[str]:
    seen = set(cache.execute("select item_id, output_chars from cases"))
    failures = db.execute(f"select item_id, output_chars from items indexed by items_not_ok where {FAILED}")
    return [item_id for item_id, size in failures if (item_id, size) not in seen]


def _catch_up(db: sqlite3.Connection, cache: sqlite3.Connection, item_ids: list[str]) -> None:
    grouping = Grouping(cache.execute("select template_id, tool, template from templates order by rowid"))
    for item_id, size, tool, is_command, output in db.execute(_OUTPUTS, [json.dumps(item_ids)]):
        line = telling_line(output, bool(is_command))
        template_id = line and _template_of(cache, grouping, tool or "", signature(line))
        cache.execute("insert or replace into cases values (?, ?, ?, ?)", [item_id, size, line, template_id])


def _template_of(cache: sqlite3.Connection, grouping: Grouping, tool: str, text: str) -> str:
    sql = "select template_id from signatures where tool = ? and signature = ?"
    if known := cache.execute(sql, [tool, text]).fetchone():
        return str(known[0])
    template = grouping.place(tool, text, hashlib.sha256(f"{tool}\n{text}".encode()).hexdigest()[:10])
    cache.execute("insert into signatures values (?, ?, ?)", [tool, text, template.id])
    cache.execute(
        "insert into templates values (?, ?, ?) on conflict do update set template = excluded.template",
        [template.id, tool, " ".join(template.words)],
    )
    return template.id
