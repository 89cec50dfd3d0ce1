"""Which thread descends from which, from what files claim and from the rows that threads share."""

import heapq
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .overlaps import Overlaps
from .statements import choose, column

_KINDS = ("subagent", "continued", "fork")
_CERTAINTIES = ("stated", "traced", "ancestor", "hint")
_SHARED_EVIDENCE = "shared rows"

_RELATIVES = """
    select parent_thread_id from lineage_claims where thread_id in chosen
    union select thread_id from lineage_claims where parent_thread_id in chosen
    union select parent_thread_id from threads where thread_id in chosen and parent_thread_id is not null
    union select thread_id from threads where parent_thread_id in chosen
"""
_FIRST_UNSHARED = """
    select min(julianday(started_at)) from main.turns as own
    where thread_id = ? and not exists (
        select 1 from main.turns where copy_key = own.copy_key and thread_id <> own.thread_id
    )
"""


class Claim(NamedTuple):
    parent: str
    kind: str
    certainty: str
    position: int
    evidence: str

    @property
    def priority(self) -> tuple[int, int, int, str]:
        return _KINDS.index(self.kind), _CERTAINTIES.index(self.certainty), -self.position, self.parent


class Edge(NamedTuple):
    parent: str
    kind: str
    evidence: str
    ambiguous: bool = False


@dataclass
class Family:
    """Threads connected by claims or shared rows. Members that were never seen are named too."""

    members: set[str] = field(default_factory=set)
    shared: dict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    claims: dict[str, list[Claim]] = field(default_factory=lambda: defaultdict(list))
    seen: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    """The place of each stored thread, as it is stored now."""
    rank: dict[str, int] = field(default_factory=dict)
    moved: set[str] = field(default_factory=set)

    @property
    def apart(self) -> set[str]:
        """The stored threads that have no key in common with another."""
        return {thread for thread in self.seen if not self.shared.get(thread)}

    def sharing_in_order(self, also: set[str]) -> list[str]:
        """Threads that hold a row which another holds too, producers before those that copied them."""
        return [
            thread
            for thread in self.rank
            if thread in also or (self.shared.get(thread) and thread in self.seen)
        ]

    def store(self, db: sqlite3.Connection) -> set[str]:
        """Write edges and places. Returns the lineages that a thread has joined or left."""
        roots: dict[str, tuple[str, int]] = {}
        lineages: set[str] = set()
        for thread in (thread for thread in self.rank if thread in self.seen):
            edge = self._edge(thread)
            above = edge.parent if edge and edge.parent in self.seen else self._nearest_seen(thread)
            root, depth = roots[thread] = (roots[above][0], roots[above][1] + 1) if above else (thread, 0)
            place = (edge and edge.parent, edge and edge.kind, root, depth)
            if place != self.seen[thread]:
                db.execute(
                    "update threads set (parent_thread_id, relation, lineage_id, lineage_depth) = (?, ?, ?, ?) "
                    "where thread_id = ?",
                    [*place, thread],
                )
                self.moved.add(thread)
                lineages.update(filter(None, [root, self.seen[thread][2]]))
            db.execute("delete from fork_edges where child_thread_id = ?", [thread])
            if edge:
                db.execute(
                    "insert into fork_edges select thread_id, ?, ?, ?, ?, ?, source_id, origin from threads "
                    "where thread_id = ?",
                    [*edge, self.shared[thread].get(edge.parent, 0), thread],
                )
        return lineages

    def _claims_upward(self, thread: str) -> list[Claim]:
        return [claim for claim in self.claims[thread] if self.rank[claim.parent] < self.rank[thread]]

    def _closest_copy(self, thread: str) -> str | None:
        """The earlier thread with which this one shares most."""
        shared = self.shared[thread]
        earlier = [other for other in shared if other in self.seen and self.rank[other] < self.rank[thread]]
        return min(earlier, key=lambda other: (-shared[other], self.rank[other]), default=None)

    def _edge(self, thread: str) -> Edge | None:
        claim, closest = next(iter(self._claims_upward(thread)), None), self._closest_copy(thread)
        if claim:
            shared = self.shared[thread]
            # A parent that made no response of its own leaves no trace but the rows it passed on.
            traced_too_far = (
                claim.parent in self.seen and closest and shared[closest] > shared.get(claim.parent, 0)
            )
            if claim.certainty == "stated" or not traced_too_far:
                return Edge(claim.parent, claim.kind, claim.evidence)
        return Edge(closest, "fork", _SHARED_EVIDENCE, ambiguous=True) if closest else None

    def _nearest_seen(self, thread: str) -> str | None:
        ancestors = (claim.parent for claim in self._claims_upward(thread) if claim.parent in self.seen)
        return next(ancestors, None) or self._closest_copy(thread)


