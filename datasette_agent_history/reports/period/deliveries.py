"""The commits and pull requests that came of a period's work. Their texts are as they were stored."""

import sqlite3
from collections.abc import Mapping

from ...base.records import Record, records
from ...questions.macros import expand
from ...sessions.committed import IS_STANDING, printed_subject

# A commit is told once: with the turn that has most to do with it, and in the period of that turn's work.
_LINKED = f"""
    select * from (
        select min(rank), thread_id, sha, subject, state, pull_request, commits.project, link.ts
        from commit_links as link join commits using (sha) join chosen using (thread_id)
        where {IS_STANDING} group by sha
    )
    where in_period(ts) order by ts, sha
"""
# Git does not know a pull request's title.
_LARGEST = """
    select project, pull_request, subject, max(lines_added + lines_deleted) from commits
    where pull_request is not null and subject is not null group by 1, 2
"""
_PRINTED = """
    select ref.thread_id, ref.kind, ref.ts, sha, number, url, command, iif(sha is null, null, output) as output
    from git_refs as ref join chosen using (thread_id)
    left join items on items.item_id = ref.item_id left join item_blobs on item_blobs.item_id = ref.item_id
    where ref.origin <> 'copied-context' and in_period(ref.ts)
        and not exists (select 1 from commit_links where sha >= ref.sha and sha < ref.sha || 'g')
    order by ref.ts, ref_id
"""


def deliveries(db: sqlite3.Connection, values: Mapping[str, str]) -> tuple[list[Record], list[Record]]:
    """Commits and pull requests, oldest first, each with its `thread_id`."""
    linked, printed = records(db, expand(_LINKED), values), records(db, expand(_PRINTED), values)
    opened = [ref | {"opened": True} for ref in printed if ref["kind"] == "pull_request"]
    titles = {(project, number): subject for project, number, subject, _ in db.execute(_LARGEST)}
    merged = [
        commit | {"number": number, "merged": True, "title": titles.get((commit["project"], number))}
        for commit in linked
        if (number := commit["pull_request"])
    ]
    commits = [*linked, *_unlinked([ref for ref in printed if ref["kind"] == "commit" and ref["sha"]])]
    return sorted(commits, key=lambda commit: commit["ts"] or ""), [*opened, *merged]


def _unlinked(refs: list[Record]) -> list[Record]:
    """Those known only from what git printed. An amendment takes the place of its thread's commit before."""
    kept: dict[str, Record] = {}
    latest: dict[str, str] = {}
    for ref in refs:
        if "--amend" in (ref["command"] or ""):
            kept.pop(latest.get(ref["thread_id"], ""), None)
        subject = printed_subject(ref["sha"], ref["output"])
        kept[ref["sha"]] = ref | {"subject": subject, "state": None, "pull_request": None}
        latest[ref["thread_id"]] = ref["sha"]
    return list(kept.values())


def without_copies(commits: list[Record]) -> list[Record]:
    """Of one project. A rebase or a cherry-pick leaves a commit of the same subject further from the default branch."""
    distance = {"main": 0, "branch": 1, "gone": 2, None: 3}
    nearest: dict[str, int] = {}
    for commit in commits:
        nearest[commit["subject"]] = min(nearest.get(commit["subject"], 3), distance[commit["state"]])
    return [
        each for each in commits if not each["subject"] or distance[each["state"]] == nearest[each["subject"]]
    ]
