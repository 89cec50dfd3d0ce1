"""CSV in which no cell is a formula."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

# Some spreadsheets also take the full-width signs.
_FORMULA_STARTS = (*"=+-@", *"\uff1d\uff0b\uff0d\uff20")
_FIELD = re.compile(r'"((?:[^"]++|"")*+)"|[^,\r\n]+')
_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?")


def inert(value: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value.hex() if isinstance(value, bytes) else value


def as_csv(
    columns: Sequence[str], rows: Iterable[Sequence[object]], clean: Callable[[str], str] = str
) -> str:
    lines = []
    for row in (columns, *rows):
        line = io.StringIO()
        # The writer quotes a carriage return only if its own line ending has one.
        csv.writer(line).writerow([inert(clean(value) if isinstance(value, str) else value) for value in row])
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def inert_rows(text: str) -> str:
    """Whole rows of CSV that another writer made."""

    def field(match: re.Match[str]) -> str:
        cell = match[1] or match[0]
        return match[0] if _NUMBER.fullmatch(cell) else match[0].replace(cell, str(inert(cell)), 1)

    return _FIELD.sub(field, text)
