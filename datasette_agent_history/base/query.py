"""What a person typed, as terms. Nothing in it is syntax but a pair of quotes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.terms import UNSPACED

LONGEST_QUERY = 1000
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)')
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.I)
# As SQLite's unicode61 cuts words: it keeps the accents that it can remove, and splits at every other mark.
WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u0331])*")


@cache
def _script_run() -> re.Pattern[str]:
    return re.compile(f"([{UNSPACED}]+)|([^{UNSPACED}]+)")


@dataclass(frozen=True)
class Term:
    """Words that must be next to each other."""

    words: tuple[str, ...]
    is_prefix: bool
    """Whether the last word may go on."""
    is_unspaced: bool = False
    is_quoted: bool = field(default=False, compare=False)
    stand_ins: tuple[str, ...] = ()
    """Any of these words will do in its place, such as the short forms of a commit's hash."""

    @property
    def phrase(self) -> str:
        return f'"{" ".join(self.words)}"' + "*" * self.is_prefix

    @property
    def expression(self) -> str:
        either = " OR ".join([self.phrase, *map('"{}"'.format, self.stand_ins)])
        return f"({either})" if self.stand_ins else either


@dataclass(frozen=True)
class Query:
    text: str
    terms: tuple[Term, ...]
    """Each of them once."""

    @property
    def words(self) -> tuple[str, ...]:
        """As they stand, even one that comes twice."""
        return tuple(word for term in _every_term(self.text) for word in term.words)

    def expression(self, columns: Iterable[str] = (), joiner: str = "AND") -> str:
        """For FTS5's `match`. Empty when there is nothing to match."""
        terms, names = f" {joiner} ".join(term.expression for term in self.terms), " ".join(columns)
        return f"{{{names}}} : ({terms})" if terms and names else terms


def parse(text: str) -> Query:
    if len(text) > LONGEST_QUERY:
        raise BadInputError(
            f"A search query may have at most {LONGEST_QUERY:,} characters, not {len(text):,}."
        )
    return Query(text, tuple(dict.fromkeys(_every_term(text))))


def _every_term(text: str) -> Iterable[Term]:
    for phrase, bare in _TERM.findall(unicodedata.normalize("NFC", text)):
        yield from _terms(phrase or bare, quoted=bool(phrase))


def _terms(text: str, quoted: bool) -> Iterable[Term]:
    # The index holds Chinese and Japanese a character at a time, and apart from the words around them.
    for unspaced, spaced in [("", text)] if text.isascii() else _script_run().findall(text):
        if unspaced:
            yield Term(tuple(unspaced), is_prefix=False, is_unspaced=True, is_quoted=quoted)
        elif not quoted and _FULL_HASH.fullmatch(spaced):
            yield Term((spaced,), is_prefix=True, stand_ins=tuple(spaced[:n] for n in range(12, 6, -1)))
        elif words := WORD.findall(spaced):
            # One letter as a prefix would match nearly everything, slowly.
            yield Term(tuple(words), is_prefix=not quoted and len(words[-1]) > 1, is_quoted=quoted)
