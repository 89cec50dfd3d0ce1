"""Finding a query's terms in a text, and cutting out the part that shows most of them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from ..base.query import Query, Term

LONGEST = 360
_MOST_PLACES = 300
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")


class Place(NamedTuple):
    start: int
    end: int
    term: int


class Excerpt(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]
    terms_found: int


@cache
def _bare(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0]


def _folded(text: str) -> str:
    """Without accents, and of the same length."""
    return text if text.isascii() else _ACCENTED.sub(lambda match: _bare(match[0]), text)


@lru_cache(maxsize=256)
def _pattern(term: Term, is_lowered: bool) -> re.Pattern[str]:
    """A pattern that need not ignore case is many times faster."""
    between, case = r"[\W_]*" if term.is_unspaced else r"[\W_]+", str.lower if is_lowered else str
    phrase = between.join(re.escape(case(_folded(word))) for word in term.words)
    return re.compile("|".join([phrase, *map(case, term.stand_ins)]), 0 if is_lowered else re.I)


def _is_spaced_letter(character: str) -> bool:
    return character.isalnum() and character < "\u3000"


def _places_of(text: str, lowered: str | None, term: Term, number: int) -> Iterator[Place]:
    for match in _pattern(term, lowered is not None).finditer(lowered or text):
        start, end = match.span()
        inside = start > 0 and _is_spaced_letter(text[start - 1]) and not text[start].isupper()
        goes_on = not term.is_prefix and _is_spaced_letter(text[end : end + 1])
        if term.is_unspaced or not (inside or goes_on):
            yield Place(start, end, number)


def places(text: str, query: Query) -> list[Place]:
    folded = _folded(text)
    lowered = lower if len(lower := folded.lower()) == len(folded) else None
    found = (
        islice(_places_of(folded, lowered, term, number), _MOST_PLACES)
        for number, term in enumerate(query.terms)
    )
    return sorted(place for each in found for place in each)


def best_place(text: str, query: Query, width: int) -> tuple[int, int]:
    """Where the stretch of this width with the most terms starts, and how many it has."""
    found = places(text, query)
    best = (0, 0)
    for index, first in enumerate(found):
        near = {place.term for place in found[index : index + 50] if place.end <= first.start + width}
        if len(near) > best[1]:
            best = (first.start, len(near))
    return best


def cut(text: str, query: Query | None, longest: int) -> str:
    """At most `longest` characters, around the best match or else from the start."""
    if len(text) <= longest:
        return text
    middle = best_place(text, query, longest * 2 // 3)[0] if query else 0
    start = max(min(middle - longest // 4, len(text) - longest + 2), 0)
    if start and (space := re.search(r"\s", text[start:middle][:24])):
        start += space.end()
    piece = "…" * bool(start) + text[start : start + longest]
    return piece if len(piece) <= longest and start + longest >= len(text) else piece[: longest - 1] + "…"


def excerpt(text: str, query: Query) -> Excerpt:
    text = unicodedata.normalize("NFC", text)
    shown = cut(" ".join(cut(text, query, 4 * LONGEST).split()), query, LONGEST)
    found = places(shown, query)
    return Excerpt(shown, spans(found), len({place.term for place in found}))


def spans(found: list[Place]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end, _ in found:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def pieces(text: str, highlights: list[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it is highlighted."""
    position = 0
    for start, end in highlights:
        yield from ((text[position:start], False), (text[start:end], True))
        position = end
    yield text[position:], False
