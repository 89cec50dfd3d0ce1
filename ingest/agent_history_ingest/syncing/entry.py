"""`sync`: its arguments, the lock, and starting again when the database is damaged."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from ..machine.config import MOST_WINDOW_DAYS, load_config
from ..machine.host import this_host
from ..machine.locking import WAIT_SECONDS
from ..model.errors import BadInputError, DamagedDatabaseError
from ..store.connection import require_sound, set_aside, writing
from .plan import Choices, Survey, survey
from .report import Progress, SyncReport
from .run import Sync
from .sources import Paths, check_labels, choose_sources


def sync(
    db: str | os.PathLike[str] | None = None,
    sources: Mapping[str, Paths] | None = None,
    *,
    full: bool = False,
    verify_hashes: bool = False,
    window_days: int | None = None,
    window_only: bool = False,
    archive: bool | None = None,
    labels: Mapping[str, str] | None = None,
    workers: int | None = None,
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> SyncReport:
    """Bring a history database up to date, as `agent-history sync` does.

    `sources` maps a runtime to one path or several. A file that cannot be read is in the report's `problems`.
    """
    settings = load_config(Path(config) if config else None)
    if window_days is not None and not 1 <= window_days <= MOST_WINDOW_DAYS:
        raise BadInputError(f"window_days must be from 1 to {MOST_WINDOW_DAYS}, not {window_days}.")
    if workers is not None and workers < 0:
        raise BadInputError(f"workers must be 0 or more, not {workers}.")
    check_labels(labels or {})
    chosen, host = choose_sources(sources, settings, settings.database(db)), this_host()
    choices = Choices(full, verify_hashes, window_only, settings.archive if archive is None else archive)
    run = Sync(settings.database(db), host, settings, choices, window_days, workers, progress, labels or {})
    return locked(run, lambda: [survey(source, source.id_on(host)) for source in chosen])


def locked(run: Sync, surveys: Callable[[], list[Survey]], wait: float = WAIT_SECONDS) -> SyncReport:
    try:
        with writing(run.path, "sync", wait) as db:
            if run.choices.full:
                require_sound(db, run.path)
            return run.of(db, surveys())
    except DamagedDatabaseError as error:
        kept = set_aside(run.path, wait)
        with writing(run.path, "sync", wait) as db:
            report = replace(run, choices=replace(run.choices, full=True)).of(db, surveys())
        report.warnings.append(
            f"{run.path} was damaged ({error.cause}), so it was rebuilt from the archive and the agents' stores. "
            f"The old file is {kept}. Merge again whatever you had merged without an archive."
        )
        return report
