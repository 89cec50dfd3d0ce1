"""What tools print before a line, and the two sides of a diff."""

import re
from collections.abc import Iterator
from itertools import islice

from .layers import Layer

_MOST_SIDES = 8
_FILE = rb"(?:[A-Z]:)?(?:[\w@~-]{0,100}[./\\][\w.@~/\\-]{1,300}?|\w+file)"
_MARGIN = b"|".join(
    [
        rb" *L?[0-9]+(?:[.):]?[ \t]|[:-]|(?=[\xe2|]))(?: *(?:\||[-=]>))?",  # cat -n, Read, grep -n, bat
        rb" *\xe2(?:[\x86\x96\x9d\x9e].|\x8b\xae|\x94[\x82\x83])",  # the arrows and rules of those, and of delta
        rb"(?<=\n)[A-Za-z]\w{0,40}(?:[:-][0-9]+[:-]| [0-9]+:)",  # any word before a number
        rb"%s(?:[:-][0-9]+[:-]|:(?=[^\n])|-(?=[ \t]))" % _FILE,  # grep -r, rg
        # Diffs, quotations and comments. A flag that ends its line keeps its dashes.
        rb" *(?:\+|[~-](?= ))| ?(?:!|#(?![0-9]+ )|[<>](?=[ >])|-(?!----[A-Z]|-[a-z][\w-]*+[ \\\r]*+\n)|//)",
        rb"\\ No newline at end of file|\?(?= )",  # a diff's remarks on the line above
        rb"\^?[0-9a-f]{7,40} [^()\n\0]{0,200}\([^()\n\0]{0,100} [0-9]+\)",  # git blame
        rb"(?:[^\t\n\0]{1,80}\t){0,2}\[?[0-9-]{10}[T ][0-9:.,]{8,20}Z?\]?(?= )",  # a log's time
        rb"[A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} \S{1,60} \S{1,60}:",  # syslog
        rb"(?:[\w.-]{1,60} +\||\[[\w./: -]{1,100}\]|#[0-9]+ [0-9.]+|E)(?= )",  # compose, kubectl, docker, pytest
    ]
)
# Indented code is what most often follows a margin, so it is ruled out before each kind is tried.
_MARGIN = rb"(?!  ++[A-KM-Za-z\"')}\]])(?:%s)" % _MARGIN
# Only from the second line on: what a margin can hide is that one line goes on from the one before.
MARGINS = Layer(re.compile(rb"(\n(?:%s){1,5})" % _MARGIN), lambda _: b"\n ")
# A diff's unchanged lines have only a space for a margin.
LINES_WITH_MARGINS = re.compile(rb"(?:\n [^\n]*+)??(?:\n(?:%s)[^\n]*+)++(?=((?:\n [^\n]*+){0,2}))" % _MARGIN)
_REMARK = rb"(?:\n(?:[^\n\\]{0,150}+\\ No newline[^\n]*+|\? [^\n]*+|---(?=\n)))?"
# A removed line and then an added one. The groups are their margins, up to the mark.
_CHANGE = re.compile(
    rb"\n(?=[^\n]*+%(remark)s\n[^\n+>]{0,150}+[+>])((?:%(margin)s){0,2}? *[-<])[^\n]*+%(remark)s"
    rb"\n((?:%(margin)s){0,2}? *[+>])" % {b"margin": _MARGIN, b"remark": _REMARK}
)
CHANGED_WORD = b"-]{+"
WORD_SIDES = [
    Layer(re.compile(pieces), lambda _: b"")
    for pieces in (rb"(\{\+[^\n]{0,400}?\+\}|\[-|-\])", rb"(\[-[^\n]{0,400}?-\]|\{\+|\+\})")
]
# A line after which a secret may go on, up to the first character of the next that is no indentation.
GOES_ON = (
    rb"PRIVATE KEY|(?:(?i:login) \S+|(?i:login|pass|pwd|secret|token|key|credential|authorization|cookie|private-lines)"
    rb"[^\n\0().]{0,40}\(?)\r?\n(?:[^\s\0]| *[0-9+~\xe2-]| [^\n\0]*\n[-+<!])"
    # Or a changed line before the name.
    rb"|\n[+>][^\n\0]*\n +\"?(?i:name|key)"
)


def changed_lines(text: bytes) -> Iterator[Layer]:
    """A diff's added lines and its removed ones. Without either, it reads as the other side did.

    A dash may also start an item of a list, so the lines are known by the whole margin of one that surely changed.
    """
    margins = (re.split(rb" *[0-9]+", margin) for change in _CHANGE.findall(text) for margin in change[::-1])
    shapes = dict.fromkeys(rb" *[0-9]+".join(map(re.escape, parts)) for parts in margins)
    for shape in islice(shapes, _MOST_SIDES):
        yield Layer(re.compile(rb"(\n%s[^\n]*%s)" % (shape, _REMARK)), lambda _: b"")
