"""A text as it was before tools coloured, escaped, numbered or compared it, with the way back to its own offsets.

One layer is taken off at a time and every step is looked at, since the step that uncovers one secret may break
up another.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import re2

from .layers import COLOURS, DEAD_COLOURS, SIGNS, Layer
from .margins import CHANGED_WORD, GOES_ON, LINES_WITH_MARGINS, MARGINS, WORD_SIDES, changed_lines

_MOST_LAYERS, _NEARBY_BYTES = 8, 120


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


_MAY_GO_ON, _HAS_CHANGED_WORDS = len(SIGNS), len(SIGNS) + 1


@cache
def _gates() -> tuple[Any, Any]:
    """`GOES_ON`, and a set that finds it and every sign in one pass. Most texts have none."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    every = re2.Set.SearchSet(options)
    for pattern in (*(sign.pattern for sign, _ in SIGNS), GOES_ON, re.escape(CHANGED_WORD)):
        every.Add(pattern)
    every.Compile()
    return re2.compile(GOES_ON, options), every


def _signs_in(text: bytes) -> list[int]:
    return sorted(_gates()[1].Match(text) or ())


def every_view(text: bytes) -> list[View]:
    """The text itself, its decodings, and what is left of both without margins or without one side of a diff."""
    # A colour may be all that parts a key from the word before it.
    whole = View(COLOURS.pieces.sub(lambda match: b" " * len(match[0]), text) if 0x1B in text else text)
    if not (signs := _signs_in(text)):
        return [whole]
    views = [whole, *_without_marks(whole, signs)]
    for part, of_part in _escaped_parts(text, signs):
        steps, left = _steps(part, of_part)
        if steps:
            views += [*steps, *_without_marks(steps[-1], left)]
    return views


def decodings(text: bytes) -> list[View]:
    """Each escaped or coloured part of a text, after each step of decoding."""
    signs = _signs_in(text)
    return [step for part in _escaped_parts(text, signs) for step in _steps(*part)[0]] if signs else []


def spellings(value: bytes) -> list[bytes]:
    """The whole of a value after each step of decoding, with the plainest last."""
    return [value, *(view.text for view in _steps(View(value), _signs_in(value))[0])]


def _escaped_parts(text: bytes, signs: list[int]) -> list[tuple[View, list[int]]]:
    """The lines around each escape. Colours may mark only the heading of a long table, so they give the whole."""
    whole, places = View(text), list[tuple[int, int]]()
    for sign, layer in (SIGNS[number] for number in signs if number < _MAY_GO_ON):
        if layer in (COLOURS, DEAD_COLOURS) or len(text) < 2 * _NEARBY_BYTES:
            return [(whole, signs)]
        places += map(re.Match.span, _to_its_line_end(sign).finditer(text))
    spans: list[list[int]] = []
    for start, end in sorted(places):
        if not spans or start > spans[-1][1] + 4 * _NEARBY_BYTES:
            spans.append([_line_start(text, max(start - _NEARBY_BYTES, 0)), 0])
        spans[-1][1] = max(spans[-1][1], _line_end(text, end + _NEARBY_BYTES))
    parts = [View(text[start:end], whole, offset=start) for start, end in spans]
    return [(part, signs if len(parts) == 1 else _signs_in(part.text)) for part in parts]


@cache
def _to_its_line_end(sign: re.Pattern[bytes]) -> re.Pattern[bytes]:
    return re.compile(rb"(?:%s)[^\n]*" % sign.pattern)


def _steps(view: View, signs: list[int]) -> tuple[list[View], list[int]]:
    """With the signs that the last of them still has."""
    steps: list[View] = []
    while len(steps) < _MOST_LAYERS:
        layers = (SIGNS[number][1] for number in signs if number < _MAY_GO_ON)
        if not (inner := next(filter(None, map(view.without, layers)), None)):
            break
        steps.append(view := inner)
        signs = _signs_in(view.text)
    return steps, signs


def _without_marks(view: View, signs: list[int]) -> Iterator[View]:
    if _MAY_GO_ON in signs:
        yield from _without_margins(view)
    if _HAS_CHANGED_WORDS in signs:
        for side in filter(None, map(view.without, WORD_SIDES)):
            yield from (side, *_without_margins(side))


def _without_margins(view: View) -> Iterator[View]:
    """Each run of lines with margins in which a secret may go on from one line to the next."""
    text, end = view.text, 0
    while b"\n" in text and (sign := _gates()[0].search(text, end)):
        if sign[0] == b"PRIVATE KEY":
            # Its start may have been cut off, so that the sign is in its last line.
            start, stop, end = 0, len(text), len(text)
        elif run := LINES_WITH_MARGINS.match(text, end := text.index(b"\n", sign.start())):
            start, stop = _line_start(text, _line_start(text, _line_start(text, end))), run.end(1)
            end = _line_start(text, run.end()) + 1  # Its last line may name another secret.
        else:
            end += 1
            continue
        lines = View(text[start:stop], view, offset=start)
        if not (bare := lines.without(MARGINS)):
            continue
        yield bare
        # Few margins mark an added line, and counting is far faster than looking for a change.
        if any(lines.text.count(mark) > bare.text.count(mark) for mark in b"+>"):
            for side in filter(None, map(lines.without, changed_lines(lines.text))):
                yield side.without(MARGINS) or side


def _line_start(text: bytes, end: int) -> int:
    return max(text.rfind(b"\n", 0, end), 0)


def _line_end(text: bytes, start: int) -> int:
    return end if (end := text.find(b"\n", start)) >= 0 else len(text)
