"""A second process that scans the later tool output of a large history while the first scans the rest."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agent_history_ingest.config import Redaction

from ..connection import reading
from .redactor import Redactor

_LARGE_BYTES = 50 * 1024**2
_LATER_BLOBS = """
    select cast(input as blob), cast(diff as blob), cast(output as blob) from item_blobs
    where rowid > (select max(rowid) from item_blobs) * 0.3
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
        if not scan.exception():
            redactor.spans_by_hash.update(scan.result())

    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        pool.submit(_scan, history, settings).add_done_callback(remember)
        yield


def _scan(history: Path, settings: Redaction) -> dict[int, Any]:
    redactor = Redactor(settings)
    with reading(history) as db:
        for texts in db.execute(_LATER_BLOBS):
            for text in filter(None, texts):
                redactor.recognise(text)
    return redactor.spans_by_hash
