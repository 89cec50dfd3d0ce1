"""A second process that scans a large history's tool output from the end, until it meets the first."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agent_history_ingest.archive.outputs import whole_output
from agent_history_ingest.machine.config import Redaction

from ..base.history import reading
from .redactor import Redactor

_LARGE_BYTES = 50 * 1024**2
_SLICES = 64
_SLICE = f"""
    with last (id) as (select max(rowid) from item_blobs)
    select cast(input as blob), cast(diff as blob), cast({whole_output()} as blob)
    from last cross join item_blobs
    where item_blobs.rowid between last.id * (:number - 1) / {_SLICES} + 1 and last.id * :number / {_SLICES}
"""


@contextmanager
def scanning_ahead(history: Path, settings: Redaction, redactor: Redactor) -> Iterator[None]:
    """It only saves time: whatever it has not answered, `redactor` scans itself. Enter with no database open."""
    # Only a fork hashes bytes as its parent does, and only one without threads is safe.
    is_large = history.is_file() and history.stat().st_size >= _LARGE_BYTES
    if sys.platform != "linux" or threading.active_count() > 1 or not is_large:
        yield
        return

    def remember(scan: Future[dict[int, Any]]) -> None:
        if scan.cancelled() or scan.exception() or not (spans := scan.result()):
            return
        if all(key in redactor.spans_by_hash for key in spans):
            for each in scans:
                each.cancel()
        redactor.spans_by_hash.update(spans)

    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        scans = [pool.submit(_scan, history, settings, number) for number in range(_SLICES, 0, -1)]
        for scan in scans:
            scan.add_done_callback(remember)
        try:
            yield
        except BaseException:
            pool.shutdown(cancel_futures=True)
            raise


def _scan(history: Path, settings: Redaction, number: int) -> dict[int, Any]:
    redactor = Redactor(settings)
    with reading(history) as db:
        for texts in db.execute(_SLICE, {"number": number}):
            for text in filter(None, texts):
                redactor.recognise(text)
    return redactor.spans_by_hash
