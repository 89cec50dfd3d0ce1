"""The ranking that forgives: a session scores for whichever of the words it has, in whatever form.

docs/search.md explains the formula. Every weight is a constant at the top of this file.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.query import Query
from ..notes.tags import TITLE
from ..questions.macros import expand
from ..sessions.excerpts import places
from .exact import COLUMNS, Candidate
from .scope import Scope
from .words import Word, count_in, opening

_ALONG_THE_WAY, _REASONING, _TOOL_TEXT = 0.75, 0.5, 0.25
_PIECE, _PAIR, _APART = 0.5, 0.3, 1
_K1, _B = 1.2, 0.75
# How many matches are read across the whole history, and in how many items the commoner words are then looked for.
_MOST_READ, _MOST_IN_TOOLS, _ROOM = 2_500, 300, 4_000

IS_CONCLUSION = """
    items.form is not null or coalesce((
        select next.kind from items as next where next.thread_id = items.thread_id and next.seq > items.seq
        order by next.seq limit 1
    ), '') not in ('tool_call', 'message', 'reasoning')
"""
_WEIGHT = f"""
    case
        when kind = 'prompt' or (kind = 'message' and ({IS_CONCLUSION})) then 1
        when kind in {DIALOGUE_KINDS} then {_ALONG_THE_WAY}
        when kind = 'reasoning' then {_REASONING}
        else {_TOOL_TEXT}
    end
"""
_MATCHES = expand(f"""
    select asked.key, items.id, thread_id, {_WEIGHT}, -bm25({{index}}, 1.0, 0.5)
    from json_each(:expressions) as asked cross join {{index}} on {{index}} match asked.value
    cross join items on items.id = {{index}}.rowid
    where {{narrowed}} in_period(items.ts) and (:tool = '' or tool = :tool collate nocase)
        and case :only when 'tools' then kind = 'tool_call' when 'dialogue' then kind in {DIALOGUE_KINDS} else 1 end
""")
_NARROWED = """
    +{index}.rowid in (
        select id from items where thread_id in (select value from json_each(:threads))
        union all select value from json_each(:found)
    ) and
