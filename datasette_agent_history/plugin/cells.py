"""Cells of Datasette's own table, row and SQL pages: rounded figures, and links to our pages."""

from collections.abc import Awaitable
from typing import Any

from markupsafe import Markup

from ..base import formatting
from ..base.identifiers import NEVER_READ, never_read
from .served import Served
from .web import links_to, run_on

_RATE_TABLES = ("prices", "past_prices", "model_rates")
# The cell that leads to our page, and the column that names its subject.
_LINK_CELLS = {
    ("threads", "title"): "thread_id",
    ("sessions", "title"): "lineage_id",
    ("session_metrics", "title"): "lineage_id",
    ("turns", "started_by"): "turn_id",
    ("items", "kind"): "item_id",
}


def rendered(
    datasette: Any, history: Served, row: Any, value: object, column: str, table: str | None
) -> Markup | Awaitable[Markup] | None:
    """Without a table it is the person's own SQL, whose names say nothing of what a number is."""
    links = links_to(datasette, history)
    if (subject := _LINK_CELLS.get((table or "", column))) and subject in row.keys():  # noqa: SIM118 - not a dict
        identifier = row[subject]["value"] if isinstance(row[subject], dict) else row[subject]
        return Markup('<a href="{}">{}</a>').format(links.for_cell(subject, identifier), value or "Untitled")
    if link := links.for_cell(column, value):
        linked = Markup('<a href="{}">{}</a>').format(link, value)
        return _if_read(datasette, history, str(value), linked) if column.endswith("_thread_id") else linked
    is_measure = {"usd", "tokens", "ms", "share", "rate", "bytes", "per"}.intersection(column.split("_"))
    if is_measure and isinstance(value, int | float) and table and table not in _RATE_TABLES:
        return Markup('<span title="{}">{}</span>').format(value, formatting.cell(column, value))
    return None


async def _if_read(datasette: Any, history: Served, thread_id: str, linked: Markup) -> Markup:
    """A thread's parent or child may have been deleted before the first sync."""
    is_missing = await run_on(datasette, history, lambda db: never_read(db, [thread_id]))
    return Markup("{} <em>{}</em>").format(thread_id, NEVER_READ) if is_missing else linked
