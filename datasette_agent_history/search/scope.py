"""The threads that a search may look in."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping

from ..questions.macros import expand
from ..sessions.selection import SELECTED

_THREADS = expand(f"""
    select thread_id, lineage_id, response_count + prompts, tool_calls, started_at, updated_at from chosen
    where {SELECTED}
        and (:since = '' or updated_at >= since_time(:since, :tz))
        and (:until = '' or started_at < until_time(:until, :tz))
    order by updated_at desc
""")


class Scope:
    def __init__(self, db: sqlite3.Connection, values: Mapping[str, str], only: str = "") -> None:
        self.db, self.values, self.only = db, values, only
        threads = db.execute(_THREADS, values).fetchall()
        self.lineages: dict[str, str] = {thread_id: lineage_id for thread_id, lineage_id, *_ in threads}
        self.sizes: dict[str, int] = {thread_id: said + calls for thread_id, _, said, calls, *_ in threads}
        """Roughly how many items each thread has, the newest thread first."""
        self.lengths: dict[str, int] = dict.fromkeys(self.lineages.values(), 1)
        """Roughly how many messages each session has, the newest session first."""
        self.times = {thread_id: (first, last) for thread_id, *_, first, last in threads if first and last}
        for _, lineage_id, said, *_ in threads:
            self.lengths[lineage_id] += said

    @property
    def has_prose(self) -> bool:
        return self.only != "tools" and not self.values["tool"]

    def threads_of(self, lineage_ids: Collection[str]) -> list[str]:
        return [thread for thread, lineage in self.lineages.items() if lineage in lineage_ids]

    def first(self, room: int, threads: Iterable[str] | None = None) -> list[str]:
        """The first of these threads, or else the newest, up to the one that brings their items past `room`."""
        kept = []
        for thread_id in self.sizes if threads is None else threads:
            if room < 0:
                break
            kept.append(thread_id)
            room -= self.sizes[thread_id]
        return kept
