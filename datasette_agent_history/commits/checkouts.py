"""The checkouts that sessions worked in, and whether any has news. Every sync asks, so git is not run here."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_history_ingest.machine.database import setting
from agent_history_ingest.model import times

LINKED_UP_TO = "linked_up_to"


class Due(NamedTuple):
    last_item: int
    """The greatest items.id now."""
    seen_item: int
    """The same when checkouts were last looked for."""


def last_item(db: sqlite3.Connection) -> int:
    return int(db.execute("select coalesce(max(id), 0) from items").fetchone()[0])


def due(db: sqlite3.Connection) -> Due | None:
    """None if neither the history nor any branch has changed."""
    found = Due(last_item(db), int(setting(db, LINKED_UP_TO) or 0))
    known = db.execute("select distinct git_folder, stamp from checkouts").fetchall()
    has_news = found.last_item != found.seen_item or any(stamp_of(folder) != stamp for folder, stamp in known)
    return found if has_news else None


def stamp_of(git_folder: str) -> str | None:
    """When a branch last moved. git replaces a ref's file by renaming another, which changes its folder's time."""
    waiting = [f"{git_folder}/{name}" for name in ("refs/heads", "refs/remotes/origin", "reftable")]
    paths = [f"{git_folder}/{name}" for name in ("HEAD", "packed-refs", "shallow", "worktrees")]
    with suppress(OSError), os.scandir(f"{git_folder}/worktrees") as entries:
        paths += [f"{entry.path}/HEAD" for entry in entries]
    while waiting:
        paths.append(waiting.pop())
        with suppress(OSError), os.scandir(paths[-1]) as entries:
            waiting += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    changes = []
    for path in paths:
        with suppress(OSError):
            changes.append(os.stat(path).st_mtime_ns // 10**6)  # noqa: PTH116
    return times.from_epoch_ms(max(changes, default=None))


def top_of(folder: str) -> str | None:
    """The checkout that a folder is in, or was in before it was removed."""
    # A network path in a transcript must not make this machine call out.
    if folder.startswith(("\\\\", "//")) or not Path(folder).is_absolute():
        return None
    with suppress(OSError, ValueError, RuntimeError):
        path = Path(folder).resolve()
        return next((str(each) for each in (path, *path.parents) if (each / ".git").exists()), None)
    return None
