"""Grouping error signatures that differ in few words, by the method of the Drain log parser."""

from collections.abc import Iterable
from typing import NamedTuple

_ANY = "<*>"
_SIMILARITY = 0.7


class Template(NamedTuple):
    id: str
    words: list[str]
    """`<*>` stands where its signatures differ."""


class Grouping:
    """A signature is compared only with the templates of its tool that have its length and its first word."""

    def __init__(self, known: Iterable[tuple[str, str, str]]) -> None:
        self._shelves: dict[tuple[str, int, str], list[Template]] = {}
        for template_id, tool, text in known:
            self._add(tool, Template(template_id, text.split()))

    def _add(self, tool: str, template: Template) -> Template:
        # A first word with a digit is likely to vary, so those share a shelf.
        first = _ANY if any(map(str.isdigit, template.words[0])) else template.words[0]
        self._shelves.setdefault((tool, len(template.words), first), []).append(template)
        return template

    def place(self, tool: str, signature: str, new_id: str) -> Template:
        """The closest template, widened to fit, or else a new one with this id."""
        words = signature.split()

        def closeness(template: Template) -> tuple[float, int]:
            same = sum(ours == theirs != _ANY for ours, theirs in zip(template.words, words, strict=True))
            return same / len(words), template.words.count(_ANY)

        shelf = self._shelves.get((tool, len(words), words[0])) or self._shelves.get((tool, len(words), _ANY))
        best = max(shelf or (), key=closeness, default=None)
        if best is None or closeness(best)[0] < _SIMILARITY:
            return self._add(tool, Template(new_id, words))
        best.words[:] = [
            ours if ours == theirs else _ANY for ours, theirs in zip(best.words, words, strict=True)
        ]
        return best