def family_of(db: sqlite3.Connection, thread_ids: Iterable[str]) -> Family:
    family, overlaps, new = Family(), Overlaps(), set(thread_ids)
    while new:
        family.members |= new
        choose(db, new)
        new = (column(db, _RELATIVES) | overlaps.take_in_chosen(db)) - family.members
    family.shared = overlaps.counts()
    choose(db, family.members)
    for thread, *place in db.execute(
        "select thread_id, parent_thread_id, relation, lineage_id, lineage_depth from threads where thread_id in chosen"
    ):
        family.seen[thread] = tuple(place)
    for thread, *fields in db.execute(
        "select thread_id, parent_thread_id, kind, certainty, position, evidence from lineage_claims "
        "where thread_id in chosen and parent_thread_id <> thread_id order by evidence"
    ):
        claim = Claim(*fields)
        if claim.certainty != "hint" or claim.parent in family.shared[thread]:
            family.claims[thread].append(claim)
    for claims in family.claims.values():
        claims.sort(key=lambda claim: claim.priority)
    family.rank = _ranked(family, _seniority(db, family))
    return family


def standing_of(db: sqlite3.Connection, thread: str) -> tuple[bool, float]:
    """Of two files that open alike, the fork is the one that first went its own way: it was made then."""
    if parted := db.execute(_FIRST_UNSHARED, [thread]).fetchone()[0]:
        return True, -parted
    (responses,) = db.execute("select count(*) from main.responses where thread_id = ?", [thread]).fetchone()
    return False, responses


def _seniority(db: sqlite3.Connection, family: Family) -> dict[str, tuple[object, ...]]:
    """How to order threads of which no claim says which came first. Those never seen go first."""
    opened = dict(
        db.execute("select thread_id, min(opened_at) from sightings where thread_id in chosen group by 1")
    )
    alike = Counter(opened.values())
    return {
        thread: (
            thread in family.seen,
            opened.get(thread) or "",
            standing_of(db, thread)
            if family.shared.get(thread) and alike[opened.get(thread)] > 1
            else (False, 0),
            thread,
        )
        for thread in family.members
    }


def _ranked(family: Family, seniority: dict[str, tuple[object, ...]]) -> dict[str, int]:
    """Every thread after those it claims to descend from. A circle of claims is cut at its eldest."""
    waiting = {thread: {claim.parent for claim in family.claims[thread]} for thread in family.members}
    children = defaultdict(list)
    for thread, parents in waiting.items():
        for parent in parents:
            children[parent].append(thread)
    ready = sorted((seniority[thread], thread) for thread, parents in waiting.items() if not parents)
    rank: dict[str, int] = {}
    while waiting:
        thread = heapq.heappop(ready)[1] if ready else _eldest_in_a_circle(waiting, seniority)
        del waiting[thread]
        rank[thread] = len(rank)
        for child in children[thread]:
            if child in waiting:
                waiting[child].discard(thread)
                if not waiting[child]:
                    heapq.heappush(ready, (seniority[child], child))
    return rank


def _eldest_in_a_circle(waiting: dict[str, set[str]], seniority: dict[str, tuple[object, ...]]) -> str:
    path = [min(waiting)]
    while (parent := min(waiting[path[-1]])) not in path:
        path.append(parent)
    return min(path[path.index(parent) :], key=lambda thread: seniority[thread])
