"""Keeping forgotten and excluded rows out, as one unit is read."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..model.rows import Anchor, Claim, FileTouch, GitRef, Message, Row, Sighting, ToolCall, Turn
from .exclusion import Exclusion
from .record import Forgotten, title_key


class Sieve:
    def __init__(self, forgotten: Forgotten, exclusion: Exclusion) -> None:
        self._forgotten, self._exclusion = forgotten, exclusion
        self._excluded: set[str] = set()
        self._heirs: set[str | None] = set()
        """Threads found to hold copies, which may have been forked since the forgetting."""
        self._gone: set[str | None] = set()
        """Turns and items that were held back, which take their dependants with them."""
        self.has_caught = False

    def sift(self, rows: Iterable[Row]) -> list[Row]:
        rows = list(rows)
        forgotten = self._forgotten.threads
        for row in rows:
            if (type(row) is Sighting and row.cwd and self._exclusion.covers(row.cwd)) or (
                type(row) is Claim and row.kind == "subagent" and row.parent_thread_id in forgotten
            ):
                self._excluded.add(row.thread_id)
            elif getattr(row, "copy_key", None) in self._forgotten.keys:
                self._heirs.add(getattr(row, "thread_id", None))
        kept = [passed for row in rows if (passed := self._passed(row)) is not None]
        self.has_caught |= len(kept) < len(rows)
        return kept

    def _has_inherited_title(self, row: Sighting) -> bool:
        if not row.title:
            return False
        is_heir = row.thread_id in self._forgotten.heirs or row.thread_id in self._heirs
        return is_heir or (not row.holds and title_key(row.title) in self._forgotten.keys)

    def _passed(self, row: Row) -> Row | None:
        forgotten, thread_id = self._forgotten, getattr(row, "thread_id", None)
        if thread_id in forgotten.threads or thread_id in self._excluded or thread_id in forgotten.keys:
            return None
        key = row.anchor if type(row) is Anchor else getattr(row, "copy_key", None)
        in_gone_turn = getattr(row, "turn_id", None) in self._gone
        of_gone_item = isinstance(row, FileTouch | GitRef) and row.item_id in self._gone
        if key in forgotten.keys or (key is None and in_gone_turn) or of_gone_item:
            if isinstance(row, Turn | Message | ToolCall):
                self._gone.add(row.turn_id if isinstance(row, Turn) else row.item_id)
            return None
        if type(row) is Sighting and self._has_inherited_title(row):
            self.has_caught = True
            return replace(row, title=None, title_source=None)
        return replace(row, turn_id=None) if in_gone_turn else row
