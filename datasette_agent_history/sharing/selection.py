"""Which threads, rows and tags go into a copy."""

import sqlite3
from dataclasses import dataclass

from agent_history_ingest.model.errors import NotFoundError
from agent_history_ingest.model.periods import moment, time_zone

from ..base.identifiers import resolve
from ..base.omissions import PART
from ..base.parameters import FILTERS, checked
from ..questions.macros import expand


@dataclass(frozen=True)
class Selection:
    """A thread must match one value of each filter that is given."""

    since: str = ""
    until: str = ""
    tz: str = ""
    projects: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    exclude_tags: tuple[str, ...] = ()
    with_tags: tuple[str, ...] = ()
    """Tags that travel without choosing anything."""

    @property
    def period(self) -> dict[str, str | None]:
        checked(FILTERS, {"since": self.since, "until": self.until, "tz": self.tz}, "publish")
        return {name: moment(getattr(self, name), time_zone(self.tz), name) for name in ("since", "until")}

    @property
    def extent(self) -> str:
        is_cut = self.since or self.until or self.sessions or self.tags or self.exclude_tags
        return PART if is_cut else "whole projects"

    def threads(self, db: sqlite3.Connection) -> set[str]:
        def matching(name: str, value: str, what: str = "select thread_id from chosen") -> set[str]:
            return {row[0] for row in db.execute(expand(what), checked(FILTERS, {name: value}, "publish"))}

        threads = matching("runtime", "")
        sessions = [resolve(db, prefix) for prefix in self.sessions]
        for name, values in (("project", self.projects), ("session", sessions), ("tag", self.tags)):
            if values:
                threads &= set().union(*(matching(name, value) for value in values))
        # A parent quotes its sub-agents and a fork its parent, so the whole session goes.
        whole = "select thread_id from threads where lineage_id in (select lineage_id from chosen)"
        for tag in self.exclude_tags:
            if not (excluded := matching("tag", tag, whole)):
                raise NotFoundError(
                    f"Nothing has the tag {tag!r} that --exclude-tag names. Check its spelling."
                )
            threads -= excluded
        return threads
