"""The step of a refresh that holds the database to `keep_tool_text`. It has work about once a day."""

import json
import sqlite3
from collections.abc import Callable, Collection
from contextlib import ExitStack
from datetime import UTC

from agent_history_ingest.archive.outputs import REMEDY, Outputs, has_any
from agent_history_ingest.editing.oldness import IS_ARCHIVED, IS_OLD
from agent_history_ingest.machine.config import Redaction
from agent_history_ingest.machine.database import setting
from agent_history_ingest.model.periods import moment
from agent_history_ingest.store.connection import transaction, writing
from agent_history_ingest.store.statements import set_setting

from ..base.formatting import counted
from ..base.history import History

_PERIOD, _DONE, _LAST_ID = "tool_text_period", "tool_text_done", "tool_text_last_id"
_SHRINK_AT = 0.1
"""The share of the file that must be free. Until then, new rows take the room of the old."""
# What comes back with a session that is in use waits for the next day, or it would leave again at every turn.
_CAME_IN_OLD = f"""
    select 1 from threads cross join items using (thread_id) cross join item_blobs using (item_id)
    where threads.thread_id in (
        select value from json_each(:changed) union select thread_id from items where id > :last_id
    ) and updated_at < :before and {IS_OLD} and output is not null and {IS_ARCHIVED}
"""


def age(history: History, changed: Collection[str], is_archiving: bool) -> list[str]:
    """Returns warnings."""
    db, period = history.db_alone, history.config.keep_tool_text
    has_folder = Outputs(history.path).folder.exists()
    if not period:
        return (
            _hold_to(history, "", is_archiving) if has_folder or has_any(db) or setting(db, _PERIOD) else []
        )
    before = (moment(period, UTC, "keep_tool_text") or "")[:10]
    values = {
        "changed": json.dumps(list(changed)),
        "last_id": int(setting(db, _LAST_ID) or 0),
        "before": before,
    }
    is_due = (
        setting(db, _DONE) != _state(db, before)
        or has_folder != has_any(db)
        or db.execute(_CAME_IN_OLD, values).fetchone()
    )
    return _hold_to(history, before, is_archiving) if is_due else []


def _state(db: sqlite3.Connection, before: str) -> str:
    """It changes with the day, with a full sync, and when a sync archives what an earlier one did not."""
    (unarchived,) = db.execute("select count(*) from ingest_ledger where not archived").fetchone()
    (full_sync,) = db.execute("select max(run_id) from ingest_runs where mode = 'full'").fetchone()
    return f"{before} {unarchived} {full_sync}"


def _hold_to(history: History, before: str, is_archiving: bool) -> list[str]:
    """Nothing is older than an empty `before`. Until this has run to its end, each sync runs it again."""
    from agent_history_ingest.editing import shedding
    from agent_history_ingest.store.shrinking import shrink

    path, period = history.path, history.config.keep_tool_text
    with writing(path, "sync") as db, ExitStack() as afterwards:
        # The connection that reads outlasts this one, so closing would not empty the log.
        afterwards.callback(db.execute, "pragma wal_checkpoint(truncate)")
        db.execute("delete from settings where key = ?", [_DONE])
        shedding.bring_back(db, path, before)
        if not period:
            db.execute("delete from settings where key glob 'tool_text_*'")
            return [f"Not all tool output came back. {lost} {REMEDY}" for lost in Outputs(path).losses(db)]
        if not is_archiving:
            return [
                "keep_tool_text moved nothing, since it needs the archive. Sync without `--no-archive` or "
                "`archive: false`, or remove the setting."
            ]
        if refusal := shedding.unsoundness(db, path):
            return [f"keep_tool_text moved nothing, since the archive is not sound. {refusal}"]
        unarchived = shedding.shed(db, path, before, _reveals_a_secret(history.config.redact))
        freed = int(setting(db, shedding.FREED) or 0)
        if freed and (setting(db, _PERIOD) != period or freed > path.stat().st_size * _SHRINK_AT):
            shrink(db)
            freed = 0
        (last_id,) = db.execute("select coalesce(max(id), 0) from items").fetchone()
        reached = {shedding.FREED: freed, _PERIOD: period, _DONE: _state(db, before), _LAST_ID: last_id}
        with transaction(db):
            for key, value in reached.items():
                set_setting(db, key, str(value))
    return [
        f"keep_tool_text left the output of {counted(unarchived, 'thread')} in the database, since the archive "
        "lacks the transcripts. Sync them while the agent has them, or merge them again with their archive."
    ] * bool(unarchived)


def _reveals_a_secret(settings: Redaction) -> Callable[[str], bool]:
    """Such an output stays, so that the value is still removed elsewhere if the archive should be lost."""
    from ..redaction.redactor import Redactor
    from ..redaction.shapes import IDENTITY_KINDS

    scanner = Redactor(settings, IDENTITY_KINDS)
    return lambda text: any(kind not in IDENTITY_KINDS for *_, kind in scanner.spans_in(text.encode()))
