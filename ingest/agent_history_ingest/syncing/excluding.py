"""Finding the excluded threads of a runtime that tells a thread's folder in one file and its text in another."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..machine.locations import as_text
from ..readers import Folder, reader_for
from ..withholding.excluded import with_earlier
from ..withholding.exclusion import Exclusion
from .plan import Survey
from .report import Problem


def excluded_threads(
    surveys: list[Survey], exclude: Sequence[Path], database: Path, problems: list[Problem]
) -> set[str]:
    """If that cannot be told, the runtime's second-hand stores are taken off this sync's jobs."""
    by_runtime, excluded = defaultdict[str, list[Survey]](list), set[str]()
    exclusion = Exclusion(exclude)
    for found in surveys:
        by_runtime[found.source.runtime].append(found)
    for runtime, sources in by_runtime.items():
        if not (exclusion and any(found.jobs or found.replays for found in sources)):
            continue
        reader, folders = reader_for(runtime), [Folder(each.source.root) for each in sources if each.exists]
        told = [each for folder in folders for each in reader.whereabouts(folder, exclusion.allows)]
        # A slug is only a guess at the folder, and is not asked where the folder is known.
        placed = {each.thread_id for each in told if each.cwd}
        covered = {
            folder: {
                each.thread_id
                for each in told
                if not rule.allows(each.location)
                or (each.cwd and rule.covers(each.cwd))
                or (each.thread_id not in placed and rule.covers_slug(reader.folder_slug(str(each.location))))
            }
            for folder, rule in ((folder, Exclusion([folder])) for folder in exclude)
        }
        excluded |= with_earlier(database, covered, placed)
        if unread := [folder.path / path for folder in folders for path in folder.problems]:
            reason = f"it may hold excluded chats, so it waits until {as_text(unread[0])} can be read"
            for found in sources:
                waiting = [job for job in found.jobs if job.unit.selective and job.unit.stand_in > 0]
                found.jobs = [job for job in found.jobs if job not in waiting]
                problems += (Problem(as_text(job.location), reason) for job in waiting)
    return excluded
