"""Secrets in a printed table, whose name stands only in the heading of their column."""

import re
from collections.abc import Iterator

from . import judging

_NAME = r"[\w-]*(?i:password|passwd|secret|token|api[_ ]?key|access[_ ]?key)"
_PARTINGS = [r"(?:\||\xe2\x94[\x82\x83]|\xe2\x95\x91)", r"\t", r"  +", ",", ";"]
_PARTING = f"(?:{'|'.join(_PARTINGS)})"
_CELL = r'"?[A-Za-z][\w ]{0,30}"?'
HEADING = (
    rf'(?m)(?:\w"? *{_PARTING} *"?({_NAME})"?(?: *{_PARTING} *{_CELL})*'
    rf'|^[^A-Za-z\n\0]{{0,12}}({_NAME})"?(?: *{_PARTING} *{_CELL})+)[ |\xe2\x94\x82\x83]*\r?\n'
)
_FURTHEST_BYTES = 100_000


def below(text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The cells under the heading `text[start:end]`, for as long as the rows have the heading's shape."""
    line_start, line_end = text.rfind(b"\n", 0, start) + 1, text.index(b"\n", end)
    name, line = text[start:end], text[line_start:line_end].rstrip()
    for parting in (re.compile(each.encode()) for each in _PARTINGS):
        names = [text[slice(*cell)] for cell in _cells(parting, line, line_start)]
        if len(names) > 1 and name in names:
            break
    else:
        return
    # Counted from the right: a first column of numbers is taken for a margin, and may be gone.
    place = names.index(name) - len(names)
    for row in re.compile(rb"[^\n]*\n?").finditer(text, line_end + 1, line_end + _FURTHEST_BYTES):
        cells = _cells(parting, row[0].rstrip(), row.start())
        if not max(len(names) - 1, -place, 2) <= len(cells) <= len(names):
            if re.search(rb"[A-Za-z]|\0|^\s*$", row[0]):
                return
        elif _is_heading([text[slice(*cell)] for cell in cells[place:]]):
            return  # It leads to the rows below it, and reading them twice would take quadratic time.
        elif judging.is_listed_secret(name, text[slice(*cells[place])]):
            yield cells[place]


def _is_heading(cells: list[bytes]) -> bool:
    name, *others = cells
    return bool(re.fullmatch(_NAME.encode(), name)) and all(
        re.fullmatch(_CELL.encode(), cell) for cell in others if cell
    )


def _cells(parting: re.Pattern[bytes], line: bytes, offset: int) -> list[tuple[int, int]]:
    edges = [
        0,
        *(at for match in parting.finditer(line, len(line) - len(line.lstrip())) for at in match.span()),
        len(line),
    ]
    return [
        (
            offset + end - len(line[start:end].lstrip(b' "`')),
            offset + start + len(line[start:end].rstrip(b' "`')),
        )
        for start, end in zip(edges[::2], edges[1::2], strict=True)
    ]
