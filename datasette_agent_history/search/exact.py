"""The sessions that have every word of a query as it was typed, and their order."""

import json
import math
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.query import Query
from ..notes.tags import TITLE
from ..questions.macros import expand
from ..sessions.excerpts import places
from .english import FILLERS
from .scope import Scope
from .words import count_in

COLUMNS = {
    "": (),
    "dialogue": ("dialogue", "dialogue_parts"),
    "tools": ("call", "input", "output", "other_parts"),
}
# In the order of the index's columns: dialogue, its parts, reasoning and notices, call, input, output, parts.
_BM25 = "bm25(items_fts, 4.0, 2.0, 1.0, 2.0, 1.0, 1.0, 1.0)"
COMMON, MOST_RANKED = 20_000, 200_000
_LARGE = 50_000
_MOST_SPREAD_MATCHES = 60_000
_MOST_SPREAD_TERMS = 12
# Listing this many items of the sessions that are left costs about as much as scoring one match.
_ITEMS_PER_MATCH = 5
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


def _whole(query: Query, only: Container[str] | None = None) -> Query:
    """Its words, or `only` these, match no longer ones."""
    terms = (
        replace(term, is_prefix=False) if only is None or term.words[-1].lower() in only else term
        for term in query.terms
    )
    return replace(query, terms=tuple(terms))


@dataclass(eq=False, repr=False)
class Retrieval:
    scope: Scope
    query: Query
    found: dict[str, Candidate] = field(default_factory=dict)
    is_narrowed: bool = False
    is_common: bool = False
    skipped_tools: bool = False

    def __post_init__(self) -> None:
        self.db, self.values, self.only = self.scope.db, self.scope.values, self.scope.only
        self._lineages = self.scope.lineages

    def _count(self, query: Query, only: str, most: int = MOST_RANKED) -> int:
        """Stops just past `most`."""
        return count_in(self.db, "items_fts", query.expression(COLUMNS[only]), most + 1)

    def _recent(self, is_too_common: bool) -> list[str] | None:
        if not is_too_common:
            return None
        threads = self.scope.first(MOST_RANKED)
        self.is_narrowed |= len(threads) < len(self._lineages)
        return threads

    def _candidates(self, query: Query, only: str, within: list[str] | None = None) -> dict[str, Candidate]:
        threads = list(self._lineages) if within is None else within
        values = {**self.values, "only": only, "narrowed": within is not None, "threads": json.dumps(threads)}
        values["expression"] = query.expression(COLUMNS[only])
        found: dict[str, Candidate] = {}
        for thread_id, is_dialogue, row_id, score, count in self.db.execute(_BEST_BY_THREAD, values):
            hit = Hit(bool(is_dialogue), score, row_id, thread_id)
            found.setdefault(self._lineages[thread_id], Candidate()).add(hit, count)
        return found

    def from_items(self, fills_page: Callable[[], bool]) -> None:
        if self.query.terms[4:] and sum(self.scope.sizes.values()) > _LARGE:
            self.query = _whole(self.query, FILLERS)
        # Few messages have a whole question, and its three longest words show that at little cost.
        longest = sorted(self.query.terms, key=lambda term: -len("".join(term.words)))
        if longest[4:] and (most := self._count(Query("", tuple(longest[:3])), self.only, COMMON)) <= COMMON:
            self.found = self._candidates(self.query, self.only) if most else {}
            return
        # Every use of a prefix first gathers all its matches, and adds nothing to a word that is everywhere.
        whole = _whole(self.query)
        if sum(self.scope.sizes.values()) > 2 * MOST_RANKED and self._count(whole, self.only) > MOST_RANKED:
            self.query = whole
        matches = self._count(self.query, self.only)
        # Most of a common word's matches are in tool text, which cannot reach a page that dialogue fills.
        self.is_common = matches > COMMON and not (self.only or self.values["tool"])
        if self.is_common:
            narrowed = matches > MOST_RANKED and self._count(self.query, "dialogue") > MOST_RANKED
            self.found = self._candidates(self.query, "dialogue", self._recent(narrowed))
            self.skipped_tools = fills_page()
        if matches and not self.skipped_tools:
            self.found = self._candidates(self.query, self.only, self._recent(matches > MOST_RANKED))

    def whole_counts(self, lineage_ids: set[str]) -> Counter[str]:
        """Where tool text went unranked, it still counts among the matches of the sessions shown."""
        counts = Counter[str]()
        if self.skipped_tools:
            threads = json.dumps(self.scope.threads_of(lineage_ids))
            values = {**self.values, "expression": self.query.expression(), "threads": threads}
            for thread_id, count in self.db.execute(_COUNTS, values):
                counts[self._lineages[thread_id]] += count
        return counts

    def from_titles(self) -> None:
        if not self.scope.has_prose:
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
        # A prefix gathers all its matches before it gives one, so first see whether the whole words are too many.
        for form in (_whole, replace):
            counts: dict[Query, int] = {}
            for single in singles:
                room = _MOST_SPREAD_MATCHES - sum(counts.values())
                counts[single] = self._count(form(single), self.only, room)
                if counts[single] > room:
                    return
        left, by_term = self.scope.lengths.keys() - self.found.keys(), []
        for single in sorted(singles, key=counts.__getitem__):
            threads = self.scope.threads_of(left)
            are_few = sum(map(self.scope.sizes.__getitem__, threads)) < _ITEMS_PER_MATCH * counts[single]
            by_term.append(self._candidates(single, self.only, threads if are_few else None))
            if not (left := left & by_term[-1].keys()):
                return
        for lineage_id in left:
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
