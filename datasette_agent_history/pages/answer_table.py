"""An answer's rows as a table for reading: names in place of ids, and each row leading to its sessions."""

from typing import NamedTuple

from ..base.formatting import cell
from ..base.records import Record
from ..questions.answers import Answer
from .drilling import DIMENSIONS, Drill
from .rendering import WEB_ADDRESS, short_id

_LONG, _LONGEST = 28, 240


class Cell(NamedTuple):
    text: str
    href: str | None
    kind: str


def table_of(answer: Answer, drill: Drill) -> Record:
    columns, numeric = answer.columns, answer.numeric
    titled = next(
        (name for name in ("thread_id", "lineage_id") if name in columns and "title" in columns), None
    )
    # A row that is about one thread leads there, not to a list.
    leading = None if titled else next((name for name in columns if name in DIMENSIONS), None)

    def shown(column: str, value: object, is_numeric: bool, row: Record) -> Cell:
        text, href = cell(column, value, drill.zone), drill.links.for_cell(column, value)
        if href:
            return Cell(short_id(str(value)), href, "id")
        if column == "title" and titled:
            text, href = text if value else "Untitled", drill.links.for_cell(titled, row[titled])
        elif column == leading:
            href = drill.of_row({name: row[name] for name in DIMENSIONS if name in row})
        elif isinstance(value, str) and WEB_ADDRESS.fullmatch(value):
            href = value
        cut = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
        return Cell(cut, href, "n" if is_numeric else "long" * (len(text) > _LONG))

    kept = [index for index, name in enumerate(columns) if name != titled]
    return {
        "columns": [(columns[index], numeric[index]) for index in kept],
        "rows": [
            [shown(columns[index], row[index], numeric[index], record) for index in kept]
            for row, record in zip(answer.rows, answer.records, strict=True)
        ],
    }
