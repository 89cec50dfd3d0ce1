"""The engine: learn values from text, and replace them with placeholders."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import re2

from agent_history_ingest.machine.config import Redaction
from agent_history_ingest.model.errors import BadInputError

from . import judging, views
from .known_values import MOST_REMEMBERED, PLACEHOLDER, STAND_IN_KINDS, Finding, KnownValues, Match
from .shapes import IDENTITIES, IDENTITY_KINDS, SECRETS, Shape, parts_of
from .words import ORDINARY

_MOST_PLACES = 5
_MOST_ROUNDS = 4
_WINDOW_BYTES = 300
CELL_BREAK = b"\n\0\n"
"""No rule matches across this, so many cells can be scanned as one text."""
Spans = tuple[tuple[int, int, str], ...]
"""The start, the end and the kind of each value in a text."""


def _options(encoding: Any) -> Any:
    options = re2.Options()
    # With RE2's default, its automaton is thrown away and rebuilt over and over.
    options.max_mem, options.encoding, options.log_errors = 64 * 1024**2, encoding, False
    return options


class _Shapes:
    """One pass tells which shapes a text has at all; only those are then compiled and looked for."""

    def __init__(self, shapes: list[Shape], encoding: Any, gate: Callable[[str], str] = str) -> None:
        options = _options(encoding)
        self._shapes, self._set = shapes, re2.Set.SearchSet(options)
        self._pattern = cache(lambda number: re2.compile(shapes[number].pattern.encode(), options))
        for shape in shapes:
            self._set.Add(gate(shape.pattern).encode())
        self._set.Compile()

    def find(self, text: bytes) -> Iterator[tuple[int, int, str]]:
        for number in sorted(self._set.Match(text) or ()):
            shape = self._shapes[number]
            for span in _values(shape, self._pattern(number), text):
                for start, end in shape.leads_to(text, *span) if shape.leads_to else [span]:
                    yield start, end, shape.kind


def _values(shape: Shape, pattern: Any, text: bytes) -> Iterator[tuple[int, int]]:
    position = passed_over = 0
    while position < len(text):
        # Searching to the end of a long refused match from each name inside it would take quadratic time.
        is_narrow = passed_over - position > _WINDOW_BYTES
        match = pattern.search(text, position, position + _WINDOW_BYTES if is_narrow else len(text))
        if not match:
            if not is_narrow:
                return
            position += _WINDOW_BYTES // 2
            continue
        span = shape.value_in(match)
        if span and is_narrow and match.end() == position + _WINDOW_BYTES:
            match = pattern.search(text, match.start()) or match
            span = shape.value_in(match) or span
        if span and span[0] < span[1]:
            yield span
        # What was passed over as a value may itself hold a name and a value.
        resume = span[1] if span else match.end(min(pattern.groups, 1))
        position, passed_over = max(resume, match.start() + 1), max(passed_over, match.end())


def _uncounted(pattern: str) -> str:
    """Matches all that the pattern does. An automaton that counts characters has many more states, and is slower."""
    return re.sub(r"(?<!\\)\{([0-9]+)(?:,[0-9]*)?\}", lambda count: f"{{{min(int(count[1]), 2)},}}", pattern)


@cache
def _built_in(kept_kinds: tuple[str, ...]) -> list[_Shapes]:
    """In one automaton, the states of the shapes that go by a name would multiply those of the others."""
    shapes = [shape for shape in (*SECRETS, *IDENTITIES) if shape.kind not in kept_kinds]
    named = [shape for shape in shapes if shape.kind == "secret"]
    others = [shape for shape in shapes if shape not in named]
    return [_Shapes(each, re2.Options.Encoding.LATIN1, _uncounted) for each in (others, named)]


def _configured(patterns: tuple[str, ...]) -> list[_Shapes]:
    for pattern in patterns:
        try:
            re2.compile(pattern.encode(), _options(re2.Options.Encoding.UTF8))
        except re2.error as error:
            reason = error.args[0].decode("utf-8", "replace") if isinstance(error.args[0], bytes) else error
            raise BadInputError(
                f"The config file's redact.patterns has one that RE2 refuses: {reason}."
            ) from None
    return (
        [_Shapes([Shape("custom", each) for each in patterns], re2.Options.Encoding.UTF8)] if patterns else []
    )


class Redactor:
    """Placeholders are numbered in the order in which values were met, so they say nothing of a value."""

    def __init__(self, settings: Redaction, kept_kinds: tuple[str, ...] = ()) -> None:
        self._kept_kinds = kept_kinds
        self._shapes = [*_built_in(kept_kinds), *_configured(settings.patterns)]
        self._exceptions = {value.encode().lower() for value in settings.exceptions}
        # A text is met when it is learnt from and again when it is redacted, and paths come again and again.
        self.spans_by_hash: dict[int, Spans] = {}
        self._numbers: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._spellings: dict[bytes, Finding] = {}
        self.findings: dict[bytes, Finding] = {}
        self.known = KnownValues()
        for literal in settings.literals:
            self.known.add(literal.encode(), self._finding("custom", literal.encode()))

    def _finding(self, kind: str, spelling: bytes, stand_in: str | None = None) -> Finding:
        """However a value is escaped, it is one finding."""
        if spelling.lower() not in self._spellings:
            forms = views.spellings(spelling)
            if not (finding := self.findings.get(forms[-1].lower())):
                self._numbers[kind] += 1
                placeholder = (stand_in or f"[REDACTED:{kind}-{self._numbers[kind]}]").encode()
                is_secret = kind not in (*IDENTITY_KINDS, *STAND_IN_KINDS, "turn")
                finding = self.findings[forms[-1].lower()] = Finding(kind, forms[-1], placeholder, is_secret)
            self._spellings[spelling.lower()] = finding
            parts = [] if stand_in else [part for form in forms for part in parts_of(kind, form)]
            for form in (*forms, *parts):
                if self._spreads(form, finding):
                    self.known.add(form, finding)
        return self._spellings[spelling.lower()]

    def _spreads(self, value: bytes, finding: Finding) -> bool:
        """Whether to remove the value wherever it stands. A password of `test` must not shred the text."""
        lowered = value.lower()
        if lowered in ORDINARY or lowered in self._exceptions:
            return False
        if not finding.is_secret or finding.kind == "custom":
            return len(value) >= 3 and not value.isdigit()
        return len(set(value)) > 2 and len(value) >= (6 if judging.is_mixed(value) else 8)

    def name(self, kind: str, value: str | None, stand_in: str | None = None) -> str | None:
        """Learn a name that no rule could recognise. Returns what replaces it."""
        if not value or kind in self._kept_kinds or value.encode().lower() in self._exceptions:
            return value
        return self._finding(kind, value.encode(), stand_in).placeholder.decode()

    def _spans(self, text: bytes) -> list[tuple[int, int, str]]:
        spans = (
            (*view.in_original(start, end), kind)
            for view in views.every_view(text)
            for shapes in self._shapes
            for start, end, kind in shapes.find(view.text)
            if not self._is_spared(view.text, start, end)
        )
        return list(dict.fromkeys(spans))

    def _is_spared(self, text: bytes, start: int, end: int) -> bool:
        return bool(
            (self._exceptions and views.spellings(text[start:end])[-1].lower() in self._exceptions)
            or PLACEHOLDER.fullmatch(text, start, end)
            or text.startswith(b"[REDACTED:", start)
        )

    def spans_in(self, text: bytes) -> Spans:
        if (spans := self.spans_by_hash.get(hash(text))) is None:
            spans = tuple(self._spans(text))
            if len(self.spans_by_hash) < MOST_REMEMBERED:
                self.spans_by_hash[hash(text)] = spans
        return spans

    def take_spans(self, text: bytes, spans: Spans) -> None:
        """Saves scanning it. They are those that a redactor of the same rules found, which kept no kind."""
        self.spans_by_hash[hash(text)] = tuple(span for span in spans if span[2] not in self._kept_kinds)

    def recognise(self, text: bytes) -> list[Match]:
        return [
            (start, end, self._finding(kind, text[start:end])) for start, end, kind in self.spans_in(text)
        ]

    def learn(self, text: bytes, place: str) -> None:
        if not (found := self.recognise(text)):
            return
        for finding in dict.fromkeys(finding for _, _, finding in found):
            finding.seen += 1
            if len(finding.places) < _MOST_PLACES and place not in finding.places:
                finding.places.append(place)

    def redacted(self, text: bytes, only_long: bool = False) -> bytes | None:
        """None if there is nothing to remove. `only_long` is for ids and codes, which hold no words."""
        if only_long:
            found = self.known.remaining(text, only_long)
        else:
            found = self.recognise(text)
            found += [(*span, self.findings[value.lower()]) for span, value in self.known.sightings(text)]
        changed = None
        # A replacement can make a word boundary where there was none.
        for _ in range(_MOST_ROUNDS):
            if not found:
                break
            text = changed = _replaced(text, found)
            found = self.known.remaining(text, only_long)
        return changed

    def clean(self, text: str, only_long: bool = False) -> str:
        with self._lock:
            changed = self.redacted(text.encode("utf-8", "replace"), only_long)
        return text if changed is None else changed.decode("utf-8", "replace")

    def clean_all(self, value: Any) -> Any:
        """Every text in a document of dicts and lists."""
        if isinstance(value, dict):
            return {key: self.clean_all(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.clean_all(inner) for inner in value]
        return self.clean(value) if isinstance(value, str) else value


def _replaced(text: bytes, found: list[Match]) -> bytes:
    pieces: list[bytes] = []
    position = 0
    for start, end, finding in sorted(found, key=lambda match: (match[0], -match[1])):
        if end > position:
            if start >= position or pieces[-1] != finding.placeholder:
                pieces += [text[position:start], finding.placeholder]
                finding.replaced += 1
            position = end
    return b"".join([*pieces, text[position:]]).decode("utf-8", "replace").encode()
