"""Which repository and project a thread belongs to. What is learnt of a folder holds for all threads in it."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..machine.database import setting
from ..machine.git import ask_git
from ..model.repositories import Place, folder_name, projects_of
from .statements import choose, column, set_setting
from .totals import total_sessions

_EVIDENCE = ("git", "origin", "pull request")
_PLACES = """
    select
        thread_id, host_id, cwd, folder, repo, project,
        (select repo from main.sightings where thread_id = threads.thread_id and repo is not null
            order by holds desc, last_at desc, repo),
        (select min(repo) from main.git_refs where thread_id = threads.thread_id)
    from threads join provenance using (source_id) where thread_id in chosen
"""
_ALL_PLACES = """
    select host_id, folder, repo, project, max(coalesce(git_branch, 'HEAD') not in ('', 'HEAD'))
    from main.threads join main.provenance using (source_id) group by 1, 2, 3, 4
"""
_RENAME = """
    update main.threads set project = ?1
    where source_id in (select source_id from main.provenance where host_id = ?2)
        and folder is ?3 and repo is ?4 and project is not ?1
    returning thread_id
"""
_TOUCHED = (
    "select path from main.threads cross join main.file_touches using (thread_id) where folder = ? limit 200"
)
_TOUCH = "select 1 from main.file_touches where path = ? limit 1"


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
    is_unnamed = False
    for thread_id, host_id, _, folder, stored, project, stated, linked in db.execute(_PLACES).fetchall():
        repo = stated or _known(db, host_id, folder)[0] or linked
        if repo != stored:
            db.execute("update threads set repo = ? where thread_id = ?", [repo, thread_id])
        is_unnamed |= repo != stored or (project is None and bool(folder))
    return _name_all(db) if is_unnamed else set()


def follow_config(db: sqlite3.Connection, named: Mapping[str, Sequence[str]]) -> None:
    """Rename every project if `projects:` has changed."""
    expanded = {name: [os.path.expanduser(each) for each in members] for name, members in named.items()}  # noqa: PTH111
    if (text := json.dumps(expanded)) != setting(db, "project_names"):
        set_setting(db, "project_names", text)
        total_sessions(db, _name_all(db))


def _name_all(db: sqlite3.Connection) -> set[str]:
    """One place can tell what another is, so all are named together."""
    rows = db.execute(_ALL_PLACES).fetchall()
    places: dict[Place, bool] = defaultdict(bool)
    for *place, _, has_branch in rows:
        places[Place(*place)] |= has_branch
    found = projects_of(places, {})
    known = {place.repo for place in places if place.repo}
    alike = {
        place: repo
        for place in places
        if known and place.folder and found[place] not in known and (repo := _same_files(db, place, places))
    }
    as_known = {place: place._replace(repo=alike.get(place, place.repo)) for place in places}
    named = json.loads(setting(db, "project_names") or "{}")
    found = projects_of({as_known[place]: has_branch for place, has_branch in places.items()}, named)
    changed = set()
    for *place, stored, _ in rows:
        if (project := found[as_known[Place(*place)]]) != stored:
            changed |= {thread_id for (thread_id,) in db.execute(_RENAME, [project, *place]).fetchall()}
    return changed


def _same_files(db: sqlite3.Connection, place: Place, others: Iterable[Place]) -> str | None:
    """A worktree with a name of its own shows itself by files that no other repository would have."""
    paths = [path.removeprefix(f"{place.folder}/") for path in column(db, _TOUCHED, place.folder)]
    deep = [path for path in paths if path.count("/") >= 3 and not path.startswith("/")]
    shared = defaultdict(set)
    for other in others if deep else ():
        for path in deep if other.repo else ():
            if folder_name(other.repo or "") in path.split("/") and column(
                db, _TOUCH, f"{other.folder}/{path}"
            ):
                shared[other.repo].add(path)
    repos = [repo for repo, files in shared.items() if len(files) > 1]
    return repos[0] if len(repos) == 1 else None


def _known(db: sqlite3.Connection, host_id: str, folder: str | None) -> tuple[str | None, str | None]:
    sql = "select repo, evidence from folders where host_id = ? and folder = ?"
    return db.execute(sql, [host_id, folder]).fetchone() or (None, None)


def learn(db: sqlite3.Connection, host_id: str, folder: str, repo: str, evidence: str) -> bool:
    old_repo, old_evidence = _known(db, host_id, folder)
    if old_repo and (_EVIDENCE.index(old_evidence or ""), old_repo) <= (_EVIDENCE.index(evidence), repo):
        return False
    db.execute("insert or replace into folders values (?, ?, ?, ?)", [host_id, folder, repo, evidence])
    return True