"""


@dataclass(frozen=True, eq=False, repr=False)
class _Lookup:
    words: tuple[Word, ...]
    """One, or two that stand near each other."""
    index: str
    expression: str
    count: int


@dataclass(eq=False, repr=False)
class Evidence:
    """What one session has of the query."""

    items: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """The score of each message or call."""
    often: dict[tuple[Word, ...], float] = field(default_factory=lambda: defaultdict(float))
    in_title: dict[Word, str] = field(default_factory=dict)
    """With the thread whose title it is."""

    def has(self, word: Word) -> bool:
        return (word,) in self.often or word in self.in_title


class Ranking:
    def __init__(self, scope: Scope, words: list[Word]) -> None:
        self.scope, self.words = scope, words
        self.found: dict[str, Evidence] = defaultdict(Evidence)
        self._seen_in: dict[tuple[Word, ...], int] = {}

    def gather(self, promising: list[str]) -> None:
        """Rare words first. Those that are too common to read whole are read in what was found so far, and
        in all of the best sessions.

        `promising` sessions are preferred among those that score the same.
        """
        lookups, room = sorted(self._lookups(), key=lambda lookup: lookup.count), _MOST_READ
        if sum(self.scope.sizes.values()) <= min(_ROOM, sum(lookup.count for lookup in lookups)):
            room = 0
        whole = sum(total <= room for total in accumulate(lookup.count for lookup in lookups))
        self._read(lookups[:whole])
        if self.scope.has_prose:
            self._read_titles()
        if lookups[whole:]:
            scores, places = self.scores(), {each: place for place, each in enumerate(promising)}
            lineages = self.scope.lineages
            best = sorted(
                lineages,
                key=lambda thread: (-scores.get(lineages[thread], 0), places.get(lineages[thread], math.inf)),
            )
            self._read(lookups[whole:], self.scope.first(_ROOM, best))

    def admit(self, exact: Mapping[str, Candidate]) -> None:
        """No session that has every word as typed goes unlisted, wherever it has them."""
        for lineage_id, found in exact.items():
            evidence = self.found[lineage_id]
            if (hit := found.best) and not (found.is_spread and evidence.items):
                evidence.items.setdefault(hit.row_id, 0 if found.is_spread else hit.score * _TOOL_TEXT)
            for word in self.words:
                evidence.often.setdefault((word,), 0)

    def _lookups(self) -> list[_Lookup]:
        db, scope, lookups = self.scope.db, self.scope, []
        loose = [word for word in self.words if not word.term.is_quoted]
        for word in self.words:
            if word.term.is_quoted or not scope.has_prose:
                term = word.term if word.term.is_quoted else opening(word)
                expression = Query("", (term,)).expression(COLUMNS[scope.only])
                count = count_in(db, "items_fts", expression, _MOST_READ + 1)
                lookups.append(_Lookup((word,), "items_fts", expression, count))
                continue
            lookups.append(_Lookup((word,), "prose_fts", word.term.expression, word.count))
            # Most of what tools print is other people's words, so there only a rare word is a sign.
            if not scope.only and not word.is_piece and word.count <= _MOST_IN_TOOLS:
                expression = Query("", (word.term,)).expression(COLUMNS["tools"])
                count = count_in(db, "items_fts", expression, _MOST_READ + 1)
                if count <= _MOST_IN_TOOLS or not word.count:
                    lookups.append(_Lookup((word,), "items_fts", expression, count))
        for one, other in pairwise(loose) if scope.has_prose else ():
            if one.count and other.count:
                near = f"NEAR({one.term.phrase} {other.term.phrase}, {_APART})"
                lookups.append(_Lookup((one, other), "prose_fts", near, min(one.count, other.count) // 4 + 1))
        return [lookup for lookup in lookups if lookup.count]

    def _read(self, lookups: list[_Lookup], threads: list[str] | None = None) -> None:
        scope, lineages = self.scope, self.scope.lineages
        values = {**scope.values, "only": scope.only, "threads": json.dumps(threads)}
        values["found"] = json.dumps([row_id for each in self.found.values() for row_id in each.items])
        for index in sorted({lookup.index for lookup in lookups}):
            asked = [(lookup.words, _share(lookup.words)) for lookup in lookups if lookup.index == index]
            values["expressions"] = json.dumps([each.expression for each in lookups if each.index == index])
            sql = _MATCHES.format(index=index, narrowed=_NARROWED.format(index=index) * (threads is not None))
            for number, row_id, thread_id, weight, score in scope.db.execute(sql, values):
                if thread_id in lineages:
                    evidence, (words, share) = self.found[lineages[thread_id]], asked[number]
                    evidence.items[row_id] += share * weight * score
                    evidence.often[words] += weight
        seen_in = len(scope.lengths if threads is None else {*self.found, *map(lineages.get, threads)})
        self._seen_in |= {lookup.words: seen_in for lookup in lookups}

    def _read_titles(self) -> None:
        db, lineages = self.scope.db, self.scope.lineages
        sql = "select subject_id, value from tags where subject_kind = 'thread' and key = ?"
        named = db.execute(sql, [TITLE]).fetchall()
        for word in self.words:
            query = Query("", (opening(word),))
            sql = "select thread_id from titles_fts where titles_fts match ?"
            threads = [thread_id for (thread_id,) in db.execute(sql, [query.expression()])]
            threads += [thread_id for thread_id, title in named if places(title or "", query)]
            for thread_id in threads:
                if lineages.get(thread_id) == thread_id:
                    self.found[thread_id].in_title[word] = thread_id

    def scores(self) -> dict[str, float]:
        """The best message, the session as a whole, and its title, added."""
        lengths, holders = self.scope.lengths, defaultdict[tuple[Word, ...], int](int)
        for evidence in self.found.values():
            had = {words for words, often in evidence.often.items() if often}
            for words in had | {(word,) for word in evidence.in_title}:
                holders[words] += 1
        worth = {
            words: _share(words) * _rarity(count, max(self._seen_in.get(words, len(lengths)), count))
            for words, count in holders.items()
        }
        usual, scores = sum(lengths.values()) / (len(lengths) or 1), {}
        for lineage_id, evidence in self.found.items():
            damping = _K1 * (1 - _B + _B * lengths[lineage_id] / usual)
            scores[lineage_id] = (
                max(evidence.items.values(), default=0)
                + sum(
                    worth[words] * n * (_K1 + 1) / (n + damping) for words, n in evidence.often.items() if n
                )
                + sum(worth[word,] for word in evidence.in_title)
            )
        return scores


def _share(words: tuple[Word, ...]) -> float:
    return _PAIR if len(words) > 1 else _PIECE if words[0].is_piece else 1


def _rarity(holders: int, sessions: int) -> float:
    return math.log(1 + (sessions - holders + 0.5) / (holders + 0.5))
