"""An answer's rows as a table for reading: names in place of ids, and each row leading to its sessions."""

import sqlite3
from typing import NamedTuple

from ..base.formatting import cell
from ..base.identifiers import NEVER_READ, never_read
from ..base.records import Record
from ..questions.answers import Answer
from .drilling import DIMENSIONS, Drill
from .rendering import WEB_ADDRESS, short_id
from .scales import label, untitled

_LONG, _LONGEST = 28, 240


class Cell(NamedTuple):
    text: str
    href: str | None
    kind: str


def table_of(db: sqlite3.Connection, answer: Answer, drill: Drill) -> Record:
    columns, numeric = answer.columns, answer.numeric
    titled = next(
        (name for name in ("thread_id", "lineage_id") if name in columns and "title" in columns), None
    )
    # A row that is about one thread leads there, not to a list.
    leading = None if titled else next((name for name in columns if name in DIMENSIONS), None)

    of_threads = [name for name in columns if name.endswith(("thread_id", "lineage_id"))]
    ids = (row[name] for row in answer.records for name in of_threads)
    missing = never_read(db, (each for each in ids if isinstance(each, str)))

    def shown(column: str, value: object, is_numeric: bool, row: Record) -> Cell:
        text, href = cell(column, value, drill.zone), drill.links.for_cell(column, value)
        if href and value in missing:
            return Cell(f"{short_id(str(value))} {NEVER_READ}", None, "id")
        if href:
            return Cell(short_id(str(value)), href, "id")
        if column == "title" and titled and row[titled] in missing:
            text = f"{short_id(row[titled])} {NEVER_READ}"
        elif column == "title" and titled:
            text, href = text if value else untitled(row[titled]), drill.links.for_cell(titled, row[titled])
        elif column == leading:
            href = drill.of_row({name: row[name] for name in DIMENSIONS if name in row})
        elif isinstance(value, str) and WEB_ADDRESS.fullmatch(value):
            href = value
        elif column == "weekday":
            text = label(column, value)
        cut = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
        return Cell(cut, href, "n" if is_numeric else "long" * (len(text) > _LONG))

    kept = [index for index, name in enumerate(columns) if name != titled]
    if "usd" in columns and numeric[columns.index("usd")]:
        # The cost comes before the other figures, which may not all fit on the screen.
        kept.insert(kept.index(numeric.index(True)), kept.pop(kept.index(columns.index("usd"))))
    return {
        "columns": [(columns[index], numeric[index]) for index in kept],
        "rows": [
            [shown(columns[index], row[index], numeric[index], record) for index in kept]
            for row, record in zip(answer.rows, answer.records, strict=True)
        ],
    }
