"""Cells of Datasette's own table, row and SQL pages: rounded figures, and links to our pages."""

from typing import Any

from markupsafe import Markup

from ..base import formatting
from ..pages.links import Links

_RATE_TABLES = ("prices", "past_prices", "model_rates")
# The cell that leads to our page, and the column that names its subject.
_LINK_CELLS = {
    ("threads", "title"): "thread_id",
    ("sessions", "title"): "lineage_id",
    ("session_metrics", "title"): "lineage_id",
    ("turns", "started_by"): "turn_id",
    ("items", "kind"): "item_id",
}


def rendered(links: Links, row: Any, value: object, column: str, table: str | None) -> Markup | None:
    if (subject := _LINK_CELLS.get((table or "", column))) and subject in row.keys():  # noqa: SIM118 - not a dict
        identifier = row[subject]["value"] if isinstance(row[subject], dict) else row[subject]
        return Markup('<a href="{}">{}</a>').format(links.for_cell(subject, identifier), value or "Untitled")
    if link := links.for_cell(column, value):
        return Markup('<a href="{}">{}</a>').format(link, value)
    is_measure = {"usd", "tokens", "ms", "share", "rate", "bytes"}.intersection(column.split("_"))
    if is_measure and isinstance(value, int | float) and table not in _RATE_TABLES:
        return Markup('<span title="{}">{}</span>').format(value, formatting.cell(column, value))
    return None
