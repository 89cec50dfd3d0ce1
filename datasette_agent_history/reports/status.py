"""The state of a history on this machine: its contents, its archive, and what is at risk."""

from agent_history_ingest.archive import accounting
from agent_history_ingest.archive.catalogue import Archive
from agent_history_ingest.archive.outputs import REMEDY, Outputs
from agent_history_ingest.store.connection import require_sound

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record, record
from . import holdings
from .retention import retention_warnings

_MOVED = """
    select count(*) as archived_outputs, coalesce(sum(output_chars), 0) as characters, max(ts) as latest_at
    from archived_outputs cross join items using (item_id)
"""


@capability(
    "status",
    Parameter("verify", "Check every hash of the archive and every page of the database.", "flag"),
    example="agent-history status --json",
)
def status(history: History, verify: bool) -> Record:
    """Show what the history holds, and when it was last synced."""
    db, archive, outputs = history.db_alone, Archive(history.path), Outputs(history.path)
    found = holdings.status(db)
    checked, problems = archive.verify() if verify else (None, [])
    if verify:
        problems += accounting.losses(db, archive)
        problems += [f"{loss} {REMEDY}" for loss in outputs.losses(db)]
        require_sound(db, history.path)
    warnings = [
        *holdings.unpriced_warning(found["totals"]),
        *accounting.warnings(db, archive),
        *(f"{loss} {REMEDY}" for loss in (() if verify or outputs.folder.exists() else outputs.losses(db))),
        *retention_warnings(found["sources"]),
        *holdings.source_warnings(found["sources"]),
    ]
    advice = "`agent-history sync --full` archives again the files that your agents still have."
    return {
        "database": str(history.path),
        "bytes": history.path.stat().st_size,
        **found,
        "archive": {
            "path": str(archive.folder),
            "bytes": archive.size(),
            "pieces_checked": checked,
            "problems": problems,
        },
        "tool_text": {"keep": history.config.keep_tool_text, **(record(db, _MOVED) or {})},
        "warnings": warnings,
        "_error": problems and "\n".join(["The archive is damaged:", *problems, advice]),
    }
