"""Markdown in which other people's text can run nothing and load nothing, whatever program shows it."""

import re
from functools import cache, partial
from typing import Any

# A tag, an image, a link to anything but the web or a file, and the definition of a link for use elsewhere.
_ACTIVE = re.compile(
    r"<(?=[A-Za-z/!?])(?!https?://[^\s<>`]*>)|!(?=\[)|(?<=\])\((?!https?://|mailto:|[\w./#~ -]*\)|\.{0,2}/)|(?<=\]):"
)
_IN_PROSE = re.compile(rf"\\[\\`<!(:]|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|(?P<active>{_ACTIVE.pattern})")
_ENTITIES = {"<": "&lt;", "!": "&#33;", "(": "&#40;", ":": "&#58;"}
# An underscore within a word is no markup, and nor is a bracket that nothing follows. A redaction stays readable.
_MARKUP = re.compile(
    r"[\\`*<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\[(?!REDACTED:)|(?<=\])[(\[:]|^[>+-]|(?<!\S)#(?=#*(?: |$))"
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def _parser(with_tables: bool) -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["table"] * with_tables)


def inert(text: str) -> str:
    """Code, emphasis and links to the web stay as they are."""
    text = re.sub(r"\r\n?", "\n", text)
    if not _ACTIVE.search(text):
        return text
    blocks = (token.map for token in _parser(False).parse(text) if token.type in ("fence", "code_block"))
    code = {number for start, end in blocks for number in range(start, end)}
    escaped = partial(_IN_PROSE.sub, lambda match: _ENTITIES.get(match[0].removeprefix("\\"), match[0]))
    gentle = "\n".join(line if n in code else escaped(line) for n, line in enumerate(text.split("\n")))
    # A table's rules can break up what would otherwise be code, and not every program knows tables.
    if all(len(_ACTIVE.findall(gentle)) == _active_in_code(gentle, tables) for tables in (False, True)):
        return gentle
    return _ACTIVE.sub(lambda match: _ENTITIES[match[0]], text)


def one_line(text: str) -> str:
    """A forge would tell whoever is named after an @."""
    return " ".join(text.split()).replace("@", "@\u2060")


def literal(text: str) -> str:
    """One line that shows as it was written, in a heading, a list or a table."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(_UNSEEN.sub(" ", text))))


def _active_in_code(text: str, with_tables: bool) -> int:
    tokens = (each for block in _parser(with_tables).parse(text) for each in (block, *(block.children or ())))
    kinds = ("fence", "code_block", "code_inline")
    return sum(len(_ACTIVE.findall(token.content)) for token in tokens if token.type in kinds)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    text = " ".join(text.split()[:60])
    ticks = _ticks(text, 1)
    padding = " " * (len(ticks) > 1)
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def fenced(text: str, language: str = "") -> str:
    return f"{_ticks(text, 3)}{language}\n{text.rstrip()}\n{_ticks(text, 3)}"
