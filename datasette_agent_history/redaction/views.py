"""A text as it was before tools coloured, escaped or numbered it, with the way back to its own offsets.

One layer is taken off at a time and every step is looked at, since the step that uncovers one secret may break
up another.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

_MOST_LAYERS = 8
_LETTER_ESCAPES = dict(zip(b"nrte", b"\n\r\t\x1b", strict=True))


class Layer(NamedTuple):
    pieces: re.Pattern[bytes]
    """Its only group is the whole of what `decoded` replaces."""
    decoded: Callable[[bytes], bytes]


class View:
    def __init__(self, text: bytes, outer: "View | None" = None, layer: Layer | None = None) -> None:
        self.text, self._outer, self._layer = text, outer, layer

    def without(self, layer: Layer) -> "View | None":
        text = b"".join(_decoded(layer.pieces.split(self.text), layer))
        return None if text == self.text else View(text, self, layer)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        """Where each part starts, here and in the outer view. The odd parts are the decoded ones."""
        assert self._outer and self._layer
        parts = self._layer.pieces.split(self._outer.text)
        outer = list(accumulate(map(len, parts), initial=0))
        return list(accumulate(map(len, _decoded(parts, self._layer)), initial=0)), outer

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        if not self._outer:
            return start, end
        inner, outer = self._offsets
        first, last = bisect_right(inner, start) - 1, bisect_left(inner, end) - 1
        return self._outer.in_original(
            outer[first] + (0 if first % 2 else start - inner[first]),
            outer[last + 1] if last % 2 else outer[last] + end - inner[last],
        )


def _decoded(parts: list[bytes], layer: Layer) -> list[bytes]:
    parts[1::2] = map(layer.decoded, parts[1::2])
    return parts


@lru_cache(maxsize=4096)
def _unescaped(escape: bytes) -> bytes:
    if escape[1] in b"uU":
        units = (chr(min(int(digits, 16), 0x10FFFF)) for digits in re.findall(rb"[0-9A-Fa-f]+", escape))
        return "".join(units).encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    if len(escape) == 4:
        return bytes([int(escape[2:], 16) if escape[1:2] == b"x" else int(escape[1:], 8)])
    return bytes([_LETTER_ESCAPES.get(escape[1], escape[1])])


@lru_cache(maxsize=4096)
def _without_markup(piece: bytes) -> bytes:
    if piece.lower() in (b"&#27;", b"&#x1b;"):
        return b"\x1b"  # The library drops control characters.
    if piece.startswith(b"&"):
        return html.unescape(piece.decode()).replace("\xa0", " ").encode()
    return (
        b"\n"
        if re.match(rb"<br|</(?:tr|p|div|li)>", piece)
        else b"\t" * bool(re.match(rb"</[td][dht]>", piece))
    )


@lru_cache(maxsize=1024)
def _unquoted(piece: bytes) -> bytes:
    return b" " if piece == b"+" else bytes([int(piece[1:], 16)])


_HEX = rb"[0-9A-Fa-f]"
_CONTROL = rb"\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n\0]{0,2000}(?:\x07|\x1b\\)|\(B"
COLOURS = Layer(re.compile(rb"(\x1b(?:%s))" % _CONTROL), lambda _: b"")
# `cat -v` and some logs spell the escape character out, and others drop it.
_DEAD_COLOURS = Layer(
    re.compile(rb"((?:\^\[|\xe2\x90\x9b|ESC|#033|\x1b)?\[[0-9;]*[mK](?!\]))"), lambda _: b""
)
_BACKSLASHES = Layer(
    re.compile(
        rb"(\\(?:u[Dd][89ABab]%(hex)s{2}\\u%(hex)s{4}|u%(hex)s{4}|U%(hex)s{8}|u\{%(hex)s{1,6}\}|x%(hex)s{2}"
        rb"|[0-3][0-7]{2}|e(?=\[)|[nrt -/:-@\[-`{-~]))" % {b"hex": _HEX}
    ),
    _unescaped,
)
_ENTITY = rb"&(?:#[0-9]{1,7}|#[Xx]%s{1,6}|[A-Za-z]{2,8});" % _HEX
_TAG = rb"</?(?:span|font|b|i|u|em|strong|mark|code|pre|br|p|div|li|t[dhr]|d[td])(?: [^<>\n\0]{0,200})?/?>"
_HTML = Layer(re.compile(rb"(%s|%s)" % (_ENTITY, _TAG)), _without_markup)
# A form writes a space as a plus, but one in an address is meant.
_PERCENT = Layer(re.compile(rb"(%%%s{2}|\+(?![\w.-]{0,64}(?:@|%%40)))" % _HEX), _unquoted)
_FILE = rb"(?:[A-Z]:)?(?:[\w@~-]{0,100}[./\\][\w.@~/\\-]{1,300}?|\w+file)"
_MARGIN = b"|".join(
    [
        rb" *L?[0-9]+(?:[.):]?[ \t]|[:-]|(?=[\xe2|]))(?: *\|)?",  # cat -n, Read, grep -n, bat
        rb" *\xe2(?:\x86\x92|\x8b\xae|\x94[\x82\x83])",  # the arrows and rules of those, and of delta and terraform
        rb"%s(?:[:-][0-9]+[:-]|:(?=[^\n])|-(?=[ \t]))" % _FILE,  # grep -r, rg
        rb" *\+| ?(?:!|#(?![0-9]+ )|[<>](?=[ >])|-(?!----[A-Z])|//)",  # diffs, quotations and comments
        rb"\^?[0-9a-f]{7,40} [^()\n\0]{0,200}\([^()\n\0]{0,100} [0-9]+\)",  # git blame
        rb"(?:[^\t\n\0]{1,80}\t){0,2}\[?[0-9-]{10}[T ][0-9:.,]{8,20}Z?\]?(?= )",  # a log's time
        rb"[A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} \S{1,60} \S{1,60}:",  # syslog
        rb"(?:[\w.-]{1,60} +\||\[[\w./: -]{1,100}\]|#[0-9]+ [0-9.]+|E)(?= )",  # compose, kubectl, docker, pytest
    ]
)
# Only from the second line on: what a margin can hide is that one line goes on from the one before.
_MARGINS = Layer(re.compile(rb"(\n(?:%s){1,5})" % _MARGIN), lambda _: b"\n ")
# Each sign starts with a fixed byte, which is looked for far faster than a choice of them.
_SIGNS = [
    (0x1B, re.compile(rb"\x1b"), COLOURS),
    (ord("&"), re.compile(_ENTITY), _HTML),
    (ord("\\"), re.compile(rb"\\"), _BACKSLASHES),
    (ord("%"), re.compile(rb"%%%s{2}" % _HEX), _PERCENT),
    (ord("<"), re.compile(_TAG), _HTML),
    (ord("["), re.compile(rb"\[[0-9][0-9;]*m"), _DEAD_COLOURS),
]


def decodings(text: bytes) -> Iterator[View]:
    """The text after each step of taking off colours and escapes."""
    view = View(text)
    for _ in range(_MOST_LAYERS):
        for byte, sign, layer in _SIGNS:
            if byte in view.text and sign.search(view.text) and (inner := view.without(layer)):
                yield (view := inner)
                break
        else:
            return


def without_margins(view: View) -> View | None:
    return view.without(_MARGINS)


def plain(text: bytes) -> bytes:
    return [text, *(view.text for view in decodings(text))][-1]
