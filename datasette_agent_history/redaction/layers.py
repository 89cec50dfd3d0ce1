"""The layers that tools put on a text: colours, escapes and markup, and how each comes off."""

import html
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

_LETTER_ESCAPES = dict(zip(b"nrte", b"\n\r\t\x1b", strict=True))


class Layer(NamedTuple):
    pieces: re.Pattern[bytes]
    """Its only group is the whole of what `decoded` replaces."""
    decoded: Callable[[bytes], bytes]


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
        if re.search(rb"<br|</(?:tr|p|div|li)>", piece)
        else b"\t" * bool(re.match(rb"</[td][dht]>", piece))
    )


@lru_cache(maxsize=1024)
def _unquoted(piece: bytes) -> bytes:
    return b" " if piece == b"+" else bytes([int(piece[1:], 16)])


_HEX = rb"[0-9A-Fa-f]"
_CONTROL = rb"\[[0-9;:?]*[A-Za-z]|\][^\x07\x1b\n\0]{0,2000}(?:\x07|\x1b\\)|\(B"
COLOURS = Layer(re.compile(rb"(\x1b(?:%s))" % _CONTROL), lambda _: b"")
# `cat -v` and some logs spell the escape character out, and others drop it.
DEAD_COLOURS = Layer(re.compile(rb"((?:\^\[|\xe2\x90\x9b|ESC|#033|\x1b)?\[[0-9;]*[mK](?!\]))"), lambda _: b"")
_BACKSLASHES = Layer(
    re.compile(
        rb"(\\(?:u[Dd][89ABab]%(hex)s{2}\\u%(hex)s{4}|u%(hex)s{4}|U%(hex)s{8}|u\{%(hex)s{1,6}\}|x%(hex)s{2}"
        rb"|[0-3][0-7]{2}|e(?=\[)|(?! No newline)[nrt -/:-@\[-`{-~]))" % {b"hex": _HEX}
    ),
    _unescaped,
)
_ENTITY = rb"&(?:#[0-9]{1,7}|#[Xx]%s{1,6}|[A-Za-z]{2,8});" % _HEX
_TAG = rb"</?(?:span|font|b|i|u|em|strong|mark|code|pre|br|p|div|li|t[dhr]|d[td])(?: [^<>\n\0]*)?/?>"
# The space between a table's tags is no part of its text.
_HTML = Layer(
    re.compile(rb"(%s|(?:</t[dh]>\s*)?</?tr>\s*|</t[dh]>\s*(?=<t)|%s)" % (_ENTITY, _TAG)), _without_markup
)
# These go after the escapes, since a link's address may hold a secret of its own.
_LINKS = Layer(re.compile(rb"(</?a(?: [^<>\n\0]*)?>)"), lambda _: b"")
_DOUBLED_QUOTES = Layer(re.compile(rb'("")'), lambda _: b'"')
# The right edge of a box, and how `cat -A` shows tabs and the ends of lines.
_EDGE = rb"\xe2\x94[\x82\x83]"
_EDGES = Layer(re.compile(rb"( (?<!  ) *+%s$)" % _EDGE, re.M), lambda _: b"")
_SHOWN_SPACE = Layer(re.compile(rb"(\^M\$$|\$$|\^I)", re.M), lambda piece: b"\t" * (piece == b"^I"))
# A form writes a space as a plus, but one in an address is meant.
_PERCENT = Layer(re.compile(rb"(%%%s{2}|\+(?![\w.-]{0,64}(?:@|%%40)))" % _HEX), _unquoted)
# What shows that a text has a layer, in the order in which the layers come off.
SIGNS = [
    (re.compile(rb"\x1b"), COLOURS),
    (re.compile(_ENTITY), _HTML),
    (re.compile(rb"\$\n[^\n\0]*\$(?:\n|$)|\^I[^\n\0]*\$(?:\n|$)"), _SHOWN_SPACE),
    (re.compile(rb'[^"\\](?:(?:"")+[^"\s.,;:)\]}\\]|"{6}\s)'), _DOUBLED_QUOTES),
    (re.compile(rb"\\"), _BACKSLASHES),
    (re.compile(rb"%%%s{2}" % _HEX), _PERCENT),
    (re.compile(_TAG), _HTML),
    (re.compile(rb"\[[0-9][0-9;]*m"), DEAD_COLOURS),
    (re.compile(rb"</a>"), _LINKS),
    (re.compile(rb" %s\n" % _EDGE), _EDGES),
]
