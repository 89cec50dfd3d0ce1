"""The folder that a publication is written to. It takes its name only once it is complete and verified."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_history_ingest.machine.locations import make_private_folder
from agent_history_ingest.machine.scratch import scratch_folder
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.records import Record

REPORT, SITE = "report.json", "site"
MARK = "datasette-agent-history publication"


def refuse_unless_free(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise BadInputError(f"{out} is a file. Name a new folder.")
    try:
        report = json.loads((out / REPORT).read_bytes())
        ours = {REPORT, *report["files"]} if report["kind"] == MARK else set()
    except (OSError, ValueError, TypeError, KeyError):
        ours = set()
    found = set(out.iterdir())
    if ours and "site" in report and (out / SITE).is_dir():
        _refuse_a_changed_site(out / SITE, report["site"])
        found.remove(out / SITE)
    if others := sorted(path.name for path in found if path.name not in ours or not path.is_file()):
        raise BadInputError(
            f"{out} holds {others[0]}, which is no part of an earlier publication. Name a new folder."
        )


def contents_of(site: Path) -> Record:
    sizes = [path.stat().st_size for path in site.rglob("*") if path.is_file()]
    return {"names": sorted(path.name for path in site.iterdir()), "files": len(sizes), "bytes": sum(sizes)}


def _refuse_a_changed_site(site: Path, written: Record) -> None:
    """People add a CNAME or a .git, which replacing the site would delete."""
    found = contents_of(site)
    added = [name for name in found["names"] if name not in written["names"]]
    if added or found["files"] > written["files"]:
        raise BadInputError(
            f"{site} holds {added[0] if added else 'a file'}, which is no part of an earlier publication. "
            "Move it away, or name a new folder."
        )


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    out = out.resolve()
    try:
        refuse_unless_free(out)
        with scratch_folder(out.parent) as scratch:
            new = scratch / "new"
            make_private_folder(new)
            yield new
            refuse_unless_free(out)
            if out.exists():
                shutil.move(out, scratch / "old")
            new.rename(out)
    except OSError as error:
        raise HistoryError(f"Cannot write {error.filename or out}: {error.strerror}.") from None
