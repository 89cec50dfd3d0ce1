"""A second process that works through a large history's tool output from the end, until it meets the first.

It only saves time. Its answers go by a text's hash, and the first process does itself whatever is not answered.
"""

import ctypes
import multiprocessing
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from agent_history_ingest.archive.outputs import whole_output
from agent_history_ingest.machine.config import Redaction

from ..base.child_processes import follow_the_parent
from ..base.history import reading
from .known_values import KnownValues, Sightings
from .redactor import Redactor, Spans

_LARGE_BYTES = 50 * 1024**2
_SLICES = 64
_SLICE = f"""
    with last (id) as (select max(rowid) from item_blobs)
    select cast(input as blob), cast(diff as blob), cast({whole_output()} as blob)
    from last cross join item_blobs
    where item_blobs.rowid between last.id * (:number - 1) / {_SLICES} + 1 and last.id * :number / {_SLICES}
"""


class Ahead:
    def __init__(self, history: Path, pool: ProcessPoolExecutor | None) -> None:
        self._history, self._pool = history, pool

    def scan(self, redactor: Redactor, settings: Redaction) -> None:
        """For the values that rules recognise. This starts the process, so call it with no database open."""
        self._start(partial(_scan, self._history, settings), redactor.spans_by_hash)

    def seek(self, known: KnownValues) -> None:
        """For the values that are known by now."""
        self._start(partial(_seek, self._history, pickle.dumps(known)), known.sightings_by_hash)

    def stop(self) -> None:
        if self._pool:
            _wanted_round().value += 1

    def _start(self, work: Callable[[int], dict[int, Any]], answers: dict[int, Any]) -> None:
        def remember(done: Future[dict[int, Any]]) -> None:
            if done.exception() or not (found := done.result()):
                return
            if all(key in answers for key in found) and _wanted_round().value == this_round:
                self.stop()
            answers.update(found)

        if not self._pool:
            return
        self.stop()
        this_round = _wanted_round().value
        with suppress(BrokenExecutor):
            for number in range(_SLICES, 0, -1):
                self._pool.submit(_if_wanted, this_round, work, number).add_done_callback(remember)


@contextmanager
def working_ahead(history: Path) -> Iterator[Ahead]:
    # Only a fork hashes bytes as its parent does, and only one without threads is safe.
    is_large = history.is_file() and history.stat().st_size >= _LARGE_BYTES
    if sys.platform != "linux" or threading.active_count() > 1 or not is_large:
        yield Ahead(history, None)
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), follow_the_parent) as pool:
        ahead = Ahead(history, pool)
        try:
            yield ahead
        except BaseException:
            ahead.stop()
            raise


@cache
def _wanted_round() -> ctypes.c_int:
    """In memory that both processes share. With cancelled futures, Python 3.11 hangs if the second one dies."""
    return multiprocessing.RawValue(ctypes.c_int)


def _if_wanted(this_round: int, work: Callable[[int], dict[int, Any]], number: int) -> dict[int, Any]:
    return work(number) if _wanted_round().value == this_round else {}


def _texts(history: Path, number: int) -> Iterator[bytes]:
    with reading(history) as db:
        for texts in db.execute(_SLICE, {"number": number}):
            yield from filter(None, texts)


def _scan(history: Path, settings: Redaction, number: int) -> dict[int, Spans]:
    redactor = Redactor(settings)
    return {hash(text): redactor.spans_in(text) for text in _texts(history, number)}


_unpickled = lru_cache(1)(pickle.loads)


def _seek(history: Path, pickled: bytes, number: int) -> dict[int, Sightings]:
    known: KnownValues = _unpickled(pickled)
    return {hash(text): known.sightings(text) for text in _texts(history, number)}
