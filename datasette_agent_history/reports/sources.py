"""The places that a sync reads, beside those that it has read."""

from pathlib import Path

from agent_history_ingest.machine.host import this_host
from agent_history_ingest.machine.locations import as_text
from agent_history_ingest.syncing.plan import Survey, survey
from agent_history_ingest.syncing.sources import choose_sources

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record
from . import holdings

_KEYS = "source_id runtime state root hostname units bytes threads synced_at problem".split()  # noqa: SIM905


@capability(
    "sources", Parameter("sources", "The paths to look at.", "paths"), example="agent-history sources --json"
)
def list_sources(history: History, sources: dict[str, list[Path]]) -> Record:
    """List the places that a sync reads, and those it has read."""
    known = holdings.sources(history.db_alone) if history.path.exists() else []
    stored = {each["source_id"]: each for each in known}
    host, chosen = this_host(mint=False), choose_sources(sources, history.config, history.path)
    surveys = [survey(source, source.id_on(host)) for source in chosen]
    rows = [_described(found, stored.pop(found.source_id, {})) for found in surveys]
    rows += [source | {"state": "stored"} for source in stored.values()]
    results = [{key: row.get(key) for key in _KEYS} for row in rows]
    return {"results": results, "warnings": holdings.source_warnings(results)}


def _described(found: Survey, stored: Record) -> Record:
    unlisted = (f"{path}: {why}" if path else why for path, why in found.unlisted.items())
    problem = next(unlisted, stored.get("problem"))
    state = "absent" if not found.exists else "problem" if problem else "synced" if stored else "found"
    return stored | {
        "runtime": found.source.runtime,
        "root": as_text(found.source.root),
        "state": "empty" if state == "found" and not found.units else state,
        "units": len(found.units) if found.exists else None,
        "bytes": sum(unit.size for unit in found.units) if found.exists else None,
        "problem": problem,
    }
