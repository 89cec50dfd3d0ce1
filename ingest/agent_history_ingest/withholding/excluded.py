"""The threads that each excluded folder has kept out, since the file that told their folder may be deleted."""

import hashlib
import os
from pathlib import Path

from ..machine.companions import EXCLUDED
from ..machine.locations import write_private_file
from ..model.errors import HistoryError


def with_earlier(database: Path, found: dict[Path, set[str]], placed: set[str]) -> set[str]:
    """Note these threads, and add those noted before. Of one that is `placed`, the stores have the last word."""
    import msgspec

    path, excluded = EXCLUDED.beside(database), set[str]()
    try:
        before = msgspec.json.decode(path.read_bytes(), type=dict[str, set[str]])
    except FileNotFoundError:
        before = {}
    except (OSError, ValueError) as error:
        raise HistoryError(
            f"{path} cannot be read ({error}). It lists chats that ran in excluded folders. Restore it, or delete "
            "it to let in those whose folder no store names any more."
        ) from None
    after = dict(before)
    for folder, threads in found.items():
        key = hashlib.sha256(os.fsencode(folder)).hexdigest()[:24]
        after[key] = threads | (before.get(key, set()) - placed)
        excluded |= after[key]
    if (after := {key: threads for key, threads in after.items() if threads}) != before:
        write_private_file(path, msgspec.json.encode(after, order="sorted"))
    return excluded
