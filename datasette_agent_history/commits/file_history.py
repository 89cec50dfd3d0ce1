"""A file's history across sessions: each turn that edited it."""

import json
import sqlite3
from functools import cache, partial

from agent_history_ingest.model.repositories import main_folder

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import FILTERS, Parameter
from ..base.records import Record, records
from ..questions.macros import IN_PROJECT
from .conversation import said_at

_TURNS_ON_A_PAGE = 30
_PATHS = """
    select distinct path, project from file_touches cross join threads using (thread_id)
    where path = :path or substr(replace(path, '\\', '/'), -length(:end)) = :end
"""
_PROJECT = (
    "select project from file_touches join threads using (thread_id) where path = ? order by ts desc limit 1"
)
_FOLDERS = (
    "select distinct cwd, folder from threads where project is ? and cwd is not null and folder is not null"
)
_TURNS = f"""
    select turn_id, min(items.ts) as ts, item_id, project, file_touches.path, count(*) as edits,
        sum(file_touches.lines_added) as lines_added, sum(file_touches.lines_deleted) as lines_deleted
    from file_touches cross join items using (item_id) cross join threads on threads.thread_id = items.thread_id
    where file_touches.path in (select value from json_each(:paths)) and access = 'write' and turn_id is not null
        and items.origin <> 'copied-context' and coalesce(status, 'ok') in ('ok', 'running')
        and {IN_PROJECT}
    group by turn_id order by 2 desc, turn_id
"""
_COMMITS = """
    select turn_id, sha, subject from commit_links join commits using (sha)
    where turn_id in (select value from json_each(?)) and state <> 'gone' order by authored_at, sha
"""


@capability(
    "file",
    Parameter("path", "The whole path, or the path within the project."),
    FILTERS["project"],
    Parameter("page", "Which page.", "integer", "1"),
)
def file_history(history: History, path: str, project: str, page: int) -> Record:
    """List the turns that edited a file, in any checkout, latest first."""
    db, inner = history.db, path.replace("\\", "/")
    checkouts = cache(partial(_checkouts, db))
    for (own,) in db.execute(_PROJECT, [path]).fetchall():
        if within := _within(path, checkouts(own)):
            inner, project = within, project or own or ""
    alike = db.execute(_PATHS, {"path": path, "end": "/" + inner.lstrip("/")}).fetchall() if path else []
    places = {each: _within(each, checkouts(own)) for each, own in alike}
    # README.md is not docs/README.md. The end of a path finds files only when it is no file's whole path.
    paths = [each for each, at in places.items() if at in (inner, None) or inner not in places.values()]
    turns = records(db, _TURNS, {"paths": json.dumps(paths), "project": project})
    shown = turns[(page - 1) * _TURNS_ON_A_PAGE : page * _TURNS_ON_A_PAGE]
    commits = records(db, _COMMITS, [json.dumps([turn["turn_id"] for turn in shown])])
    for turn in shown:
        turn |= said_at(history, turn["turn_id"], turn["ts"])
        own = (each for each in commits if each["turn_id"] == turn["turn_id"])
        turn["commits"] = [{"sha": each["sha"], "subject": each["subject"]} for each in own]
    pages = max(-(-len(turns) // _TURNS_ON_A_PAGE), 1)
    return {
        "path": inner,
        "project": project or None,
        "turn_count": len(turns),
        "page": page,
        "pages": pages,
        "results": shown,
    }


def _checkouts(db: sqlite3.Connection, project: str | None) -> list[str]:
    """The tops of a project's checkouts, longest first. A session may have been started below one."""
    mains: set[str] = set()
    worktrees: set[str] = set()
    for cwd, folder in db.execute(_FOLDERS, [project]):
        cwd = cwd.replace("\\", "/").rstrip("/") + "/"
        (mains if cwd == f"{folder}/" else worktrees).add(cwd)
        mains.add(f"{folder}/")
    tops = [each for kind in (mains, worktrees) for each in kind if not each[:-1].startswith(tuple(kind))]
    return sorted(tops, key=len, reverse=True)


def _within(path: str, checkouts: list[str]) -> str | None:
    """Its path in its checkout. None outside them, and in a worktree that no session was started in."""
    path = path.replace("\\", "/")
    inner = next((path.removeprefix(each) for each in checkouts if path.startswith(each)), None)
    return inner if inner and main_folder(f"top/{inner}") == f"top/{inner}" else None
