"""The ways of retrieving, and the order in which their sessions come."""

import json
import math
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.query import Query
from ..notes.tags import TITLE
from ..questions.macros import expand
from ..sessions.excerpts import places
from ..sessions.selection import SELECTED

COLUMNS = {
    "": (),
    "dialogue": ("dialogue", "dialogue_parts"),
    "tools": ("call", "input", "output", "other_parts"),
}
# In the order of the index's columns: dialogue, its parts, reasoning and notices, call, input, output, parts.
_BM25 = "bm25(items_fts, 4.0, 2.0, 1.0, 2.0, 1.0, 1.0, 1.0)"
COMMON, MOST_RANKED = 20_000, 200_000
_MOST_SPREAD_MATCHES = 60_000
_MOST_SPREAD_TERMS = 12
_TITLE_BOOST = 1.5
_BOOST_PER_LOG_MATCH = 0.15

_BEST_BY_THREAD = expand(f"""
    with hits as materialized (
        select rowid as id, {_BM25} as score from items_fts
        where items_fts match :expression and (not :narrowed or +rowid in (
            select id from items where thread_id in (select value from json_each(:threads))
        ))
    )
    select thread_id, kind in {DIALOGUE_KINDS} as is_dialogue, id, -min(score), count(*)
    from hits cross join items using (id)
    where in_period(items.ts) and (:tool = '' or items.tool = :tool collate nocase)
        and (:only <> 'tools' or items.kind = 'tool_call')
        and +items.thread_id in (select value from json_each(:threads))
    group by 1, 2
""")
_COUNTS = expand("""
    select thread_id, count(*) from items_fts cross join items on items.id = items_fts.rowid
    where items_fts match :expression and in_period(items.ts) and +items_fts.rowid in (
        select id from items where thread_id in (select value from json_each(:threads))
    )
    group by 1
""")
_THREADS = expand(f"""
    select thread_id, lineage_id, tool_calls + response_count + prompts from chosen
    where {SELECTED}
        and (:since = '' or updated_at >= since_time(:since, :tz))
        and (:until = '' or started_at < until_time(:until, :tz))
    order by updated_at desc
""")


class Hit(NamedTuple):
    is_dialogue: bool
    score: float
    row_id: int
    thread_id: str


@dataclass(eq=False, repr=False)
class Candidate:
    """A session that matches."""

    best: Hit | None = None
    count: int = 0
    titled_thread: str | None = None
    is_spread: bool = False
    """No one item has every term, but the session does."""

    def add(self, hit: Hit, count: int) -> None:
        self.best, self.count = max(hit, self.best or hit), self.count + count


