"""What heads any view of a thread."""

import re
import shlex
import sqlite3
import sys

from agent_history_ingest.machine.database import is_published
from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import capability
from ..base.history import History
from ..base.identifiers import resolve
from ..base.parameters import ID
from ..base.records import Record, record, records
from ..notes.tags import annotate

_MACHINERY = ("folder", "opening_hash", "origin", "in_window")
_PLAIN_ID = re.compile(r"\w[\w.:-]*", re.A)
DESCENDANTS = """
    with recursive below (thread_id) as (
        select :thread union select threads.thread_id from below join threads on parent_thread_id = below.thread_id
    )
    select thread_id from below
"""
WITH_SUBAGENTS = """
    with recursive below (thread_id) as (
        select :thread union select threads.thread_id from below
        join threads on parent_thread_id = below.thread_id and relation = 'subagent'
    )
    select thread_id from below
"""
# A sub-agent's brief often opens with boilerplate. The call that started it names the task.
TITLE = """
    coalesce(iif(threads.relation = 'subagent' and coalesce(threads.title_source, 'prompt') = 'prompt', (
        select text from items
        where spawned_thread_id = threads.thread_id and length(text) between 1 and 100 order by seq limit 1
    ), null), threads.title)
"""


def thread_record(db: sqlite3.Connection, prefix: str) -> Record:
    sql = f"select *, {TITLE} as named from threads where thread_id = ?"
    thread = record(db, sql, [resolve(db, prefix)]) or {}
    thread["title"] = thread.pop("named")
    thread = {"id": thread["thread_id"]} | {
        name: value for name, value in thread.items() if name not in _MACHINERY
    }
    annotate(db, [thread], "thread", "thread_id")
    thread["session"] = record(
        db,
        "select thread_count, usd, unpriced_responses, input_tokens, output_tokens, missing_output_tokens, "
        "missing_usd from sessions where lineage_id = ?",
        [thread["lineage_id"]],
    )
    thread["git_refs"] = records(
        db,
        f"""
        select kind, sha, branch, number, url, item_id from git_refs
        where thread_id in ({DESCENDANTS}) and origin <> 'copied-context' order by ts desc, ref_id desc limit 100
        """,
        {"thread": thread["id"]},
    )[::-1]
    return thread


def parent_of(db: sqlite3.Connection, thread: Record) -> Record | None:
    if not thread["parent_thread_id"]:
        return None
    sql = f"""
        select
            :parent as thread_id, (select {TITLE} from threads where thread_id = :parent) as title,
            exists (select 1 from threads where thread_id = :parent) as seen,
            (select count(*) from turns where thread_id = :thread and origin = 'copied-context') as inherited_turns,
            (select min(item_id) from items where spawned_thread_id = :thread and origin <> 'copied-context') as item_id
    """
    found = records(db, sql, {"parent": thread["parent_thread_id"], "thread": thread["id"]})
    annotate(db, found, "thread", "thread_id")
    return found[0]


@capability("resume", ID, example='eval "$(agent-history resume 9f53)"')
def resume(history: History, id: str) -> Record:
    """Print the command that resumes a session in its own agent.

    A sub-agent's is that of the thread above it.
    """
    from agent_history_ingest.readers import all_readers, built_in_readers

    if is_published(db := history.db):
        raise HistoryError("A published copy cannot be resumed.")
    sql = "select thread_id, runtime, cwd, relation, parent_thread_id, source_gone from threads where thread_id = ?"
    thread = record(db, sql, [resolve(db, id)]) or {}
    while thread["relation"] == "subagent":
        if not (parent := record(db, sql, [thread["parent_thread_id"]])):
            raise HistoryError(f"{id} is a sub-agent whose session was never seen, so it cannot be resumed.")
        thread = parent
    reader = built_in_readers().get(thread["runtime"]) or all_readers().get(thread["runtime"])
    words = reader and _PLAIN_ID.fullmatch(thread["thread_id"]) and reader.resume_command(thread["thread_id"])
    if not words:
        raise HistoryError(f"No command resumes this {reader.label if reader else thread['runtime']} thread.")
    gone = "Its transcript was deleted. " + (
        f"Run `agent-history restore {thread['thread_id']}` first."
        if reader and reader.is_restorable
        else f"`agent-history brief {thread['thread_id']}` lets a new session carry it on."
    )
    return {
        "thread_id": thread["thread_id"],
        "cwd": thread["cwd"],
        "argv": words,
        "command": _in_folder(thread["cwd"], shlex.join(words)),
        "warnings": [gone] if thread["source_gone"] else [],
    }


def _in_folder(cwd: str | None, command: str) -> str:
    if not cwd:
        return command
    if sys.platform == "win32":
        # PowerShell ends a string at a curly quote too.
        return "Set-Location -LiteralPath '{}'; {}".format(re.sub("(['‘’‚‛])", r"\1\1", cwd), command)
    return f"cd {shlex.quote('./' * cwd.startswith('-') + cwd)} && {command}"
