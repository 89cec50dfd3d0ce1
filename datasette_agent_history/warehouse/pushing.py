"""One push."""

from pathlib import Path

from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.machine.config import Push, Redaction
from agent_history_ingest.machine.database import is_published
from agent_history_ingest.machine.locking import write_lock
from agent_history_ingest.machine.scratch import clear_abandoned
from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.history import reading
from ..base.records import Record
from .naming import target_named
from .targets import sources_of, without_tokens

ARCHIVE_WARNING = (
    "The archive's pieces are your transcripts as they are, secrets included. Nothing in them is redacted."
)
_WAIT_SECONDS = 300


def push(history: Path, wanted: Push, settings: Redaction) -> Record:
    target = target_named(wanted.target)
    from . import raw_pieces
    from .extraction import Extraction
    from .parquet_target import ParquetTarget

    if wanted.archive and not isinstance(target, ParquetTarget):
        raise BadInputError("Raw pieces can only be sent to a folder or a bucket.")
    clear_abandoned()
    # Two pushes of one history take turns, and neither holds up a sync.
    with reading(history) as db, write_lock(history.with_name(f"{history.name}-push"), "push", _WAIT_SECONDS):
        if is_published(db):
            raise BadInputError(f"{history} is a published copy. Push the original.")
        db.execute("begin")
        extraction = Extraction(db, wanted.level, wanted.tags, settings)
        warnings: list[str] = []
        if isinstance(target, ParquetTarget):
            try:
                extraction.raw_pieces, warnings = raw_pieces.send(
                    db, Archive(history), target, wanted.archive
                )
            except OSError as error:
                raise HistoryError(
                    f"{wanted.target}: {without_tokens(error.strerror or str(error))}"
                ) from None
        signatures = extraction.signatures()
        written, removed = target.replace(signatures, extraction)
    counts = {"partitions": len(signatures), "partitions_written": written, "partitions_removed": removed}
    sent = {"target": wanted.target, "level": wanted.level, "sources": len(sources_of(signatures))}
    return sent | counts | {"warnings": warnings}
