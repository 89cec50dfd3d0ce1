"""The demo has no repositories, so the commits that its sessions print are made up from their edits."""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from agent_history_ingest.store.connection import transaction

from . import storing
from .authorship import Authorship
from .edits import Printed, Work
from .evidence import links_of
from .patches import FileChange
from .repository import Commit

_ABOUT = """
    select project, command, (select min(number) from git_refs where thread_id = threads.thread_id)
    from items join threads using (thread_id) where item_id = ?
"""


def link_demo(db: sqlite3.Connection) -> None:
    work = Work(db, None, "")
    authorship = Authorship(work)
    committed_up_to: dict[str, str] = defaultdict(str)
    with transaction(db):
        for printed, *_ in work.printed.values():
            project, command, number = db.execute(_ABOUT, [printed.item_id]).fetchone()
            sha = (printed.sha + hashlib.sha256(printed.sha.encode()).hexdigest())[:40]
            commit = Commit(sha, [], printed.ts, printed.ts, command.partition('"')[2][:-1], number)
            files = list(_files(work, printed, committed_up_to[printed.session]))
            committed_up_to[printed.session] = printed.ts
            place = storing.Place("demo", [project], None)
            storing.store_readings(
                db, place, [storing.reading(commit, files, links_of(commit, files, authorship))]
            )
            storing.store_states(db, place, [commit], {sha}, None)


def _files(work: Work, printed: Printed, since: str) -> Iterator[FileChange]:
    lines: dict[str, list[bytes]] = defaultdict(list)
    for edit in work.edits:
        if edit.session == printed.session and since < edit.ts <= printed.ts:
            lines[edit.path] += work.lines_of(edit)
    for path, changed in lines.items():
        yield FileChange(path, path, b"\n".join([b"", *changed]))
