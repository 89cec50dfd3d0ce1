"""Merging a history whose old tool output should be in its archive, and is not."""

import json
import sqlite3

from ..archive.outputs import Outputs
from ..model.errors import HistoryError
from .inputs import Input

_LOST = "from other.archived_outputs where piece in (select value from json_each(?))"


class LostOutputs:
    def __init__(self, db: sqlite3.Connection, given: Input, with_archives: bool) -> None:
        """Refuses the input, unless archives are left out anyway. What is not lost is lent to `db`."""
        outputs = Outputs(given.path)
        with given.reading() as theirs:
            lost = outputs.lost(theirs)
        what = f"keep_tool_text moved {sum(lost.values()):,} of its tool outputs to {outputs.folder}, which lacks them"
        if lost and with_archives:
            raise HistoryError(
                f"Cannot merge {given.path}: {what}. Put its archive beside it, or remove the setting and sync where "
                "it came from. `--no-archive` merges it without that text."
            )
        self.warnings = [f"{given.path} was merged without some text: {what}."] * bool(lost)
        self._db, self._pieces = db, json.dumps(list(lost))
        outputs.lend_to(db, missing=None)

    def before_writing(self) -> None:
        """A call without its output must not replace one that is here. A new one stays marked as lacking it."""
        if not self.warnings:
            return
        lost = f"item_id in (select item_id {_LOST})"
        is_here = "exists (select 1 from main.items as ours where ours.item_id = staged.item_id)"
        self._db.execute(f"delete from batch.items as staged where {lost} and {is_here}", [self._pieces])
        self._db.execute(
            f"insert or replace into main.archived_outputs select * {_LOST} "
            "and item_id in (select item_id from batch.items)",
            [self._pieces],
        )
