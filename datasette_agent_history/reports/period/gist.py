"""The sentence or two of an agent's closing message that say what came of the work."""

import re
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
    sentences = _sentences(message[:_READ])
    telling = [each for each in sentences if not _FILLER.match(each.text)]
    chosen: list[str] = []
    for sentence, is_listed in telling or sentences[:1]:
        # A colon announces a list, and the first entry of a list would pass for all of it.
        so_far = " ".join(chosen)
        is_awkward = sentence.endswith(":") or len(so_far + sentence) > _LONGEST
        if so_far.endswith(":") or len(so_far) >= (_ENOUGH // 2 if is_awkward else _ENOUGH):
            break
        if is_listed and len(so_far) >= _SAYS_SOMETHING and not telling[0].is_listed:
            break
        chosen.append(sentence)
    return cut(re.sub(r":$", "." if telling else "…", " ".join(chosen)), None, _LONGEST)


def _sentences(message: str) -> list[_Sentence]:
    found: list[_Sentence] = []
    for line in map(str.strip, _FENCED.sub("\n\0\n", message).splitlines()):
        if line == "\0" or _NO_PROSE.match(line):
            # What led up to code or a table says nothing without it.
            if found and found[-1].text.endswith(":") and len(found) > 1:
                found.pop()
        elif words := _MARKUP.sub(lambda match: match[1] or match[2] or "", line).split():
            text = " ".join(words)
            text = text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
            is_closed = text[-1] in ".!?:;,…。"
            found += (
                _Sentence(each, bool(bullet))
                for each in _SENTENCE_END.split(text if is_closed else f"{text}.")
            )
    return found
