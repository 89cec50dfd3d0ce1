"""Writing what was read of a repository. Another clone, or another machine, may have written the same commits."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from agent_history_ingest.store import commit_links

from .edits import IN_PROJECTS
from .evidence import Link
from .patches import FileChange
from .repository import Commit

CHECKOUT = "insert or replace into checkouts values (?, ?, ?, ?)"
_COMMIT = """
    insert into commits (sha, subject, authored_at, committed_at, files_changed, lines_added, lines_deleted, state)
    values (?, ?, ?, ?, ?, ?, ?, 'branch')
    on conflict do update set subject = coalesce(excluded.subject, subject),
        lines_added = max(lines_added, excluded.lines_added), lines_deleted = max(lines_deleted, excluded.lines_deleted)
"""
_UNLINK = f"""
    delete from commit_links
    where sha = :sha and (select {IN_PROJECTS} from threads where thread_id = commit_links.thread_id) is not false
"""
# The turn may have been forgotten since it was read.
_LINK = """
    insert or replace into commit_links
        (sha, thread_id, turn_id, rank, evidence, lines_matched, lines_added, strength, ts)
    select ?, thread_id, turn_id, 0, ?, ?, ?, ?, ? from turns where turn_id = ?
"""
# A clone that is behind does not take a commit off the default branch.
_STATE = """
    update commits set state = :state, git_folder = :place, project = coalesce(:project, project),
        pull_request = coalesce(:pull_request, pull_request)
    where sha = :sha and (:state = 'main' or state <> 'main' or git_folder = :place)
        and (state, git_folder, project, pull_request)
            is not (:state, :place, coalesce(:project, project), coalesce(:pull_request, pull_request))
"""
_GONE = """
    update commits set state = 'gone'
    where git_folder = ? and committed_at >= ? and state <> 'gone' and sha not in (select value from json_each(?))
"""
_BUSIEST = """
    select project from commit_links join threads using (thread_id) where sha in (select value from json_each(?))
    group by 1 order by count(*) desc, 1
"""


class Place(NamedTuple):
    name: str
    """The machine and the git directory."""
    projects: Sequence[str]
    considered: str | None
    """The projects whose sessions were considered, as JSON. None for all."""


class Reading(NamedTuple):
    commit: Commit
    files_changed: int
    lines_added: int
    lines_deleted: int
    links: list[Link]


def reading(commit: Commit, files: Sequence[FileChange], links: list[Link]) -> Reading:
    """Without the diffs, so that many can wait for one write."""
    added, deleted = sum(each.lines_added for each in files), sum(each.lines_deleted for each in files)
    return Reading(commit, len(files), added, deleted, links)


def store_readings(db: sqlite3.Connection, place: Place, readings: Sequence[Reading]) -> None:
    for commit, *counts, links in readings:
        subject = commit.subject if links else None
        db.execute(_COMMIT, [commit.sha, subject, commit.authored_at, commit.committed_at, *counts])
        # Finding nothing here, as in a partial clone, does not undo what was found elsewhere.
        if links:
            db.execute(_UNLINK, {"sha": commit.sha, "projects": place.considered})
        for link in links:
            found = link.evidence, link.lines_matched, link.lines_added, link.strength
            db.execute(_LINK, [commit.sha, *found, link.call.ts, link.call.turn_id])
    commit_links.settle(db)


def store_states(
    db: sqlite3.Connection,
    place: Place,
    commits: Sequence[Commit],
    on_default: Collection[str],
    since: str | None,
) -> None:
    """`commits` are all that the repository has from `since` on. With None, it may lack some."""
    hashes = json.dumps([each.sha for each in commits])
    (project, *_) = place.projects or db.execute(_BUSIEST, [hashes]).fetchone() or [None]
    shared = {"place": place.name, "project": project}
    for each in commits:
        state = "main" if each.sha in on_default else "branch"
        db.execute(_STATE, shared | {"sha": each.sha, "state": state, "pull_request": each.pull_request})
    if since:
        db.execute(_GONE, [place.name, since, hashes])
