"""What a person typed, as HTML with every character in its place."""

import re
from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup, escape

from ..base.formatting import counted

_ADDRESS = re.compile(r"""(https?://[^\s<>"'`]*[^\s<>"'`.,;:!?)\]])""")
_FENCE = re.compile(r"\s*(?:```|~~~)")
# Indented, aligned in columns, drawn with boxes, or part of a diff or a terminal.
_PASTED = re.compile(r"^(?:\t|  +[^\s*\d-]|@@ |diff --git |\+\+\+ |[$❯➜] )|\S {3,}\S|\S\t|[─-╿]", re.M)
_MOST_UNFOLDED, _FIRST, _LAST = 30, 14, 5
_MOST_MARKED_UP = 200


def typed(text: str | None, unfolded: bool = False) -> Markup:
    """The middle of a long paste is folded, since the request is usually before it or after it."""
    lines = list(_lines(text or ""))
    if unfolded or len(lines) <= _MOST_UNFOLDED:
        return _html(lines)
    middle = lines[_FIRST:-_LAST]
    fold = Markup('<details class="more"><summary>{}</summary>{}</details>')
    fold = fold.format(counted(len(middle), "more line"), _html(middle))
    return _html(lines[:_FIRST]) + fold + _html(lines[-_LAST:])


def _lines(text: str) -> Iterator[tuple[bool, str]]:
    """Each line, after whether it needs letters of one width."""
    is_fenced = False
    for _, group in groupby(text.splitlines(keepends=True), str.isspace):
        paragraph = list(group)
        is_pasted = len(paragraph) > 1 and bool(_PASTED.search("".join(paragraph)))
        for line in paragraph:
            is_fence = bool(_FENCE.match(line)) and line.count("```") < 2
            yield is_pasted or is_fenced or is_fence, line
            is_fenced ^= is_fence


def _html(lines: list[tuple[bool, str]]) -> Markup:
    parts = []
    for is_fixed, group in groupby(lines, lambda line: line[0]):
        pieces = _ADDRESS.split("".join(text for _, text in group))
        html = Markup().join(_link(piece) if n % 2 else escape(piece) for n, piece in enumerate(pieces))
        parts.append(Markup("<samp>{}</samp>").format(html) if is_fixed else html)
    html = Markup().join(parts)
    if html.count("</") > _MOST_MARKED_UP:
        html = escape("".join(text for _, text in lines))
    return Markup('<div class="typed">{}</div>').format(html)


def _link(address: str) -> Markup:
    return Markup('<a href="{0}" rel="noreferrer nofollow">{0}</a>').format(address)
