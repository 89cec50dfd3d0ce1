"""The index that the browser searches. Pagefind makes it from one entry for each page of a session."""

import json
import shutil
import sqlite3
import subprocess
import sys
from html import escape
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError
from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ...base.addresses import anchor
from ...base.records import Record

FOLDER = "pagefind"
_DIALOGUE = f"""
    select item_id, text from json_each(?) cross join items on item_id = value
    where kind in {DIALOGUE_KINDS} and text <> '' order by key
"""
_READY_MADE_PAGES = ("pagefind-*ui.*", "pagefind-highlight.js")


def write_entry(db: sqlite3.Connection, path: Path, page: Record) -> None:
    """The page itself would put our own words in the index, and only the start of a long message."""
    thread, ids = page["record"], [item["item_id"] for turn in page["turns"] for item in turn["items"]]
    facts = {
        "title": thread["title"] or "Untitled",
        "facts": " · ".join(filter(None, [thread["project"], thread["git_branch"], thread["runtime"]])),
    }
    parts = [f'<meta data-pagefind-meta="{name}[content]" content="{escape(facts[name])}">' for name in facts]
    parts.append(
        f'<time data-pagefind-meta="day[datetime]" datetime="{(thread["started_at"] or "")[:10]}"></time>'
    )
    if page["page"] == 1:
        parts.append(f"<h1>{escape(facts['title'])}</h1><p>{escape(thread['id'])}</p>")
    for item_id, text in db.execute(_DIALOGUE, [json.dumps(ids)]):
        parts.append(f'<p><a id="{anchor(item_id)}"></a>{escape(text, quote=False)}</p>')
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(_document("\n".join(parts)))


def _document(body: str) -> bytes:
    return f'<html lang="en"><body>{body}</body></html>'.encode("utf-8", "replace")


def build_index(entries: Path, site: Path) -> None:
    if not any(entries.iterdir()):  # Pagefind refuses to index nothing.
        (entries / "index.html").write_bytes(_document("<h1>Overview</h1>"))
    # Its Python API waits a tenth of a second for each page. In `entries`, it finds no config file to obey.
    command = [sys.executable, "-P", "-m", "pagefind", "--site", ".", "--output-path", str(site / FOLDER)]
    done = subprocess.run([*command, "--silent"], cwd=entries, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        said = " ".join((done.stderr + done.stdout).decode("utf-8", "replace").split())
        raise HistoryError(
            f"Pagefind could not index the site, so nothing was published. It ended with status "
            f"{done.returncode}: {said or 'it may have run out of memory'}"
        )
    for pattern in _READY_MADE_PAGES:
        for unused in (site / FOLDER).glob(pattern):
            unused.unlink()
    shutil.rmtree(entries)
