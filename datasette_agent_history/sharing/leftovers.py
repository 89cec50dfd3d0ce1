"""What a finished copy still holds that its owner might not want it to. These are guesses, for a person to judge."""

import ipaddress
import math
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..redaction.scanning import Text, every_text
from ..redaction.words import FILE_ENDINGS, NOBODY, ORDINARY, STAND_INS

RANDOM, HOST, PERSON = "random", "host", "person"
_MOST_PLACES, _MOST_OF_A_FORM, _AROUND_BYTES = 3, 3, 60
_PLACEHOLDER = re.compile(rb"\[REDACTED:([a-z-]+)-[0-9]+\]")

_LONG_WORD = re.compile(rb"[A-Za-z0-9+/_-]{20,}")
_PATH = re.compile(rb"^/|//|[_-]|(?:^|/)[A-Za-z][a-z]{2,}(?:/|$)")
_PATH_PART = re.compile(rb"[^/]{20,}")
_SPOKEN = re.compile(rb"[A-Z][a-z]{3,}|[a-z]{5,}|[A-Z]{5,}")
_HEX = re.compile(rb"[0-9a-f-]+|[0-9A-F-]+")
_TELLING = re.compile(
    rb"(?i)(?:key|token|secret|passw|bearer|credential|auth(?!or\b))[\w\"'` ]{0,12}[:= ][\"'`\\ ]*$"
)
_CHECKSUM = re.compile(rb"(?i)(?:h1:|sha[0-9]+[-:]|base64,|signature\W+)\S*$")
_MADE_UP = re.compile(rb"(?i)abcde|12345|xxxx|example|redacted")
_AGENTS_IDS = re.compile(rb"toolu_|^(?:msg|req|call|resp|rs|fc|ws|ctc|session)_|^sha[0-9]+-")

_PRIVATE_ENDINGS = rb"internal|corp|lan|intranet"
_ADDRESS = re.compile(rb"(?:://|@)((?:[A-Za-z0-9-]+\.)+[a-z]{2,12})(?![\w-]|\.\w)")
_BARE_ENDING = re.compile(rb"\.(?:com|net|org|io|dev|app|cloud|%s)(?![\w(-]|\.\w)" % _PRIVATE_ENDINGS)
_LABELS = re.compile(rb"(?<![\w./\\-])[a-z0-9-]+(?:\.[a-z0-9-]+)*$")
_NUMERIC = re.compile(rb"\.(?<=[0-9]\.)[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}(?![\w-]|\.\w)")
_INSIDE = re.compile(
    rb"(?:^|[.-])(?:%s|local|staging|stage|prod|vpn|db|admin|private)(?:$|[.-])" % _PRIVATE_ENDINGS
)
# They give each customer a name of its own.
_HOSTING = frozenset(
    b"amazonaws atlassian azurewebsites fly herokuapp netlify ngrok okta slack supabase ts vercel workers".split()
)
_WELL_KNOWN = frozenset(
    b"""
    anthropic apache apple arxiv claude cloudflare cursor debian docker example gnu go golang google googleapis
    gopkg git-scm github githubusercontent gitlab invalid jsdelivr json-schema localhost medium microsoft mozilla
    nodejs npmjs openai opensource pypi python readthedocs reddit rust-lang schemastore shields stackoverflow
    test ubuntu unpkg w3 wikipedia youtube
    """.split()
)

_NAME = r"[A-ZÀ-ÞĀ-Ž][a-zß-ž]{2,}(?:[ -][A-ZÀ-ÞĀ-Ž][a-zß-ž]+){0,2}"
_SIGNED = re.compile(rf"(?:Author:|-[Bb]y:|user\.name[ =]|Copyright \(c\) [0-9]{{4}}) *\"?({_NAME})")
_BEFORE_MAIL = re.compile(rf"({_NAME}) <$")
_IN_PROSE = re.compile(
    rf"\b(?:[Aa]sk(?:ed)?|[Tt]hanks,?|cc|[Pp]ing|[Tt]ell|told|Hi|Hey|(?:talk(?:ed)?|spoke|check(?:ed)?) (?:to|with)"
    rf"|(?:feedback|comments?|review) from|(?:reviewed|reported|written) by) ({_NAME})\b"
    rf"|\b({_NAME})(?= (?:said|asked|wrote|thinks|wants|suggested|mentioned|reported)\b"
    rf"|'s (?:PR|branch|comment|review|feedback|machine|laptop|idea)s?\b)"
    rf"|(?<![^\s(])@(?!agent-)([A-Za-z][A-Za-z0-9-]{{2,38}})(?=[\s,:)]|\.\s|$)"
)
_NO_PERSON = (ORDINARY | NOBODY | STAND_INS | _WELL_KNOWN).union(
    b"""
    copilot dependabot import keyframes media param returns jan feb mar apr jun jul aug sep oct nov dec
    monday tuesday wednesday thursday friday saturday sunday
    """.split()
) - {b"alice", b"bob"}
_PLAIN_WORD = re.compile(r"(?<= )[a-z]{3,}(?=[ ,])")