@dataclass(eq=False, repr=False)
class Retrieval:
    db: sqlite3.Connection
    query: Query
    values: Mapping[str, str]
    only: str = ""
    found: dict[str, Candidate] = field(default_factory=dict)
    is_narrowed: bool = False
    skipped_tools: bool = False

    def __post_init__(self) -> None:
        threads = self.db.execute(_THREADS, self.values).fetchall()
        self._lineages = {thread_id: lineage_id for thread_id, lineage_id, _ in threads}
        self._sizes = {thread_id: size for thread_id, _, size in threads}

    def _count(self, query: Query, only: str) -> int:
        """Stops just past MOST_RANKED."""
        sql = "select count(*) from (select 1 from items_fts where items_fts match ? limit ?)"
        return int(self.db.execute(sql, [query.expression(COLUMNS[only]), MOST_RANKED + 1]).fetchone()[0])

    def _candidates(self, query: Query, only: str, narrowed: bool = False) -> dict[str, Candidate]:
        threads, room = [], MOST_RANKED
        for thread_id, size in self._sizes.items():
            if narrowed and room < 0:
                self.is_narrowed = True
                break
            threads.append(thread_id)
            room -= size
        values = {**self.values, "only": only, "narrowed": narrowed, "threads": json.dumps(threads)}
        values["expression"] = query.expression(COLUMNS[only])
        found: dict[str, Candidate] = {}
        for thread_id, is_dialogue, row_id, score, count in self.db.execute(_BEST_BY_THREAD, values):
            hit = Hit(bool(is_dialogue), score, row_id, thread_id)
            found.setdefault(self._lineages[thread_id], Candidate()).add(hit, count)
        return found

    def from_items(self, fills_page: Callable[[], bool]) -> None:
        # Every use of a prefix first gathers all its matches, and adds nothing to a word that is everywhere.
        whole = replace(self.query, terms=tuple(replace(term, is_prefix=False) for term in self.query.terms))
        if sum(self._sizes.values()) > 2 * MOST_RANKED and self._count(whole, self.only) > MOST_RANKED:
            self.query = whole
        matches = self._count(self.query, self.only)
        # Most of a common word's matches are in tool text, which cannot reach a page that dialogue fills.
        if matches > COMMON and not (self.only or self.values["tool"]):
            narrowed = matches > MOST_RANKED and self._count(self.query, "dialogue") > MOST_RANKED
            self.found = self._candidates(self.query, "dialogue", narrowed)
            self.skipped_tools = fills_page()
        if not self.skipped_tools:
            self.found = self._candidates(self.query, self.only, matches > MOST_RANKED)

    def recount(self, lineage_ids: set[str]) -> None:
        """Where tool text went unranked, it still counts among the matches of the sessions shown."""
        if not self.skipped_tools:
            return
        threads = [thread_id for thread_id, lineage_id in self._lineages.items() if lineage_id in lineage_ids]
        values = {**self.values, "expression": self.query.expression(), "threads": json.dumps(threads)}
        counts = self.db.execute(_COUNTS, values).fetchall()
        for lineage_id in lineage_ids:
            self.found[lineage_id].count = 0
        for thread_id, count in counts:
            self.found[self._lineages[thread_id]].count += count

    def from_titles(self) -> None:
        if self.only == "tools" or self.values["tool"]:
            return
        sql = "select thread_id from titles_fts where titles_fts match ? order by thread_id"
        threads = [thread_id for (thread_id,) in self.db.execute(sql, [self.query.expression()])]
        sql = "select subject_id, value from tags where subject_kind = 'thread' and key = ?"
        for thread_id, title in self.db.execute(sql, [TITLE]):
            if len({place.term for place in places(title or "", self.query)}) == len(self.query.terms):
                threads.append(thread_id)
        for thread_id in filter(self._lineages.__contains__, threads):
            self.found.setdefault(self._lineages[thread_id], Candidate()).titled_thread = thread_id

    def from_spread_terms(self) -> None:
        """People remember a session's words, not which message each was in."""
        singles = [Query(self.query.text, (term,)) for term in self.query.terms]
        if not 1 < len(singles) <= _MOST_SPREAD_TERMS:
            return
        counts = {single: self._count(single, self.only) for single in singles}
        if not all(counts.values()) or sum(counts.values()) > _MOST_SPREAD_MATCHES:
            return
        by_term = [self._candidates(single, self.only) for single in singles]
        for lineage_id in set(by_term[0]).intersection(*by_term) - self.found.keys():
            parts = [each[lineage_id] for each in by_term]
            hits = [part.best for part in parts if part.best]
            score = sum(hit.score * (2 if hit.is_dialogue else 1) for hit in hits)
            best = max(hits)._replace(score=score)
            self.found[lineage_id] = Candidate(best, sum(part.count for part in parts), is_spread=True)

    def standings(self) -> dict[str, tuple[int, float]]:
        """Greater is better: first the kind of match, then its score."""
        together = [each.best.score for each in self.found.values() if each.best and not each.is_spread]
        top = max(together, default=1)
        standings = {}
        for lineage_id, each in self.found.items():
            in_dialogue = each.titled_thread or (each.best and each.best.is_dialogue)
            score = (
                each.best.score if each.best and (each.best.is_dialogue or not each.titled_thread) else top
            )
            boost = _TITLE_BOOST if each.titled_thread else 1
            score *= boost + _BOOST_PER_LOG_MATCH * math.log(each.count or 1)
            standings[lineage_id] = (0 if each.is_spread else 2 if in_dialogue else 1, score)
        return standings
