"""`sources`."""

from contextlib import closing
from pathlib import Path

import click

from agent_history_ingest.machine.config import load_config
from agent_history_ingest.machine.database import open_to_read
from agent_history_ingest.machine.host import this_host
from agent_history_ingest.machine.locations import as_text
from agent_history_ingest.syncing.plan import Survey, survey
from agent_history_ingest.syncing.sources import choose_sources

from ..base.records import Record
from ..reports import holdings
from . import options, terminal
from .source_options import Named, source_flags

_KEYS = (
    "source_id",
    "runtime",
    "state",
    "root",
    "hostname",
    "units",
    "bytes",
    "threads",
    "synced_at",
    "problem",
)


@click.command("sources")
@source_flags
@options.database
@options.json_output
def sources_command(db: Path, sources: Named, as_json: bool) -> None:
    """List the places that a sync reads, and those it has read.

    \b
    Example:
      agent-history sources --json
    """
    stored: dict[str, Record] = {}
    if db.exists():
        with closing(open_to_read(db)) as connection:
            stored = {source["source_id"]: source for source in holdings.sources(connection)}
    host = this_host(mint=False)
    surveys = [survey(source, source.id_on(host)) for source in choose_sources(sources, load_config(), db)]
    rows = [_described(found, stored.pop(found.source_id, {})) for found in surveys]
    rows += [source | {"state": "stored"} for source in stored.values()]
    results = [{key: row.get(key) for key in _KEYS} for row in rows]
    warnings = [f"{row['root']}: {row['problem']}." for row in results if row["problem"]]
    if as_json:
        terminal.print_json({"results": results, "warnings": warnings})
    else:
        columns = ("runtime", "state", "units", "bytes", "threads", "synced_at", "root")
        terminal.print_table(columns, [[row[name] for name in columns] for row in results])
    terminal.warn(*warnings)


def _described(found: Survey, stored: Record) -> Record:
    problem = next(
        (f"{path}: {why}" if path else why for path, why in found.unlisted.items()), stored.get("problem")
    )
    state = "absent" if not found.exists else "problem" if problem else "synced" if stored else "found"
    return stored | {
        "runtime": found.source.runtime,
        "root": as_text(found.source.root),
        "state": "empty" if state == "found" and not found.units else state,
        "units": len(found.units) if found.exists else None,
        "bytes": sum(unit.size for unit in found.units) if found.exists else None,
        "problem": problem,
    }