class Place(NamedTuple):
    id: str | None
    """An item's or a thread's, if the text is of one."""
    before: str
    value: str
    after: str


@dataclass
class Leftover:
    kind: str
    value: str
    why: str
    weight: float
    texts: int = 0
    places: list[Place] = field(default_factory=list)

    @property
    def is_likely(self) -> bool:
        return self.weight >= 2


class _Guess(NamedTuple):
    kind: str
    start: int
    end: int
    weight: float
    why: str


def leftovers(db: sqlite3.Connection) -> tuple[dict[str, list[Leftover]], dict[str, Place]]:
    """The leftovers of each kind, likeliest first, and a place where each kind of placeholder stands."""
    found: dict[tuple[str, bytes], Leftover] = {}
    placeholders: dict[str, Place] = {}
    vocabulary = Counter[str]()
    for text in every_text(db, "main"):
        content, is_said = text.content, text.table == "items"
        for match in _PLACEHOLDER.finditer(content):
            if (known := placeholders.get(kind := match[1].decode())) is None or (
                is_said and ":" not in str(known.id)
            ):
                placeholders[kind] = _place(text, *match.span())
        guesses = [*_random_strings(content), *_hosts(content), *_people(content, is_said)]
        for value, guess in {content[each.start : each.end]: each for each in guesses}.items():
            new = Leftover(guess.kind, value.decode("utf-8", "replace"), guess.why, guess.weight)
            leftover = found.setdefault((guess.kind, value.lower()), new)
            leftover.texts += 1
            if guess.weight > leftover.weight:
                leftover.weight, leftover.why, leftover.places = guess.weight, guess.why, []
            if len(leftover.places) < _MOST_PLACES and all(text.place != each.id for each in leftover.places):
                leftover.places.append(_place(text, guess.start, guess.end))
        if is_said:
            vocabulary.update(_PLAIN_WORD.findall(content.decode("utf-8", "replace")))
    return _ranked(list(found.values()), vocabulary), placeholders


def _ranked(found: list[Leftover], vocabulary: Counter[str]) -> dict[str, list[Leftover]]:
    def form(each: Leftover) -> tuple[str, int]:
        return each.value[: each.value.find("_") + 1], len(each.value)

    forms = Counter(form(each) for each in found if each.kind == RANDOM)
    by_kind = defaultdict(list)
    for each in sorted(found, key=lambda each: (-each.weight - math.log10(each.texts) / 4, each.value)):
        # Many strings of one form are some program's ids, and a word that is also written small is no name.
        is_id = each.kind == RANDOM and each.weight < 3 and forms[form(each)] > _MOST_OF_A_FORM
        is_word = each.kind == PERSON and each.weight < 3 and vocabulary[each.value.lower().split()[0]] > 1
        if not is_id and not is_word:
            by_kind[each.kind].append(each)
    return {kind: by_kind[kind] for kind in (RANDOM, PERSON, HOST)}


def _place(text: Text, start: int, end: int) -> Place:
    before = text.content[max(start - _AROUND_BYTES, 0) : start].rpartition(b"\0")[2]
    after = text.content[end : end + _AROUND_BYTES].partition(b"\0")[0]
    if len(before) == _AROUND_BYTES:
        before = "…".encode() + (before.partition(b" ")[2] or before)
    if len(after) == _AROUND_BYTES:
        after = (after.rpartition(b" ")[0] or after) + "…".encode()
    words = (
        re.sub(r"\s+", " ", each.decode("utf-8", "ignore"))
        for each in (before, text.content[start:end], after)
    )
    has_page = text.place != text.table and text.table not in ("provenance", "request_shapes", "logs")
    return Place(text.place if has_page else None, *words)


