"""Writing to a terminal, a pipe or a spreadsheet, where a transcript's text must stay text."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo

import click

from ..base import formatting

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NARROWEST_COLUMN = 13
_ID_COLUMNS, _ID_PREFIX = ("thread_id", "lineage_id"), 13
_PATH_COLUMNS = ("root", "path", "cwd")


def safe(text: str) -> str:
    """Text in which nothing can act on a terminal: control characters are spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe(" ".join(text.split()))


def paragraph(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 110)
    return textwrap.fill(safe(text), width, initial_indent=indent, subsequent_indent=indent)


def _room() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def wrapped(text: str, indent: str = "") -> str:
    """Indents text that may be styled. On a terminal, long lines break between words."""
    if not (room := _room()):
        return textwrap.indent(text, indent)
    lines = []
    for line in text.split("\n"):
        words = line.lstrip(" ")
        margin = indent + line[: len(line) - len(words)]
        current: list[str] = []
        used = len(margin)
        for word in words.split(" "):
            width = _width(click.unstyle(word))
            if current and used + width > room:
                lines.append(margin + " ".join(current))
                current, used = [], len(margin)
            current.append(word)
            used += width + 1
        lines.append((margin + " ".join(current)).rstrip())
    return "\n".join(lines)


def fit_line(text: str, taken: int = 0) -> str:
    """On a terminal, cuts text to what is left of a line."""
    return fit(text, max(room - taken, _NARROWEST_COLUMN)) if (room := _room()) else text


def dim(text: str) -> str:
    return click.style(text, dim=True)


def identifier(text: str) -> str:
    return click.style(one_line(text), fg="cyan")


def bold(text: str) -> str:
    return click.style(text, bold=True)


def warn(*messages: str) -> None:
    for message in messages:
        click.echo(f"{click.style('Warning:', fg='yellow')} {safe(message)}", err=True)


def as_json(document: object) -> str:
    text = json.dumps(document, ensure_ascii=False, indent=2, default=_plain)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.hex() if isinstance(value, bytes) else str(value)


def print_json(document: object) -> None:
    """Every report has `warnings`, so that a script need not know which commands can warn."""
    if isinstance(document, dict):
        document = document | {"warnings": document.get("warnings", [])}
    click.echo(as_json(document))


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from ..base.spreadsheet import as_csv

    click.echo(as_csv(columns, rows, safe), nl=False)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1).rstrip() + "…"


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], zone: tzinfo | None = None, rounded: bool = True
) -> None:
    """Figures are right-aligned. Only on a terminal is text cut to fit.

    rich's `Table` is not used, since it takes four seconds over 10,000 rows, seventeen times as long as this.
    """
    rows = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(columns))]
    headings = [[one_line(name) for name in columns]]

    def shown(column: str, value: object) -> str:
        return one_line(formatting.cell(column, value, zone) if rounded else formatting.as_given(value))

    body = [[shown(*pair) for pair in zip(columns, row, strict=True)] for row in rows]
    widths = _widths(headings + body)
    if (room := _room()) and _span(widths) > room:
        body = _with_short_ids(columns, body)
        headings = _stacked(headings[0], _widths(body or headings))
        widths = _widths(headings + body)
        whole = [is_number or name.endswith("_at") for name, is_number in zip(columns, numeric, strict=True)]
        _narrow(widths, whole, room)
    for number, line in enumerate(headings + body):
        cells = []
        for name, text, width, right in zip(columns, line, widths, numeric, strict=True):
            text = fit(text[::-1], width)[::-1] if name in _PATH_COLUMNS else fit(text, width)
            padding = " " * (width - _width(text))
            cells.append(padding + text if right else text + padding)
        text = "  ".join(cells).rstrip()
        click.echo(bold(text) if number < len(headings) else text)


def print_records(
    columns: Sequence[str], records: Iterable[Mapping[str, object]], zone: tzinfo | None = None
) -> None:
    print_table(columns, [[record[name] for name in columns] for record in records], zone)


def _widths(lines: list[list[str]]) -> list[int]:
    return [max(map(_width, cells)) for cells in zip(*lines, strict=True)]


def _span(widths: list[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _with_short_ids(columns: Sequence[str], body: list[list[str]]) -> list[list[str]]:
    """A prefix can be given to another command, which an id that ends in an ellipsis cannot."""
    shortened = []
    for name, cells in zip(columns, zip(*body, strict=True), strict=False):
        prefixes = tuple(text[:_ID_PREFIX] for text in cells)
        is_enough = name.endswith(_ID_COLUMNS) and len(set(prefixes)) == len(set(cells))
        shortened.append(prefixes if is_enough else cells)
    return [list(line) for line in zip(*shortened, strict=True)]


def _stacked(names: list[str], widths: list[int]) -> list[list[str]]:
    """Breaks each heading that is wider than its values at underscores, since figures are short."""
    stacks = []
    for name, width in zip(names, widths, strict=True):
        words = textwrap.wrap(name.replace("_", "_ "), max(width, 8) + 1, break_long_words=False)
        stacks.append([word.replace("_ ", "_") for word in words])
    height = max(map(len, stacks))
    return [list(line) for line in zip(*([""] * (height - len(each)) + each for each in stacks), strict=True)]


def _narrow(widths: list[int], whole: list[bool], room: int) -> None:
    texts = [i for i, is_whole in enumerate(whole) if not is_whole]
    for i in texts:
        widths[i] = min(widths[i], room)
    while texts and _span(widths) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_COLUMN:
            break
        widths[widest] -= 1
