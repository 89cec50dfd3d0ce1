"""Deriving everything that follows from a set of threads' rows: who they are, whose, and their totals."""

import sqlite3
import sys
from collections.abc import Iterable

from . import identity, lineage, ownership, prices, projects, titles
from .statements import choose, column
from .totals import total_sessions, total_threads


def settle(
    db: sqlite3.Connection, thread_ids: Iterable[str], host_id: str | None, indexed_up_to: int = sys.maxsize
) -> set[str]:
    """Returns the threads that may have changed.

    Git is asked about folders of `host_id` only. The caller indexes items above `indexed_up_to`.
    """
    choose(db, thread_ids)
    named = column(db, "select * from chosen union select thread_id from anchors where anchor in chosen")
    described = identity.describe(db, named)
    family = lineage.family_of(db, named)
    lineages = family.store(db)
    repeating = ownership.repeating_responses(db, family.seen)
    sharing = ownership.assign(db, family.sharing_in_order(repeating), indexed_up_to)
    changed = described | sharing
    prices.estimate_missing_output(db, changed)
    total_threads(db, changed)
    titles.choose_titles(db, changed)
    changed |= projects.name_projects(db, changed, host_id)
    total_sessions(db, changed, lineages)
    prices.note_models(db, changed)
    return changed | family.moved
