"""A text as it was before tools coloured, escaped or numbered it, with the way back to its own offsets.

One layer is taken off at a time and every step is looked at, since the step that uncovers one secret may break
up another.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import re2

_MOST_LAYERS, _NEARBY_BYTES = 8, 120
_LETTER_ESCAPES = dict(zip(b"nrte", b"\n\r\t\x1b", strict=True))


class Layer(NamedTuple):
    pieces: re.Pattern[bytes]
    """Its only group is the whole of what `decoded` replaces."""
    decoded: Callable[[bytes], bytes]


class View:
    """An outer view less one layer, or else the part of it that starts at `offset`."""

    def __init__(
        self, text: bytes, outer: "View | None" = None, layer: Layer | None = None, offset: int = 0
    ) -> None:
        self.text, self._outer, self._layer, self._offset = text, outer, layer, offset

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
        if not self._layer:
            return self._outer.in_original(start + self._offset, end + self._offset)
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
_COLOURS = Layer(re.compile(rb"(\x1b(?:%s))" % _CONTROL), lambda _: b"")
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
_TAG = rb"</?(?:span|font|b|i|u|em|strong|mark|code|pre|br|p|div|li|t[dhr]|d[td])(?: [^<>\n\0]*)?/?>"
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
_LINES_WITH_MARGINS = re.compile(rb"(?:\n(?:%s)[^\n]*+)++" % _MARGIN)
# A line after which a secret may go on, up to the first character of the next that is no indentation.
_GOES_ON = (
    rb"PRIVATE KEY|(?:(?i:login) \S+|(?i:login|pass|pwd|secret|token|key|credential|authorization|cookie|private-lines)"
    rb"[^\n\0().]{0,40}\(?)\r?\n(?:[^\s\0]| *[0-9+\xe2-])"
)
# Each sign starts with a fixed byte, which is looked for far faster than a choice of them.
_SIGNS = [
    (0x1B, re.compile(rb"\x1b"), _COLOURS),
    (ord("&"), re.compile(_ENTITY), _HTML),
    (ord("\\"), re.compile(rb"\\"), _BACKSLASHES),
    (ord("%"), re.compile(rb"%%%s{2}" % _HEX), _PERCENT),
    (ord("<"), re.compile(_TAG), _HTML),
    (ord("["), re.compile(rb"\[[0-9][0-9;]*m"), _DEAD_COLOURS),
]


@cache
def _gates() -> tuple[Any, Any]:
    """`_GOES_ON`, alone and as the first of a set whose second is any sign. Most texts have neither."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    either = re2.Set.SearchSet(options)
    either.Add(_GOES_ON)
    either.Add(b"|".join(sign.pattern for _, sign, _ in _SIGNS))
    either.Compile()
    return re2.compile(_GOES_ON, options), either


def every_view(text: bytes) -> list[View]:
    """The text itself, its decodings, and what is left of both without margins."""
    # A colour may be all that parts a key from the word before it.
    views = [View(_COLOURS.pieces.sub(lambda match: b" " * len(match[0]), text) if 0x1B in text else text)]
    signs = _gates()[1].Match(text) or ()
    if 0 in signs:
        views += _without_margins(views[0])
    for part in _escaped_parts(text) if 1 in signs else ():
        if steps := _steps(part):
            views += [*steps, *_without_margins(steps[-1])]
    return views


def decodings(text: bytes) -> list[View]:
    """Each escaped or coloured part of a text, after each step of decoding."""
    return [step for part in _escaped_parts(text) for step in _steps(part)]


def spellings(value: bytes) -> list[bytes]:
    """The whole of a value after each step of decoding, with the plainest last."""
    return [value, *(view.text for view in _steps(View(value)))]


def _escaped_parts(text: bytes) -> list[View]:
    """The lines around each escape. Colours may mark only the heading of a long table, so they give the whole."""
    whole, places = View(text), []
    for byte, sign, layer in _SIGNS:
        end = 0
        while text.find(byte, end) >= 0 and (match := sign.search(text, end)):
            if layer in (_COLOURS, _DEAD_COLOURS):
                return [whole]
            end = _line_end(text, match.end())
            places.append((match.start(), end))
    spans: list[list[int]] = []
    for start, end in sorted(places):
        if not spans or start > spans[-1][1] + 4 * _NEARBY_BYTES:
            spans.append([_line_start(text, max(start - _NEARBY_BYTES, 0)), 0])
        spans[-1][1] = max(spans[-1][1], _line_end(text, end + _NEARBY_BYTES))
    return [View(text[start:end], whole, offset=start) for start, end in spans]


def _steps(view: View) -> list[View]:
    steps: list[View] = []
    while len(steps) < _MOST_LAYERS:
        layers = (layer for byte, sign, layer in _SIGNS if byte in view.text and sign.search(view.text))
        if not (inner := next(filter(None, map(view.without, layers)), None)):
            break
        steps.append(view := inner)
    return steps


def _without_margins(view: View) -> Iterator[View]:
    """Each run of lines with margins in which a secret may go on from one line to the next."""
    text, end = view.text, 0
    while b"\n" in text and (sign := _gates()[0].search(text, end)):
        if sign[0] == b"PRIVATE KEY":
            # Its start may have been cut off, so that the sign is in its last line.
            start, end = 0, len(text)
        elif run := _LINES_WITH_MARGINS.match(text, end := text.index(b"\n", sign.start())):
            start, end = _line_start(text, _line_start(text, end)), run.end()
        else:
            continue
        if bare := View(text[start:end], view, offset=start).without(_MARGINS):
            yield bare


def _line_start(text: bytes, end: int) -> int:
    return max(text.rfind(b"\n", 0, end), 0)


def _line_end(text: bytes, start: int) -> int:
    return end if (end := text.find(b"\n", start)) >= 0 else len(text)
