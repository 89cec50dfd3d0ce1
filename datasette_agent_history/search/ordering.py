"""One order from every kind of evidence: what the query names, its very text, its words, its date and its meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from agent_history_ingest.model.periods import time_zone

from ..base.query import Query, Term, parse
from ..questions.macros import expand
from .dates import hint_in
from .exact import Candidate, Retrieval
from .naming import Named, named_by
from .ranking import Ranking
from .words import is_id, is_pasted, words_of

# A session with none of the words is listed only if a passage of it is this near in meaning.
_NEAR_ENOUGH = 0.35
_PASTED_WORDS = 4
_NAMED, _LITERAL, _LIKELY = 2, 1, 0


class Nearness(NamedTuple):
    """Of a session to the query, in meaning."""

    item_id: str
    """Its nearest passage."""
    cosine: float
    overall: float
    """The cosine of the mean of its passages."""


Nearest = Mapping[str, Nearness]


@dataclass(frozen=True)
class Finding:
    """Why a session is listed."""

    matched: str
    row_id: int | None = None
    """The item that answers best."""
    titled_thread: str | None = None
    count: int = 1
    standing: tuple[float, ...] = ()
    """Greater is better."""
    named: Named | None = None


def exact_findings(retrieval: Retrieval) -> dict[str, Finding]:
    standings = retrieval.standings()
    return {each: _finding(found, standings[each]) for each, found in retrieval.found.items()}


def _finding(found: Candidate, standing: tuple[float, ...]) -> Finding:
    matched = "session" if found.is_spread else "item" if found.best else "title"
    return Finding(matched, found.best and found.best.row_id, found.titled_thread, found.count or 1, standing)


class Order:
    def __init__(self, exact: Retrieval, strict: Mapping[str, Finding], query: Query) -> None:
        """`strict` are the findings of `exact`."""
        self.exact, self.strict, self.query, self.scope = exact, strict, query, exact.scope
        self.hint = hint_in(query.text, time_zone(self.scope.values["tz"]))
        self.subject = parse(query.text.replace(self.hint.text, " ", 1)) if self.hint else query
        words = [] if is_id(query.text) else words_of(self.scope.db, self.subject, bool(self.hint))
        self.ranking = Ranking(self.scope, words)

    def findings(self, nearest: Nearest) -> dict[str, Finding]:
        found = self._likely(nearest)
        # Many sessions brush past a path or an error. The one that met it most often was about it.
        is_code = is_pasted(self.query)
        for lineage_id, each in self._literal().items():
            found[lineage_id] = replace(each, standing=(_LITERAL, each.count * is_code, *each.standing))
        for place, named in reversed(list(enumerate(named_by(self.scope, self.query.text)))):
            finding = Finding(named.by, named.row_id, standing=(_NAMED, -place), named=named)
            found[self.scope.lineages[named.thread_id]] = finding
        return found

    def _literal(self) -> dict[str, Finding]:
        """The sessions that hold the whole query as it stands, if it looks pasted rather than remembered."""
        terms, exact = self.query.terms, self.exact
        together = {each: found for each, found in self.strict.items() if found.matched != "session"}
        if any(term.is_unspaced or term.stand_ins for term in terms):
            return together
        words = self.query.words
        is_said = any(
            each.titled_thread or (each.best and each.best.is_dialogue) for each in exact.found.values()
        )
        if is_said and len(words) < _PASTED_WORDS and not is_pasted(self.query):
            return {}
        if together and words == terms[0].words:
            return together
        if together and (whole := self._holders(Term(words, len(words[-1]) > 2 and not terms[-1].is_quoted))):
            return whole
        # An error comes back with other line numbers, ports and times.
        runs = [tuple(run) for is_word, run in groupby(words, str.isalpha) if is_word]
        if sum(map(len, runs)) == len(words) or max(map(len, runs), default=0) <= _PASTED_WORDS:
            return {}
        if any(term.is_quoted for term in terms):
            return {}
        return self._holders(*(Term(run, is_prefix=False) for run in runs)) or self._holders(
            Term(max(runs, key=len), is_prefix=False)
        )

    def _holders(self, *phrases: Term) -> dict[str, Finding]:
        retrieval = Retrieval(self.scope, Query(self.query.text, phrases))
        retrieval.from_items(fills_page=lambda: False)
        return exact_findings(retrieval)

    def _likely(self, nearest: Nearest) -> dict[str, Finding]:
        ranking = self.ranking
        ranking.gather(sorted(self.strict, key=lambda each: self.strict[each].standing, reverse=True))
        ranking.admit(self.exact.found)
        scores = ranking.scores()
        top = max(scores.values(), default=0) or 1
        scores = {each: score / top for each, score in scores.items()}
        found = {each: self._by_words(each) for each in scores}
        quoted = [word for word in ranking.words if word.term.is_quoted]
        for lineage_id, near in nearest.items():
            # The passage is that of whichever counts for more, words or meaning.
            by_words = scores.get(lineage_id, 0)
            if (
                not quoted
                and near.cosine > max(by_words, _NEAR_ENOUGH)
                and (row := self._row_of(near.item_id))
            ):
                found[lineage_id] = replace(found.get(lineage_id, Finding("meaning")), row_id=row[0])
            if lineage_id in found:
                scores[lineage_id] = by_words + near.cosine + near.overall
        if self.hint:
            nearness = self.hint.nearness_of(self.scope)
            if not ranking.words:
                scores = {each: 1 for each, near in nearness.items() if near == 1}
                found = {each: Finding("date", titled_thread=each) for each in scores}
            scores = {each: score * (1 + nearness.get(each, 0)) for each, score in scores.items()}
        return {
            each: replace(found[each], standing=(_LIKELY, score))
            for each, score in scores.items()
            if all(each in ranking.found and ranking.found[each].has(word) for word in quoted)
        }

    def _row_of(self, item_id: str) -> list[int]:
        """Empty if it is gone, or outside the period."""
        sql = expand("select id from items where item_id = :item and in_period(ts)")
        return [row_id for (row_id,) in self.scope.db.execute(sql, {**self.scope.values, "item": item_id})]

    def _by_words(self, lineage_id: str) -> Finding:
        evidence = self.ranking.found[lineage_id]
        if not evidence.items:
            return Finding("title", titled_thread=next(iter(evidence.in_title.values()), lineage_id))
        exact = self.exact.found.get(lineage_id)
        is_spread = exact.is_spread if exact else len(evidence.often) > 1
        row_id = max(evidence.items, key=evidence.items.__getitem__)
        return Finding("session" if is_spread else "item", row_id, count=len(evidence.items))
