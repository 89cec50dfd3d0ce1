"""The words of a query as a person remembers them, and how each is to be looked up."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from os.path import commonprefix
from string import ascii_lowercase
from threading import Lock

from agent_history_ingest.model import terms

from ..base.query import WORD, Query, Term
from ..sessions.excerpts import places
from .english import FILLERS, other_forms

MOST_WORDS = 32
_HUMPS = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_CODE = re.compile(
    r"[a-z][A-Z]|[A-Z]{5}|\w[_./\\:=]+\w|\d[^\W\d]|[^\W\d]\d|\d{3}|(?<!\S)--?\w|[(){}\[\]<>`$]"
)
_SHORTEST_RESPELT, _LONGEST_RESPELT, _FAR_COMMONER = 4, 40, 20
_ID = re.compile(r"(?=.*\d)[0-9a-f][0-9a-f-]{6,}", re.I)


@dataclass(frozen=True, eq=False)
class Word:
    typed: str
    term: Term
    """What is looked up in the index of stems."""
    count: int = 0
    """How many messages have it."""
    is_piece: bool = False
    """Of a word in camelCase, which may be remembered whole or in pieces."""
    respelt: str = ""


def is_id(text: str) -> bool:
    """Or a hash. One that is nearly right is wrong."""
    return bool(_ID.fullmatch(text.strip()))


def is_pasted(query: Query) -> bool:
    """Whether it looks like an error, an identifier or a path."""
    return bool(_CODE.search(query.text))


@cache
def _stemmer() -> tuple[Lock, sqlite3.Connection]:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(
        "create virtual table words using fts5(word, content = '', tokenize = 'porter unicode61 remove_diacritics 2')"
    )
    db.execute("create virtual table stems using fts5vocab(words, instance)")
    return Lock(), db


def stems(words: Iterable[str]) -> dict[str, str]:
    """By the index's own stemmer. The words are taken to be single ones."""
    listed, (lock, db) = list(dict.fromkeys(words)), _stemmer()
    with lock:
        try:
            db.executemany("insert into words (rowid, word) values (?, ?)", enumerate(listed))
            return {listed[number]: stem for number, stem in db.execute("select doc, term from stems")}
        finally:
            db.rollback()


def forms_in(text: str, words: Iterable[Word]) -> dict[Word, list[Term]]:
    """How the text writes each of the words that are looked up by their stems."""
    wanted = {
        word: (word.term.words[0].lower(), *word.term.stand_ins)
        for word in words
        if not word.term.is_unspaced
    }
    names = [name for each in wanted.values() for name in each]
    written = dict.fromkeys(WORD.findall(f"{text} {terms.parts(text) or ''}".lower()))
    # A stem keeps the first two letters, but for their accents.
    openings = {name[:2] for name in names}
    is_plain = "".join(openings).isascii()
    alike = [each for each in written if not is_plain or each[:2] in openings or not each[:2].isascii()]
    stem_of, by_stem = stems([*names, *alike]), defaultdict[str | None, list[Term]](list)
    for each in alike:
        by_stem[stem_of.get(each)].append(Term((each,), is_prefix=False))
    return {
        word: [term for name in own for term in by_stem[stem_of.get(name, "")]]
        for word, own in wanted.items()
    }


def as_written(text: str, query: Query, words: list[Word]) -> Query:
    """What marks the words in this text. If it has the whole query as typed, that alone does."""
    whole = Query(query.text, (Term(query.words, True),))
    if len(query.terms) > 1 and places(text, whole):
        return whole
    stemmed = [word for word in words if not (word.term.is_quoted or word.term.is_prefix)]
    forms = forms_in(text, stemmed)
    found = (term for word in words for term in forms.get(word, [word.term]))
    return Query(query.text, tuple(dict.fromkeys(found)))


def opening(word: Word) -> Term:
    """For an index without stems: what most forms of the word start with."""
    if word.term.is_quoted or word.term.is_unspaced or word.term.is_prefix:
        return word.term
    name = word.term.words[0].lower()
    shared = commonprefix([name, stems([name]).get(name, name)])  # noqa: RUF071 - these are no paths
    return replace(word.term, words=(shared,), is_prefix=True) if len(shared) > 3 else word.term


