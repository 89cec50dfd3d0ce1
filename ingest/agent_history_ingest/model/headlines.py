"""A title out of what a person first wrote."""

import re
from collections.abc import Iterable

_LONGEST = 100
# Each is an agent's own wording, and the request is what follows it.
_LEAD = re.compile(
    r"(?:Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below.*?\n"
    r"|# (?:Files mentioned by the user|Context from my IDE setup|In app browser).*?## My request(?: for Codex)?:)\s*",
    re.S,
)
_HEADING = re.compile(r"^#{1,3} +(?:(?:Implementation )?Plan *[:–—-] +)?(.+)", re.M)
_COMMAND = re.compile(r"(?:[/$][A-Za-z][\w:-]*|\[\$[\w:-]+\]\([^()]*\))(?:\s+|$)")
_NO_WORDS = re.compile(
    r"</?[a-z]+(?:[_-][a-z]+)+(?: [^<>]{0,200})?>|\[(?:Image(?: #\d+)?|\d+ images|Pasted text[^\]]{0,30})\]"
    r"|(?<!\S)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,64})(?!\S)"
)
_SMALL_TALK = re.compile(r"(?:hi|hello|hey|test|ok|okay|yes|y|no|continue|go on|proceed|thanks|\d+)\W*", re.I)
_NUMBER = re.compile(r"#?\d+")
_SECTIONS = ("plan", "implementation plan", "context", "summary", "overview", "goal", "problem", "background")


def headline(requests: Iterable[str], longest: int = _LONGEST) -> str:
    """From the first that says what is wanted. Failing that, the first as it is."""
    first = before = ""
    for request in map(str.strip, requests):
        # A command that was given no argument asks for one.
        if _COMMAND.fullmatch(before) and _NUMBER.fullmatch(request):
            request = f"{before} {request}"
        first, before, words = first or request, request, _wanted(request[:20_000]).split()
        if is_telling(" ".join(words[:3])):
            return _shortened(words, longest)
    return _shortened(first.split(), longest)


def is_telling(words: str) -> bool:
    """A greeting or a "yes" is not."""
    return bool(words) and not _SMALL_TALK.fullmatch(words)


def _wanted(request: str) -> str:
    if lead := _LEAD.match(request):
        request = request[lead.end() :]
    if heading := _HEADING.match(request):
        request = request[heading.end() :] if heading[1].strip(" :").lower() in _SECTIONS else heading[1]
    # A number or a single word says little without its command.
    if (command := _COMMAND.match(request)) and len(request[command.end() :].split()) != 1:
        request = request[command.end() :].removeprefix("- ")
    return _NO_WORDS.sub(" ", request).lstrip("# \n")


def _shortened(words: list[str], longest: int) -> str:
    """Cut between words where there are any: half a secret would no longer be recognised as one."""
    text = " ".join(words[:longest])
    if len(text) <= longest:
        return text
    whole_words = text[: longest + 1].rpartition(" ")[0]
    return f"{whole_words or text[:longest]}…"
