"""Sharing the drawing of a site among processes, while this one indexes and verifies."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...base.child_processes import follow_the_parent
from ...base.history import reading
from .addresses import Listing
from .summary_pages import write_front, write_lists
from .thread_pages import write_threads
from .writing import Site, Writer, writing

_ITEMS_IN_A_BATCH, _MOST_WORKERS = 2500, 2
_SIZES = """
    select thread_id, 20 + (select count(*) from items where items.thread_id = threads.thread_id) as size
    from threads order by size desc, thread_id
"""


class Written(NamedTuple):
    """A job's files, and what those point to that is still to be written."""

    files: list[Path]
    lists: list[Listing]
    statics: set[str]


@contextmanager
def written_meanwhile(site: Site) -> Iterator[Iterator[Written]]:
    """A large copy's pages are written by other processes. They are all there once the iterator ends."""
    batches, write = _batches(site), partial(_do, site)
    jobs: list[Callable[[Writer], None]] = [_write_summaries]
    jobs += [partial(write_threads, thread_ids=batch) for batch in batches]
    workers = min(_MOST_WORKERS, os.cpu_count() or 1, len(batches))
    if workers < 2:
        yield map(write, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool.map(write, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(site: Site) -> list[list[str]]:
    with reading(site.path) as db:
        sql = f"""
            select thread_id, sum(size) over (order by size desc, thread_id) / {_ITEMS_IN_A_BATCH} from ({_SIZES})
        """
        return [[row[0] for row in rows] for _, rows in groupby(db.execute(sql), lambda row: row[1])]


def _start_worker() -> None:
    gc.set_threshold(20_000)  # Templates make many objects, and few circles.
    follow_the_parent()


def _write_summaries(writer: Writer) -> None:
    write_front(writer)
    write_lists(writer)


def _do(site: Site, job: Callable[[Writer], None]) -> Written:
    with writing(site) as writer:
        job(writer)
        return Written(writer.files, list(writer.links.lists), writer.links.statics)
