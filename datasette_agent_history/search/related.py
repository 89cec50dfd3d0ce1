"""What lies one hop from a session: its files, its commits and pull requests, and other sessions on those files."""

import json
import sqlite3

from ..base.records import Record, records
from ..notes.tags import annotate

_MOST = 5
_OWN = "thread_id in (select thread_id from threads where lineage_id = :id) and origin <> 'copied-context'"
_FILES = f"""
    select path, sum(access = 'write') as writes, sum(access = 'read') as reads
    from file_touches where {_OWN} group by path order by writes desc, reads desc, path limit :most
"""
_GIT_REFS = f"select kind, sha, number, url, branch from git_refs where {_OWN} order by ts desc limit :most"
_SESSIONS = """
    select sessions.lineage_id as id, sessions.title, sessions.updated_at, count(distinct path) as shared_files
    from file_touches cross join threads using (thread_id) cross join sessions using (lineage_id)
    where path in (select value from json_each(:paths)) and file_touches.origin <> 'copied-context'
        and lineage_id <> :id
        and lineage_id not in (
            select lineage_id from threads where thread_id in (select value from json_each(:hidden))
        )
    group by 1 order by shared_files desc, sessions.updated_at desc, 1 limit :most
"""


def related(db: sqlite3.Connection, lineage_id: str, hidden: str) -> Record:
    """`hidden` is a JSON array of threads whose sessions must not be listed."""
    values = {"id": lineage_id, "most": _MOST, "hidden": hidden}
    files = records(db, _FILES, values)
    git_refs = records(db, _GIT_REFS, values)
    sessions = records(db, _SESSIONS, values | {"paths": json.dumps([file["path"] for file in files])})
    annotate(db, sessions, "thread", "id")
    return {"files": files, "git_refs": git_refs, "sessions": sessions}
