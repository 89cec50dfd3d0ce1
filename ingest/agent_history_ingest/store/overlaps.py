"""How many rows threads have in common, found in time that grows with the rows and not with their pairs."""

import json
import sqlite3
from collections import defaultdict
from itertools import combinations

from .statements import column

KEYED_TABLES = ("turns", "responses", "events")
# A copy that starts with an answer opens a turn keyed by that answer. Two such copies share it; the original has none.
_NOT_MADE_BY_COPYING = "and not exists (select 1 from main.responses where copy_key = own.copy_key)"
_REPEATED_KEYS = """
    select thread_id, json_group_array(copy_key) from main.{table} as own
    where thread_id in chosen
        and exists (select 1 from main.{table} where copy_key = own.copy_key and rowid <> own.rowid) {more}
    group by thread_id
"""
_HOLDERS = "select distinct thread_id from main.{table} where copy_key in (select value from json_each(?))"


class Overlaps:
    """Each key that several rows have is given a bit, so that a thread is a number and an overlap is an `&`."""

    def __init__(self) -> None:
        self._bit_of: dict[str, dict[str, int]] = {table: {} for table in KEYED_TABLES}
        self._bits = 0
        self._held: dict[str, int] = defaultdict(int)

    def take_in_chosen(self, db: sqlite3.Connection) -> set[str]:
        """Returns the threads that hold a key which was first met in these."""
        holders: set[str] = set()
        for table, bit_of in self._bit_of.items():
            sql = _REPEATED_KEYS.format(table=table, more=_NOT_MADE_BY_COPYING if table == "turns" else "")
            new: list[str] = []
            for thread, listed in db.execute(sql).fetchall():
                keys = json.loads(listed)
                unmet = set(keys).difference(bit_of)
                bit_of.update(zip(unmet, range(self._bits, self._bits + len(unmet)), strict=True))
                self._bits += len(unmet)
                new += unmet
                bits = bytearray(self._bits // 8 + 1)
                for bit in map(bit_of.__getitem__, keys):
                    bits[bit >> 3] |= 1 << (bit & 7)
                self._held[thread] |= int.from_bytes(bits, "little")
            if new:
                holders |= column(db, _HOLDERS.format(table=table), json.dumps(new))
        return holders

    def counts(self) -> dict[str, dict[str, int]]:
        """For each thread, how many keys each other thread has too, where that is any."""
        groups: list[tuple[int, list[str]]] = []
        for thread, held in self._held.items():
            joined, members = held, [thread]
            for keys, others in groups:
                if keys & held:
                    joined, members = joined | keys, members + others
            groups = [(joined, members), *(group for group in groups if not group[0] & held)]
        shared: dict[str, dict[str, int]] = defaultdict(dict)
        for _, members in groups:
            for one, other in combinations(members, 2):
                if count := (self._held[one] & self._held[other]).bit_count():
                    shared[one][other] = shared[other][one] = count
        return shared