def count_in(db: sqlite3.Connection, index: str, expression: str, most: int = -1) -> int:
    sql = f"select count(*) from (select 1 from {index} where {index} match ? limit ?)"
    return int(db.execute(sql, [expression, most]).fetchone()[0])


def words_of(db: sqlite3.Connection, query: Query, has_more: bool = False) -> list[Word]:
    """In the order typed, without fillers unless there is nothing else. A quoted phrase is one word.

    `has_more` says that a part of the query, such as a date, was taken out before.
    """
    every: dict[str, Word] = {}
    for word in (word for term in query.terms for word in _split(term)):
        if word.term.is_quoted or word.typed.lower() not in every:
            every[word.typed.lower()] = word
    quoted = [word for word in every.values() if word.term.is_quoted]
    loose = [word for word in every.values() if not word.term.is_quoted]
    telling = [word for word in loose if word.typed.lower() not in FILLERS] or (
        [] if quoted or has_more else loose
    )
    return [*quoted, *(_known(db, word) for word in telling[:MOST_WORDS])]


def _split(term: Term) -> Iterator[Word]:
    if term.is_quoted or term.stand_ins:
        yield Word(("" if term.is_unspaced else " ").join(term.words), term)
    elif term.is_unspaced:
        # Nothing marks where these words end, so each two characters stand for one.
        for pair in pairwise(term.words) if len(term.words) > 1 else [term.words]:
            yield Word("".join(pair), replace(term, words=pair))
    else:
        for word in term.words:
            yield Word(word, Term((word,), is_prefix=False, stand_ins=other_forms(word.lower())))
            if len(pieces := _HUMPS.findall(word)) > 1 and word.isalpha():
                yield from (Word(piece, Term((piece,), is_prefix=False), is_piece=True) for piece in pieces)


def _known(db: sqlite3.Connection, word: Word) -> Word:
    """A word that nobody said may be the start of one, or be misspelt."""
    count, term = count_in(db, "prose_fts", word.term.expression), word.term
    if count or term.is_unspaced or len(word.typed) < 3:
        return replace(word, count=count)
    begun = replace(term, is_prefix=True)
    if count := count_in(db, "prose_fts", begun.expression):
        return replace(word, term=begun, count=count)
    is_word = word.typed.isalpha() and _SHORTEST_RESPELT <= len(word.typed) <= _LONGEST_RESPELT
    if is_word and (respelt := _respelt(db, word)):
        return respelt
    return replace(word, term=begun)


def _respelt(db: sqlite3.Connection, word: Word) -> Word | None:
    """The commonest word of the history that is one slip of the hand away, in the singular or the plural."""
    slips = stems(_slips(word.typed.lower()))
    sql = """
        select value, (select count(*) from prose_fts where prose_fts match '"' || value || '"') as count
        from json_each(?) order by count desc, value
    """
    by_stem = {stem: slip for slip, stem in slips.items()}
    # A word that tools print is a word, unless the other is far commoner.
    least = _FAR_COMMONER * count_in(db, "items_fts", word.term.phrase, 1000)
    for one, count in db.execute(sql, [json.dumps(list(by_stem.values()))]).fetchall():
        if count <= least:
            break
        # Many a slip has the stem of a word without being one.
        alike = [slip for slip, stem in slips.items() if stem == slips[one]]
        for form in (*alike, *(slip[:-1] if slip.endswith("s") else f"{slip}s" for slip in alike)):
            if count_in(db, "items_fts", f'{{dialogue dialogue_parts aside}} : "{form}"', 1):
                return replace(word, term=Term((one,), is_prefix=False), count=count, respelt=form)
    return None


def _slips(word: str) -> Iterator[str]:
    """Any change to a short word makes another word, so there only swapped and dropped letters are tried."""
    letters = ascii_lowercase if word.isascii() else sorted({*word, *ascii_lowercase})
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        yield before + after[1:2] + after[:1] + after[2:]
        yield from (before + letter + after for letter in letters)
        if len(word) > _SHORTEST_RESPELT:
            yield from (before + letter + after[1:] for letter in ("", *letters))