def _long_words(text: bytes) -> Iterator[re.Match[bytes]]:
    """A slash parts the words of a path, but is a letter in base64."""
    for match in _LONG_WORD.finditer(text):
        yield from _PATH_PART.finditer(text, *match.span()) if _PATH.search(match[0]) else [match]


def _random_strings(text: bytes) -> Iterator[_Guess]:
    for match in _long_words(text):
        word, start = match[0], match.start()
        letters = max(re.split(rb"[_+-]", word), key=len)
        if len(word) > 200 or len(letters) < 12 or letters.replace(b"/", b"").isalpha() or letters.isdigit():
            continue
        before = text[max(start - 100, 0) : start]
        if _AGENTS_IDS.search(word) or _MADE_UP.search(word) or _CHECKSUM.search(before):
            continue
        is_hex = _HEX.fullmatch(letters)
        if not is_hex and sum(map(len, _SPOKEN.findall(letters))) > 0.55 * len(letters):
            continue
        if _TELLING.search(before[-30:]):
            yield _Guess(RANDOM, *match.span(), 3 if is_hex else 4, "It follows a word such as key or token")
        elif not is_hex and len(letters) >= 20 and not (letters.islower() or letters.isupper()):
            yield _Guess(RANDOM, *match.span(), 1 if before.endswith(b"/") else 2, "It looks random")


def _hosts(text: bytes) -> Iterator[_Guess]:
    spans = {match.span(1) for match in _ADDRESS.finditer(text)}
    for ending in _BARE_ENDING.finditer(text):
        labels = _LABELS.search(text, max(ending.start() - 80, 0), ending.start())
        # Code is full of such words as `self.app`.
        if labels and (ending[0] == b".com" or b"." in labels[0] or b"-" in labels[0]):
            spans.add((labels.start(), ending.end()))
    for start, end in sorted(spans):
        name = text[start:end].lower()
        *_, domain, top = labels_of = name.split(b".")
        if _WELL_KNOWN.intersection((domain, top)) or top in FILE_ENDINGS:
            continue
        if _INSIDE.search(name):
            yield _Guess(HOST, start, end, 4, "It reads like a private machine")
        elif domain in _HOSTING and len(labels_of) > 2 and labels_of[0] not in (b"www", b"docs", b"api"):
            yield _Guess(HOST, start, end, 3, "It names an account with a provider")
        else:
            yield _Guess(HOST, start, end, 1, "")
    for match in _NUMERIC.finditer(text):
        first = re.search(rb"(?<![\w.-])[0-9]{1,3}$", text[max(match.start() - 4, 0) : match.start()])
        if first and _is_a_machine((first[0] + match[0]).decode()):
            yield _Guess(HOST, match.start() - len(first[0]), match.end(), 2, "An IP address")


def _is_a_machine(numbers: str) -> bool:
    try:
        address = ipaddress.ip_address(numbers)
    except ValueError:
        return False
    # Versions have small numbers, or end in zeros.
    return address.packed[0] >= 10 and not (
        address.is_loopback or address.is_reserved or numbers.endswith(".0")
    )


def _people(content: bytes, is_said: bool) -> Iterator[_Guess]:
    text = content.decode("utf-8", "replace")
    found = [(match, 3, "An author or a signature") for match in _SIGNED.finditer(text)]
    for mail in re.finditer(r"<\[REDACTED:email", text):
        if match := _BEFORE_MAIL.search(text, max(mail.start() - 60, 0), mail.start() + 1):
            found.append((match, 3, "It stands before an e-mail address"))
    if is_said:
        found += [
            (match, 1 if match[3] else 2, "Spoken of as a person") for match in _IN_PROSE.finditer(text)
        ]
    for match, weight, why in found:
        name = match[group := match.lastindex or 0].encode()
        if name.lower().split()[0] not in _NO_PERSON and not name.endswith((b" Doe", b" Inc")):
            start = len(text[: match.start(group)].encode())
            yield _Guess(PERSON, start, start + len(name), weight, why)
