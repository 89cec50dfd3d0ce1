"""The index that the browser searches. Pagefind makes it from one entry for each page of a session."""

import math
import shutil
import sqlite3
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import groupby
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ...base.addresses import anchor
from ...base.records import Record, records
from ...notes.tags import annotate
from ...sessions.paging import page_numbers
from ...sessions.thread import TITLE
from .addresses import file_of

# Pagefind takes over fifty bytes of memory for each of text, so a large history is indexed in parts.
# No smaller than they must be, since a search downloads a piece of each.
_BYTES_IN_A_PART = 4_300_000
_IS_SAID = f"kind in {DIALOGUE_KINDS} and text <> '' and origin <> 'copied-context'"
_THREADS = (
    f"select thread_id, {TITLE} as title, project, git_branch, runtime, started_at from threads order by 1"
)
_USED_OF_THE_FIRST, _USED_OF_ALL = ("pagefind.js", "wasm.en.pagefind"), ("pagefind-entry.json", "*.pf_meta")


def build_index(db: sqlite3.Connection, site: Path, verify: Callable[[Iterable[Path]], None]) -> int:
    """Into `pagefind/1`, `pagefind/2` and so on. Returns how many parts there are."""
    entries, number = site.with_name("site-entries"), 0
    for number, (_, part) in enumerate(groupby(_in_parts(db), lambda entry: entry[0]), 1):
        (entries / "sessions").mkdir(parents=True)
        for _, name, html in part:
            (entries / name).write_bytes(html.encode("utf-8", "replace"))
        verify(entries.glob("*/*"))
        _run_pagefind(entries, out := site / "pagefind" / str(number))
        shutil.rmtree(entries)
        used = _USED_OF_ALL + _USED_OF_THE_FIRST * (number == 1)
        for path in out.iterdir():
            if path.is_file() and not any(map(path.match, used)):
                path.unlink()
    return number


def _in_parts(db: sqlite3.Connection) -> Iterator[tuple[int, str, str]]:
    """Of equal size, so that a word is about as rare in each, and their scores can be compared."""
    (total,) = db.execute(
        f"select 1 + total(length(cast(text as blob))) from items where {_IS_SAID}"
    ).fetchone()
    parts, before = math.ceil(total / _BYTES_IN_A_PART), 0
    annotate(db, threads := records(db, _THREADS), "thread", "thread_id")
    for thread in threads:
        numbers, pages = (
            page_numbers(db, thread["thread_id"]),
            defaultdict[int, dict[str, str]](dict, {1: {}}),
        )
        sql = f"select item_id, text from items where thread_id = ? and {_IS_SAID} order by seq"
        for item_id, text in db.execute(sql, [thread["thread_id"]]):
            pages[numbers[item_id]][item_id] = text
        for page, said in pages.items():
            name = file_of("sessions", thread["thread_id"], page)
            yield int(parts * before / total), name, _entry(thread, page, said)
            before += sum(len(text.encode("utf-8", "replace")) for text in said.values())


def _entry(thread: Record, page: int, said: dict[str, str]) -> str:
    """The page itself would put our own words in the index, and only the start of a long message."""
    title = escape(thread["title"] or "Untitled")
    facts = [thread["project"], thread["git_branch"], thread["runtime"], (thread["started_at"] or "")[:10]]
    lines = [
        f'<meta data-pagefind-meta="title[content]" content="{title}">',
        f'<meta data-pagefind-meta="facts[content]" content="{escape(" · ".join(filter(None, facts)))}">',
        f"<h1>{title}</h1><p>{escape(thread['thread_id'])}</p>" if page == 1 else "",
        *(
            f'<p><a id="{anchor(item_id)}"></a>{escape(text, quote=False)}</p>'
            for item_id, text in said.items()
        ),
    ]
    return '<html lang="en"><body>{}</body></html>'.format("\n".join(lines))


def _run_pagefind(entries: Path, out: Path) -> None:
    # Its Python API waits a tenth of a second for each page. In `entries`, it finds no config file to obey.
    command = [sys.executable, "-P", "-m", "pagefind", "--site", ".", "--output-path", str(out), "--silent"]
    done = subprocess.run(command, cwd=entries, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        said = " ".join((done.stderr + done.stdout).decode("utf-8", "replace").split())
        raise HistoryError(
            f"Pagefind could not index the site, so nothing was published. It ended with status "
            f"{done.returncode}: {said or 'it may have run out of memory'}"
        )
