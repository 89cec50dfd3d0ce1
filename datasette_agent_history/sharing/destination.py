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
# What a file manager leaves in a folder that it has shown.
_LITTER = (".DS_Store", "Thumbs.db")


def refuse_unless_free(out: Path) -> set[Path]:
    """Returns what was added at the top of an earlier site, such as CNAME and .git. That is to stay."""
    if not out.exists():
        return set()
    if not out.is_dir():
        raise BadInputError(f"{out} is a file. Name a new folder.")
    try:
        report = json.loads((out / REPORT).read_bytes())
        ours = {REPORT, *report["files"]} if report["kind"] == MARK else set()
    except (OSError, ValueError, TypeError, KeyError):
        ours = set()
    found, added = {path for path in out.iterdir() if path.name not in _LITTER}, set[Path]()
    if ours and (out / SITE).is_dir() and not (out / SITE).is_symlink():
        added = _added_to(out / SITE, report.get("site", {"names": [], "files": 0}))
        found.remove(out / SITE)
    if others := sorted(path.name for path in found if path.name not in ours or not path.is_file()):
        raise BadInputError(
            f"{out} holds {others[0]}, which is no part of an earlier publication. Name a new folder."
        )
    return added


def contents_of(site: Path) -> Record:
    sizes = [path.stat().st_size for path in site.rglob("*") if path.is_file()]
    return {"names": sorted(path.name for path in site.iterdir()), "files": len(sizes), "bytes": sum(sizes)}


def _added_to(site: Path, written: Record) -> set[Path]:
    found = set(site.iterdir())
    ours = {path for path in found if path.name in written["names"]}
    inside = [path for top in ours for path in (top, *top.rglob("*")) if path.name not in _LITTER]
    if sum(path.is_file() for path in inside) > written["files"]:
        raise BadInputError(
            f"One of the folders in {site} holds a file which is no part of an earlier publication. "
            f"Move it up into {site}, where it will stay, or name a new folder."
        )
    return {path for path in found - ours if path.name not in _LITTER}


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    out = out.resolve()
    try:
        refuse_unless_free(out)
        with scratch_folder(out.parent) as scratch:
            new = scratch / "new"
            make_private_folder(new)
            yield new
            if added := refuse_unless_free(out):
                _replace_around(added, out, new, scratch / "old")
                return
            if out.exists():
                shutil.move(out, scratch / "old")
            new.rename(out)
    except OSError as error:
        raise HistoryError(f"Cannot write {error.filename or out}: {error.strerror}.") from None


def _replace_around(added: set[Path], out: Path, new: Path, old: Path) -> None:
    """What the person added never moves, and the report always lists the rest, so a kill loses nothing of theirs."""
    if taken := sorted(path for path in added if (new / SITE / path.name).exists()):
        raise BadInputError(f"The new site would replace {taken[0]}. Move it away, or name a new folder.")
    old.mkdir()
    for number, path in enumerate(set(_entries(out)) - added):
        path.rename(old / str(number))
    (new / REPORT).replace(out / REPORT)
    for path in _entries(new):
        path.rename(out / path.relative_to(new))


def _entries(folder: Path) -> list[Path]:
    beside = [path for path in folder.iterdir() if path.name not in (REPORT, SITE)]
    return [*beside, *folder.glob(f"{SITE}/*")]
