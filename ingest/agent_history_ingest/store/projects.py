"""Which repository and project a thread belongs to. What is learnt of a folder holds for all threads in it."""

import sqlite3
from collections.abc import Iterable

from ..machine.git import ask_git
from ..model.repositories import folder_name
from .statements import choose, column

_EVIDENCE = ("git", "origin", "pull request")
_PLACES = """
    select
        thread_id, host_id, cwd, folder, repo, project,
        (select repo from main.sightings where thread_id = threads.thread_id and repo is not null
            order by holds desc, last_at desc, repo),
        (select min(repo) from main.git_refs where thread_id = threads.thread_id)
    from threads join provenance using (source_id) where thread_id in chosen
"""


def name_projects(db: sqlite3.Connection, thread_ids: Iterable[str], this_host: str | None) -> set[str]:
    """Returns the threads whose project changed, these or their neighbours."""
    thread_ids = set(thread_ids)
    choose(db, thread_ids)
    asked: set[str] = set()
    for _, host_id, cwd, folder, _, _, stated, linked in db.execute(_PLACES).fetchall():
        if not folder:
            continue
        found = [(stated, "origin")]
        if linked and folder_name(linked) == folder_name(folder):
            found.append((linked, "pull request"))
        if (
            host_id == this_host
            and cwd not in asked
            and not stated
            and _known(db, host_id, folder)[1] != "git"
        ):
            asked.add(cwd)
            found.append((ask_git(cwd) or (ask_git(folder) if folder != cwd else None), "git"))
        if any([learn(db, host_id, folder, repo, evidence) for repo, evidence in found if repo]):  # noqa: C419
            thread_ids |= column(db, "select thread_id from threads where folder = ?", folder)
    choose(db, thread_ids)
    changed = set()
    for thread_id, host_id, _, folder, *stored, stated, linked in db.execute(_PLACES).fetchall():
        repo = stated or _known(db, host_id, folder)[0] or linked
        project = repo or (folder and folder_name(folder))
        if [repo, project] != stored:
            db.execute(
                "update threads set repo = ?, project = ? where thread_id = ?", [repo, project, thread_id]
            )
            changed.add(thread_id)
    return changed


def _known(db: sqlite3.Connection, host_id: str, folder: str | None) -> tuple[str | None, str | None]:
    sql = "select repo, evidence from folders where host_id = ? and folder = ?"
    return db.execute(sql, [host_id, folder]).fetchone() or (None, None)


def learn(db: sqlite3.Connection, host_id: str, folder: str, repo: str, evidence: str) -> bool:
    old_repo, old_evidence = _known(db, host_id, folder)
    if old_repo and (_EVIDENCE.index(old_evidence or ""), old_repo) <= (_EVIDENCE.index(evidence), repo):
        return False
    db.execute("insert or replace into folders values (?, ?, ?, ?)", [host_id, folder, repo, evidence])
    return True
