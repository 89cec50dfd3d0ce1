"""Writing the whole site beside a verified copy, and verifying it in turn."""

import shutil
import sqlite3
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from agent_history_ingest.model.errors import HistoryError

from ...base.records import Record
from ...base.shipped import TEMPLATES
from ...pages.links import STATIC
from ...redaction.redactor import Redactor
from ..destination import SITE, contents_of
from ..verifying import verify_site
from .indexing import build_index
from .summary_pages import write_front, write_lists
from .thread_pages import written_meanwhile
from .writing import Site, writing


def build_site(copy: Path, report: Record, redactor: Redactor, own_text: str) -> Record:
    """Returns what the report says of the site."""
    site = Site(copy.with_name(SITE), copy, report["level"], report["published_at"])
    entries = copy.with_name("site-entries")
    for folder in (site.folder, site.folder / "static", entries):
        folder.mkdir()
    try:
        with written_meanwhile(site, entries) as batches, writing(site) as writer:
            write_front(writer)
            write_lists(writer)
            for wanted in batches:
                writer.links.lists |= dict.fromkeys(wanted.lists)
                writer.links.statics |= wanted.statics
            write_lists(writer)
    except (sqlite3.DatabaseError, BrokenProcessPool) as error:
        raise HistoryError(f"Cannot build the site, so nothing was published: {error}") from None
    for name in writer.links.statics:
        shutil.copyfile(STATIC / name, site.folder / "static" / name)
    # Without it, GitHub Pages runs every file through Jekyll.
    writer.file(".nojekyll", "")
    ours = [path.read_text("utf-8") for path in (*TEMPLATES.glob("*.html"), *STATIC.iterdir())]
    own_text = " ".join([own_text, *ours])
    verify_site(entries, redactor, own_text)
    build_index(entries, site.folder)
    verify_site(site.folder, redactor, own_text)
    return contents_of(site.folder)
