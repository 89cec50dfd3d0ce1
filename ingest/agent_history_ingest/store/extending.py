"""Recognising a batch that only adds to the end of a thread, which leaves the rest of its family as it is.

Without this, one more turn in a fork would cost as much as all the rows of all its relatives.
"""

import sqlite3

from .overlaps import KEYED_TABLES
from .ownership import COPIED_BY
from .statements import choose, column
from .tables import facts

_KNOWN = """
    select thread_id from main.threads where thread_id in chosen
    except
    select thread_id from batch.sightings as staged where not exists (
        select 1 from main.sightings as stored
        where (thread_id, source_id, path, holds, stand_in)
                = (staged.thread_id, staged.source_id, staged.path, staged.holds, staged.stand_in)
            and opened_at is coalesce(staged.opened_at, opened_at)
            and staged.origin = (select origin from main.threads where thread_id = staged.thread_id)
    )
    except
    -- Each line may repeat a claim. That changes nothing if it was the latest of its kind already.
    select thread_id from batch.lineage_claims as staged where not exists (
        select 1 from main.lineage_claims as stored
        where (thread_id, parent_thread_id, evidence, kind, certainty)
                = (staged.thread_id, staged.parent_thread_id, staged.evidence, staged.kind, staged.certainty)
            and not exists (
                select 1 from main.lineage_claims
                where thread_id = stored.thread_id and certainty = stored.certainty
                    and position >= stored.position and parent_thread_id <> stored.parent_thread_id
            )
    )
"""
_TOUCHED = " union ".join(
    f"select thread_id, turn_id from batch.{table} where thread_id in chosen" for table in facts("turn_id")
)
_HELD_ELSEWHERE = " or ".join(
    f"exists (select 1 from main.{table} where copy_key = own.copy_key and thread_id <> own.thread_id)"
    for table in KEYED_TABLES
)
_IN_TOUCHED = "thread_id in chosen and +turn_id in (select turn_id from touched)"
_KEYED_ELSEWHERE = " union ".join(
    f"select thread_id from main.{table} as own where {_IN_TOUCHED} and ({_HELD_ELSEWHERE})"
    for table in KEYED_TABLES
)
# The last two are the rules by which ownership.py knows a copy that has no key.
_ENTANGLED = f"""
    with touched as materialized ({_TOUCHED})
    select thread_id from touched where turn_id is null
    union {_KEYED_ELSEWHERE}
    union
    select own.thread_id from batch.git_refs as own cross join main.git_refs as other using (copy_key)
    where own.thread_id in chosen and other.thread_id <> own.thread_id
    union
    select own.thread_id from batch.responses as own
    cross join main.threads as holder using (thread_id)
    cross join main.threads as relative on relative.lineage_id = holder.lineage_id
    where own.thread_id in chosen and (
        relative.thread_id <> own.thread_id and exists (
            select 1 from main.responses where thread_id = relative.thread_id and response_id = own.response_id
        )
        or own.basis = 'counter' and exists (
            select 1 from main.lineage_claims cross join main.sightings using (thread_id)
            where thread_id = relative.thread_id and kind = 'fork'
                and coalesce(own.ts < {COPIED_BY}, true)
        )
    )
"""


def known_as_before(db: sqlite3.Connection, thread_ids: set[str]) -> set[str]:
    """Of these, the ones about whose origin the batch says nothing new. Ask before it is stored."""
    choose(db, thread_ids)
    return column(db, _KNOWN)


def sharing_nothing_new(db: sqlite3.Connection, thread_ids: set[str]) -> set[str]:
    """Of these, the ones whose rows in the batch lie in turns that no other thread has. Ask once it is stored."""
    choose(db, thread_ids)
    return thread_ids and thread_ids - column(db, _ENTANGLED)
