"""The sentence or two of an agent's closing message that say what came of the work."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...sessions.excerpts import cut

_ENOUGH, _LONGEST, _READ = 70, 220, 4000
_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.M | re.S)
_NO_PROSE = re.compile(r"#{1,6} |[|>]|[-*_=─ ]{3,}$|\W*Insight\W*$")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)]) +")
_MARKUP = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)|`+([^`]*)`+|\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+")
_FILLER = re.compile(
    r"(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|got it|good (?:catch|question|point|call)"
    r"|you.re (?:absolutely )?right)\W*$"
    r"|(?:here.s|here (?:is|are)|let me|now let me)\b|summary\b.*:$|\S+(?: \S+){,2}:$"
    # Without the list that follows, this is half a sentence.
    r"|.*\b(?:is|are|was|were|be|that|to|of|with|for|by|in|includes?|including|either|following|follows):$",
    re.I,
)
_SAYS_SOMETHING = 20


class _Sentence(NamedTuple):
    text: str
    is_listed: bool


def gist(message: str) -> str:
    """Without its markup. Clean the message first, since this cuts it."""
    chosen: list[_Sentence] = []
    so_far, first = "", ""
    for sentence in _sentences(message[:_READ]):
        first = first or sentence.text
        if _FILLER.match(sentence.text):
            continue
        # A colon announces a list, and the first entry of a list would pass for all of it.
        is_awkward = sentence.text.endswith(":") or len(so_far + sentence.text) > _LONGEST
        opens_list = sentence.is_listed and len(so_far) >= _SAYS_SOMETHING and not chosen[0].is_listed
        if opens_list or (is_awkward and len(so_far) >= _ENOUGH // 2):
            break
        chosen.append(sentence)
        so_far = " ".join(each.text for each in chosen)
        if so_far.endswith(":") or len(so_far) >= _ENOUGH:
            break
    return cut(re.sub(r":$", "." if so_far else "…", so_far or first), None, _LONGEST)


def _sentences(message: str) -> Iterator[_Sentence]:
    held: list[_Sentence] = []
    is_first = True
    if "```" in message or "~~~" in message:
        message = _FENCED.sub("\n\0\n", message)
    for line in map(str.strip, message.splitlines()):
        if line == "\0" or _NO_PROSE.match(line):
            # What led up to code or a table says nothing without it.
            if held and held[-1].text.endswith(":") and (len(held) > 1 or not is_first):
                held.pop()
        elif words := _MARKUP.sub(lambda match: match[1] or match[2] or "", line).split():
            yield from held
            is_first = is_first and not held
            text = " ".join(words)
            text = text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
            text += "" if text[-1] in ".!?:;,…。" else "."
            held = [_Sentence(each, bool(bullet)) for each in _SENTENCE_END.split(text)]
    yield from held
