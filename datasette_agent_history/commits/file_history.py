"""A file's history across sessions: each turn that edited it."""

import json

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record, records
from .conversation import said_at

_TURNS_ON_A_PAGE = 30
_PATHS = """
    select distinct path from file_touches
    where path = :path or substr(replace(path, '\\', '/'), -length(:end)) = :end
"""
_FOLDER = """
    select cwd, folder, project from file_touches join threads using (thread_id) where path = ? order by ts desc limit 1
"""
_TURNS = """
    select turn_id, min(items.ts) as ts, item_id, project, file_touches.path, count(*) as edits,
        sum(file_touches.lines_added) as lines_added, sum(file_touches.lines_deleted) as lines_deleted
    from file_touches cross join items using (item_id) cross join threads on threads.thread_id = items.thread_id
    where file_touches.path in (select value from json_each(:paths)) and access = 'write' and turn_id is not null
        and items.origin <> 'copied-context' and coalesce(status, 'ok') in ('ok', 'running')
        and :project in ('', project, substr(project, instr(project, '/') + 1))
    group by turn_id order by 2 desc, turn_id
"""
_COMMITS = """
    select turn_id, sha, subject from commit_links join commits using (sha)
    where turn_id in (select value from json_each(?)) and state <> 'gone' order by authored_at, sha
"""


@capability(
    "file",
    Parameter("path", "The whole path, or the path within the project."),
    Parameter("project", "One project, with or without its owner."),
    Parameter("page", "Which page.", "integer", "1"),
)
def file_history(history: History, path: str, project: str, page: int) -> Record:
    """List the turns that edited a file, in any checkout, latest first."""
    db, inner = history.db, path.replace("\\", "/")
    for place in records(db, _FOLDER, [path]):
        folders = [
            each.replace("\\", "/").rstrip("/") + "/" for each in (place["cwd"], place["folder"]) if each
        ]
        if folder := next((each for each in folders if inner.startswith(each)), None):
            inner, project = inner.removeprefix(folder), project or place["project"] or ""
    paths = (
        [each for (each,) in db.execute(_PATHS, {"path": path, "end": "/" + inner.lstrip("/")})]
        if path
        else []
    )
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
