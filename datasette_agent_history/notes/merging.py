"""Taking in the notes that lie beside other histories. The newest change wins, a removal included."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from agent_history_ingest.machine.companions import NOTES
from agent_history_ingest.model.errors import HistoryError

from ..base.attaching import version
from ..base.records import Record, records
from .writing import changing_notes

# Beyond the time, so that two changes in one millisecond are settled alike in any order.
_TIE_BREAKS = {
    "tag_changes": "{0}.changed_at, {0}.removed, coalesce({0}.value, ''), coalesce({0}.author, '')",
    "playbook": "{0}.changed_at, {0}.removed, {0}.text, coalesce({0}.author, '')",
}


def read_notes(history: Path) -> dict[str, list[Record]]:
    if not (path := NOTES.beside(history)).exists():
        return {}
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            tables = _TIE_BREAKS if version(db, path) else ()
            return {table: records(db, f"select * from {table}") for table in tables}
    except sqlite3.Error as error:
        raise HistoryError(f"Cannot merge {path}: {error}.") from None


def merge_notes(history: Path, others: Iterable[dict[str, list[Record]]], forgotten: set[str]) -> int:
    """Returns how many tags and rules changed."""
    rows = [(table, row) for notes in others for table, found in notes.items() for row in found]
    rows = [(table, row) for table, row in rows if not {row["thread_id"], row.get("subject_id")} & forgotten]
    if not rows:
        return 0
    with changing_notes(history) as db:
        before = db.total_changes
        for table, row in rows:
            names = ", ".join(row)
            newer, older = map(_TIE_BREAKS[table].format, ("excluded", table))
            db.execute(
                f"insert into {table} ({names}) values ({', '.join('?' * len(row))}) on conflict do update "
                f"set ({names}) = ({', '.join(f'excluded.{name}' for name in row)}) where ({newer}) > ({older})",
                list(row.values()),
            )
        return db.total_changes - before
