"""Writing the whole site beside a verified copy, and verifying it in turn."""

import ctypes
import shutil
import sqlite3
import sys
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError

from ...base.records import Record
from ...base.shipped import TEMPLATES
from ...pages.links import STATIC
from ...redaction.redactor import Redactor
from ...search.english import FILLERS
from ..destination import SITE, contents_of
from ..verifying import verify_site
from .indexing import build_index
from .summary_pages import write_lists
from .workers import written_meanwhile
from .writing import Site, writing


def build_site(copy: Path, report: Record, redactor: Redactor, own_text: str) -> Record:
    """Returns what the report says of the site."""
    site = Site(copy.with_name(SITE), copy, report["level"], report["published_at"])
    (site.folder / "static").mkdir(parents=True)
    ours = [path.read_bytes() for path in (*TEMPLATES.glob("*.html"), *STATIC.iterdir())]
    ours.append(own_text.encode("utf-8", "replace"))
    verify, verified = partial(verify_site, redactor, b" ".join(ours).lower()), set[Path]()
    _give_memory_back(redactor)
    try:
        with written_meanwhile(site) as batches, writing(site) as writer:
            parts = build_index(writer.history.db, site.folder, verify)
            writer.page("search.html", "site_search.html", {}, parts=parts, fillers=sorted(FILLERS))
            for written in batches:
                verify(written.files)
                verified.update(written.files)
                writer.links.lists |= dict.fromkeys(written.lists)
                writer.links.statics |= written.statics
            write_lists(writer)
    except (sqlite3.DatabaseError, BrokenProcessPool) as error:
        raise HistoryError(f"Cannot build the site, so nothing was published: {error}") from None
    for name in writer.links.statics:
        shutil.copyfile(STATIC / name, site.folder / "static" / name)
    # Without it, GitHub Pages runs every file through Jekyll.
    writer.file(".nojekyll", "")
    verify(path for path in site.folder.rglob("*") if path not in verified and path.is_file())
    return contents_of(site.folder)


def _give_memory_back(redactor: Redactor) -> None:
    """glibc keeps what building the copy has freed, and the processes that start now could not use it."""
    redactor.spans_by_hash.clear()
    redactor.known.sightings_by_hash.clear()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
