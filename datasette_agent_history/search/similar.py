"""The way to the vectors for what must also work without them, and the sessions that are like a given one."""

from typing import TYPE_CHECKING

from agent_history_ingest.machine import companions
from agent_history_ingest.machine.database import is_published
from agent_history_ingest.model.errors import HistoryError

from ..base.extras import is_installed
from ..base.history import History
from ..base.records import Record
from ..sessions.listing import described

if TYPE_CHECKING:
    from .meaning import Space

_MOST, _LEAST_LIKENESS = 5, 0.35


def space_of(history: History) -> "Space | None":
    path = companions.VECTORS.beside(history.path)
    if not path.is_file() or not is_installed("semantic") or is_published(history.db):
        return None
    from .meaning import space_in

    return space_in(path)


def similar(history: History, thread_id: str) -> list[Record]:
    """None without vectors. A search says what is wrong with those that cannot be read."""
    try:
        space = space_of(history)
    except HistoryError:
        return []
    if not space:
        return []
    lineages = dict(history.db.execute("select thread_id, lineage_id from threads").fetchall())
    best: dict[str, float] = {}
    for other, likeness in sorted(space.alike(thread_id).items(), key=lambda pair: -pair[1]):
        if likeness >= _LEAST_LIKENESS and lineages.get(other) not in (None, lineages[thread_id]):
            best.setdefault(lineages[other], likeness)
    sessions = described(history.db, list(best)[:_MOST])
    return [
        {name: each[name] for name in ("id", "title", "project", "updated_at")}
        | {"likeness": round(best[each["id"]], 2)}
        for each in sessions
    ]
