"""One push."""

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.machine.config import Push
from agent_history_ingest.machine.database import is_published
from agent_history_ingest.machine.locking import write_lock
from agent_history_ingest.machine.scratch import clear_abandoned
from agent_history_ingest.model.errors import BadInputError

from ..base.history import History
from ..base.records import Record
from .naming import target_named
from .targets import sources_of

_WAIT_SECONDS = 300


def push(history: History, wanted: Push) -> Record:
    target = target_named(wanted.target)
    from . import raw_pieces
    from .extraction import Extraction
    from .parquet_target import ParquetTarget

    if wanted.archive and not isinstance(target, ParquetTarget):
        raise BadInputError("Raw pieces can only be sent to a folder or a bucket.")
    clear_abandoned()
    db, path = history.db, history.path
    # Two pushes of one history take turns, and neither holds up a sync.
    with write_lock(path.with_name(f"{path.name}-push"), "push", _WAIT_SECONDS), history.snapshot():
        if is_published(db):
            raise BadInputError(f"{path} is a published copy. Push the original.")
        extraction = Extraction(history, wanted.level, wanted.tags)
        warnings: list[str] = []
        if isinstance(target, ParquetTarget):
            with target.reporting():
                extraction.raw_pieces, warnings = raw_pieces.send(db, Archive(path), target, wanted.archive)
        signatures = extraction.signatures()
        written, removed = target.replace(signatures, extraction)
    counts = {"partitions": len(signatures), "partitions_written": written, "partitions_removed": removed}
    sent = {"target": wanted.target, "level": wanted.level, "sources": len(sources_of(signatures))}
    return sent | counts | {"archive": wanted.archive, "warnings": warnings}
