"""`link`: reading repositories, and storing each commit with the turns behind it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agent_history_ingest.machine.git import GitError, NoGitError, is_local_folder
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.store.connection import transaction, writing
from agent_history_ingest.store.statements import set_setting

from ..base.history import History
from . import storing
from .authorship import Authorship, Period, shifted
from .checkouts import LINKED_UP_TO, Due, last_item, stamp_of, top_of
from .edits import IN_PROJECTS, Work
from .evidence import LONGEST_COMMAND, links_of
from .patches import changes
from .projects import projects_of
from .repository import Commit, Repository, is_storable

_COMMITS_IN_A_WRITE = 2000
# So as not to warn at every sync, a failure is not tried again until a branch moves.
_AGAIN = "When that is mended, run `agent-history link`."
_WORKED_IN = """
    select distinct cwd from threads join provenance using (source_id)
    where host_id = :host and cwd is not null
        and (:seen = 0 or thread_id in (select thread_id from items where id > :seen))
"""
_SEEN = "select coalesce(max(last_item), 0) from checkouts where git_folder = ?"
_EARLIEST_NEW = f"""
    select min(ts) from items cross join threads using (thread_id) where id > :seen and {IN_PROJECTS}
"""


@dataclass
class Linked:
    """What was done for one repository."""

    folder: str
    projects: list[str]
    commits_read: int = 0
    commits_linked: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by the name of the file or commit."""
    note: str | None = None


@dataclass
class LinkReport:
    repositories: list[Linked] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def link(history: History, folders: Iterable[Path], any_project: bool = False) -> LinkReport:
    """Reads these repositories afresh."""
    last = last_item(history.db_alone)
    repositories = {each.git_folder: each for each in map(Repository.at, folders)}
    return LinkReport([_link(history, each, 0, last, any_project) for each in repositories.values()])


def link_new(history: History, due: Due | None = None, any_project: bool = False) -> LinkReport:
    """Reads what is new in every checkout. With `due`, git is asked only about those that show signs of it."""
    db, report = history.db_alone, LinkReport()
    last, seen = due or (last_item(db), 0)
    known = {
        row[0]: row[1:] for row in db.execute("select folder, git_folder, stamp, last_item from checkouts")
    }
    worked_in = db.execute(_WORKED_IN, {"host": this_host(mint=False).host_id, "seen": seen}).fetchall()
    tops = {top for (cwd,) in worked_in if is_local_folder(cwd) and (top := top_of(cwd))}
    rows, done = [], set()
    for folder in sorted(filter(is_local_folder, {*known, *tops})):
        git_folder, stamp, linked = known.get(folder, (str(Path(folder, ".git")), None, 0))
        now = stamp_of(git_folder)
        if now is None and folder not in tops:
            continue  # It is no longer a repository.
        try:
            is_quiet = due and folder in known and now == stamp and not _bears_on(db, linked, now)
            if not is_quiet and git_folder not in done:
                repository = Repository.at(folder)
                git_folder, now = repository.git_folder, stamp_of(repository.git_folder)
                if git_folder not in done:
                    done.add(git_folder)
                    since_item = 0 if any_project else db.execute(_SEEN, [git_folder]).fetchone()[0]
                    report.repositories.append(_link(history, repository, since_item, last, any_project))
            linked = last
        except NoGitError as error:
            report.failures = [f"Commits were not linked. {error} {_AGAIN}"]
        except (GitError, BadInputError) as error:
            shown = folder if is_storable(folder) else ascii(folder)
            report.failures.append(
                f"The commits of {shown} were not linked: {str(error).rstrip('.')}. {_AGAIN}"
            )
        if is_storable(folder + git_folder):
            rows.append((folder, git_folder, now, linked))
    with _writing(history) as writer:
        writer.executemany("delete from checkouts where folder = ?", [(folder,) for folder in known])
        writer.executemany(storing.CHECKOUT, rows)
        set_setting(writer, LINKED_UP_TO, str(last))
    return report


@contextmanager
def _writing(history: History) -> Iterator[sqlite3.Connection]:
    with writing(history.path, "link") as db, transaction(db):
        yield db


def _earliest_new(db: sqlite3.Connection, seen: int, projects: str | None = None) -> str | None:
    """From when on commits may be explained by what has been synced since."""
    (earliest,) = db.execute(_EARLIEST_NEW, {"seen": seen, "projects": projects}).fetchone()
    return shifted(earliest, -LONGEST_COMMAND) if earliest else None


def _bears_on(db: sqlite3.Connection, seen: int, stamp: str | None) -> bool:
    """No commit is later than the last change of a branch."""
    earliest = _earliest_new(db, seen)
    return bool(earliest and stamp and earliest <= stamp)


def _link(history: History, repository: Repository, seen: int, last: int, any_project: bool) -> Linked:
    """Reads the commits that are not stored, and those that items after `seen` may bear on."""
    db, stamp = history.db_alone, stamp_of(repository.git_folder)
    done = Linked(repository.folder, projects_of(db, repository))
    projects = None if any_project else json.dumps(done.projects)
    sql = f"select min(started_at) from threads where {IN_PROJECTS}"
    (since,) = db.execute(sql, {"projects": projects}).fetchone()
    if repository.is_empty or not since:
        done.note = "It has no commits yet." if repository.is_empty else _no_sessions(any_project)
        with _writing(history) as writer:
            writer.execute(storing.CHECKOUT, [repository.folder, repository.git_folder, stamp, last])
        return done
    commits, on_default = repository.history(since)
    if repository.is_shallow:
        done.note = "It is a shallow clone. `git fetch --unshallow` gets its older commits."
        cut = [each for each in commits if each.sha in repository.boundary]
        done.skipped = {each.sha[:9]: "the commit before it is not in this shallow clone" for each in cut}
        commits = [each for each in commits if each.sha not in repository.boundary]
    stored = {sha for (sha,) in db.execute("select sha from commits")}
    again = _earliest_new(db, seen, projects) if seen else ""
    wanted = [
        each
        for each in commits
        if each.sha not in stored or (again is not None and each.committed_at >= again)
    ]
    place = storing.Place(f"{this_host(mint=False).host_id}:{repository.git_folder}", done.projects, projects)
    readings = _read(db, repository, wanted, projects, done)
    while batch := list(islice(readings, _COMMITS_IN_A_WRITE)):
        with _writing(history) as writer:
            storing.store_readings(writer, place, batch)
    with _writing(history) as writer:
        storing.store_states(writer, place, commits, on_default, None if repository.is_shallow else since)
        writer.execute(storing.CHECKOUT, [repository.folder, repository.git_folder, stamp, last])
    return done


def _no_sessions(any_project: bool) -> str:
    if any_project:
        return "The history has no sessions. Run `agent-history sync` first."
    return "No session is known to have worked in it. `--any-project` considers them all."


def _read(
    db: sqlite3.Connection,
    repository: Repository,
    commits: Sequence[Commit],
    projects: str | None,
    done: Linked,
) -> Iterator[storing.Reading]:
    if not commits:
        return
    earliest = min(min(each.authored_at, each.committed_at) for each in commits)
    authorship = Authorship(Work(db, projects, Period.of(earliest, earliest).start))
    for commit, files in changes(repository, commits):
        links = links_of(commit, files, authorship)
        done.commits_read += 1
        done.commits_linked += bool(links)
        done.skipped |= {each.path: each.skipped for each in files if each.skipped}
        yield storing.reading(commit, files, links)
