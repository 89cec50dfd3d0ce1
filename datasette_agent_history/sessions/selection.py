"""The filters that `search`, `recent` and the list of sessions share."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping

from agent_history_ingest.machine.database import is_demo, is_published
from agent_history_ingest.model import times

from ..base.formatting import duration
from ..base.history import History
from ..base.identifiers import candidates, require_one
from ..base.parameters import FILTERS, LIMIT_FLAG, TOOL, On, Parameter, checked
from ..base.records import Record

PARAMETERS = FILTERS | {
    each.name: each
    for each in (
        Parameter("source", "One agent, or one source by its id or folder."),
        TOOL,
        Parameter("file", "Sessions that read or changed a path that contains this, in any case."),
    )
}
INCLUDE_CURRENT = Parameter("include_current", "Include the session that is asking.", "flag", web=None)
INCLUDE_DUPLICATES = Parameter(
    "include_duplicates", "List parallel sessions with one prompt separately.", "flag"
)
HOW_MANY = Parameter(
    "limit", "How many sessions.", "integer", "10", cli=LIMIT_FLAG, web=On("", "20", 200), mcp=On(most=50)
)
_IS_SOURCE = "(:source in (runtime, root) or substr(source_id, 1, max(length(:source), 4)) = :source)"
# A condition on `chosen`, for what it does not filter itself.
SELECTED = f"""
    (:source = '' or chosen.source_id in (select source_id from provenance where {_IS_SOURCE}))
    and (:file = '' or chosen.lineage_id in (
        select lineage_id from threads
        where thread_id in (select thread_id from file_touches where instr(folded(path), folded(:file)) > 0)
    ))
    and chosen.lineage_id not in (
        select lineage_id from threads where thread_id in (select value from json_each(:hidden))
    )
"""
_OLD_SYNC_MS = _PARALLEL_MS = 24 * 3600 * 1000


def values_of(
    db: sqlite3.Connection, filters: Mapping[str, object], subject: str, hidden: Iterable[str] = ()
) -> dict[str, str]:
    values = checked(PARAMETERS, filters, subject)
    if values["session"] and len(found := candidates(db, values["session"])) > 1:
        require_one(found, values["session"], "session")
    return values | {"hidden": json.dumps(list(hidden))}


def current_threads(history: History) -> list[str]:
    """The thread of the agent that started this process, if one did."""
    # Loading the readers takes longer than seeing that no variable names a thread.
    sql = "select 1 from json_each(?) cross join threads on thread_id = value"
    if history.is_served or not history.db.execute(sql, [json.dumps(list(os.environ.values()))]).fetchone():
        return []
    from agent_history_ingest.readers import all_readers

    names = (name for reader in all_readers().values() for name in reader.session_variables)
    return [os.environ[name] for name in names if os.environ.get(name)]


def warnings_about(db: sqlite3.Connection, values: Mapping[str, str]) -> Iterator[str]:
    (synced_at,) = db.execute("select max(synced_at) from provenance").fetchone()
    if (age := times.ms_between(synced_at, times.now()) or 0) > _OLD_SYNC_MS and not (
        is_published(db) or is_demo(db)
    ):
        yield f"The last sync was {duration(age)} ago, so newer work is missing. Run `agent-history sync`."
    if source := values["source"] or values["runtime"]:
        sql = f"select root, problem from provenance where {_IS_SOURCE}"
        found = db.execute(sql, {"source": source}).fetchall()
        if not found and values["source"]:
            yield f"The source {source!r} is unavailable: it was never synced. `agent-history sources` lists them."
        for root, why in found:
            if why:
                yield f"The source {root} was unavailable at the last sync: {why}."


def without_duplicates(sessions: Iterable[Record], limit: int) -> list[Record]:
    """The first sessions, each listing under `duplicates` those of its project that opened alike within a day of it."""
    kept: list[Record] = []
    by_opening: dict[tuple[str, str], list[Record]] = {}
    for session in sessions:
        opening = (session["project"], session["opening_hash"])
        alike = by_opening.setdefault(opening, []) if session["opening_hash"] else []
        if first := next((each for each in alike if _are_parallel(each, session)), None):
            first["duplicates"].append(session["id"])
        elif len(kept) < limit:
            kept.append(session | {"duplicates": []})
            alike.append(kept[-1])
    return kept


def _are_parallel(one: Record, other: Record) -> bool:
    starts = sorted(filter(None, [one["started_at"], other["started_at"]]))
    return len(starts) < 2 or (times.ms_between(*starts) or 0) <= _PARALLEL_MS
