"""The pages of each thread: its turns, its long texts, its files and its lineage."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...base.capabilities import named
from ...base.history import reading
from ...base.records import Record
from ...pages import contexts, lineage_chart
from ...pages.cards import Room
from ...sessions.paging import every_page, whole_item
from .addresses import Listing, file_of
from .writing import Site, Writer, writing

_WHOLE = 2**31 - 1
_ITEMS_IN_A_BATCH, _MOST_WORKERS = 2500, 2
_SIZES = """
    select thread_id, 20 + (select count(*) from items where items.thread_id = threads.thread_id) as size
    from threads order by size desc, thread_id
"""


class Written(NamedTuple):
    """Some threads' files, and what those point to that is still to be written."""

    files: list[Path]
    lists: list[Listing]
    statics: set[str]


@contextmanager
def written_meanwhile(site: Site) -> Iterator[Iterator[Written]]:
    """A large copy's threads are written by other processes. They are all there once the iterator ends."""
    batches, write = _batches(site), partial(_write_threads, site)
    workers = min(_MOST_WORKERS, os.cpu_count() or 1, len(batches))
    if workers < 2:
        yield map(write, batches)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool.map(write, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(site: Site) -> list[list[str]]:
    with reading(site.path) as db:
        sql = f"""
            select thread_id, sum(size) over (order by size desc, thread_id) / {_ITEMS_IN_A_BATCH} from ({_SIZES})
        """
        return [[row[0] for row in rows] for _, rows in groupby(db.execute(sql), lambda row: row[1])]


def _start_worker() -> None:
    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(20_000)  # Templates make many objects, and few circles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _write_threads(site: Site, thread_ids: Sequence[str]) -> Written:
    with writing(site) as writer:
        for thread_id in thread_ids:
            _write_thread(writer, thread_id)
        return Written(writer.files, list(writer.links.lists), writer.links.statics)


def _says_anything(item: Record) -> bool:
    """A thought or a note of which the level kept nothing would be a line that opens on no text."""
    return bool(item["text"] is not None or item["tags"] or item["kind"] not in ("reasoning", "context"))


def _write_thread(writer: Writer, thread_id: str) -> None:
    db, items = writer.history.db, writer.links.items
    context: Record = {}
    for answer in every_page(writer.history, thread_id):
        for turn in answer["turns"]:
            turn["items"] = list(filter(_says_anything, turn["items"]))
        name, context = file_of("sessions", thread_id, answer["page"]), context or contexts.session(answer)
        writer.page(name, "session.html", answer, given={}, room=Room(), **context)
    thread = answer["record"]
    if answer["files"]:
        writer.page(file_of("sessions", thread_id, "files"), "session_files.html", answer, **context)
    while items:
        item = whole_item(db, items.popitem()[0], size=_WHOLE)
        writer.item(file_of("items", item["item_id"]), item, thread["title"])
    if thread["lineage_id"] == thread_id:
        tree = named("lineage").answer(writer.history, {"subject": thread_id}, "web")
        layout = lineage_chart.lay_out(tree, show_all=True, most_rows=None)
        writer.page(file_of("lineages", thread_id), "lineage.html", tree, layout=layout)
