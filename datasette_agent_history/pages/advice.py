"""Our own advice on a page. A command in it must act on the history that is shown, and on nothing else."""

import re
import shlex
from pathlib import Path
from typing import Protocol

from markupsafe import Markup

_OURS = re.compile(r"agent-history (?!demo\b)")
_ONLY_READS = re.compile(
    r"agent-history (?:ask|brief|check|demo|recent|search|show|sources|playbook (?:export|list))\b"
)
_SENTENCE = re.compile(r"(?:`[^`]*`|[^.]|\.(?!\s))+(?:\.\s+|$)")


class Shown(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def published_level(self) -> str | None: ...
    @property
    def is_demo(self) -> bool: ...


def may_suggest(command: str, history: Shown) -> bool:
    """The demo's reader has a real history and config too, and a published copy is not its reader's to change."""
    is_writable = not (history.is_demo or history.published_level)
    return is_writable or not _OURS.match(command) or bool(_ONLY_READS.match(command))


def for_history(command: str, history: Shown) -> str:
    if not _OURS.match(command) or " --db " in command:
        return command
    # Whoever reads a published copy has no business with the server's folders.
    return (
        f"{command} --db {shlex.quote(history.path.name if history.published_level else str(history.path))}"
    )


def advice(text: str, history: Shown | None) -> Markup:
    """Like `ticks`, but without the sentences whose commands may not be suggested."""
    if history is None:
        return ticks(text)
    for sentence in _SENTENCE.findall(text):
        if not all(may_suggest(code, history) for code in sentence.split("`")[1::2]):
            text = text.replace(sentence, "")
    return _marked(
        [for_history(piece, history) if n % 2 else piece for n, piece in enumerate(text.split("`"))]
    )


def ticks(text: str) -> Markup:
    """Plain text in which `this` is code."""
    return _marked(text.split("`"))


def _marked(pieces: list[str]) -> Markup:
    code = Markup("<code>{}</code>").format
    return Markup().join(code(piece) if n % 2 else piece for n, piece in enumerate(pieces))
