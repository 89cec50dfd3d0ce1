"""Deriving everything that follows from a set of threads' rows: who they are, whose, and their totals."""

import sqlite3
import sys
from collections.abc import Collection, Iterable

from . import identity, lineage, ownership, prices, projects, titles
from .statements import choose, column
from .totals import total_sessions, total_threads

# Anchors are many and seldom asked for, so no index leads from one to its thread.
_ANY_ADDRESSED = """
    select 1 from sightings where thread_id in chosen and title is not null
    group by thread_id having not max(holds)
"""


def settle(
    db: sqlite3.Connection,
    thread_ids: Iterable[str],
    host_id: str | None,
    indexed_up_to: int = sys.maxsize,
    in_place: Collection[str] = (),
) -> set[str]:
    """Returns the threads that may have changed.

    Git is asked about folders of `host_id` only. The caller indexes items above `indexed_up_to`. Threads
    that are `in_place` have changed in no way that bears on their families.
    """
    choose(db, thread_ids)
    named = column(db, "select * from chosen")
    if db.execute(_ANY_ADDRESSED).fetchone():
        named |= column(db, "select thread_id from anchors where anchor in chosen")
    described = identity.describe(db, named)
    family = lineage.family_of(db, named.difference(in_place))
    lineages = family.store(db)
    repeating = ownership.repeating_responses(db, family.apart)
    sharing = ownership.assign(db, family.sharing_in_order(repeating), indexed_up_to)
    changed = described | sharing
    prices.estimate_missing_output(db, changed)
    total_threads(db, changed)
    titles.choose_titles(db, changed)
    changed |= projects.name_projects(db, changed, host_id)
    total_sessions(db, changed, lineages)
    prices.note_models(db, changed)
    return changed | family.moved
