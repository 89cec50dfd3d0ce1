"""The ways gateways and clouds spell one model's name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.providers import LOCAL

_LONGEST_NAME = 2048
_CONTEXT_SIZE = re.compile(r"\[\d+[km]\]$")
_BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:(?:-v\d+)?:\d+|-v\d+)?")
_REGION = re.compile(r"(?:^|/)(?:us|eu|apac|jp|au|ca|in)\.(?:anthropic|openai)\.")
_SAME_IN_EVERY_REGION = re.compile(r"claude-(?:[23]|instant|4-|(?:opus|sonnet)-4(?:-1)?(?:-\d{8})?$)|gpt-oss")
_VERTEX_VERSION = re.compile(r"(?:-v\d+)?@(\d{8})$|@(?:default|latest)$")
_DATE = re.compile(r"-20\d\d(?:\d{4}|-\d\d-\d\d)$")
_CLAUDE_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-(opus|sonnet|haiku)")
_CLAUDE_POINT_ZERO = re.compile(r"^(claude-[a-z]+-\d)-0$")


class ModelNames:
    """Finds which of a set of names a spelling means. Similar names are never a match."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name.lower(): name for name in names}
        releases: defaultdict[str, list[str]] = defaultdict(list)
        for lowered, name in self._names.items():
            releases[_DATE.sub("", lowered)].append(name)
        # Releases of one model can differ in price, so a bare name stands only for a sole release.
        self._sole_release = {bare: found[0] for bare, found in releases.items() if len(found) == 1}

    def find(self, model: str) -> str | None:
        spellings = list(_spellings(model[:_LONGEST_NAME]))
        for spelling in spellings:
            if spelling in self._names:
                return self._names[spelling]
        return self._sole_release.get(spellings[-1]) if not _DATE.search(spellings[-2]) else None


def is_regional(model: str, priced_as: str) -> bool:
    """Bedrock charges more within one geography than globally, for Claude from 4.5 on and for OpenAI's models."""
    return bool(
        _REGION.search(model.lower())
        and not _REGION.search(priced_as)
        and not _SAME_IN_EVERY_REGION.match(priced_as)
    )


def _spellings(model: str) -> Iterator[str]:
    """From the name as written to the plainest; the last two differ at most by the date."""
    name = model.strip().lower()
    yield name
    name = _CONTEXT_SIZE.sub("", name)
    yield name
    while "/" in name and not name.startswith(LOCAL):
        name = name.partition("/")[2]
        yield name
    if bedrock := _BEDROCK.fullmatch(name):
        name = bedrock[1]
    name = _VERTEX_VERSION.sub(lambda version: f"-{version[1]}" if version[1] else "", name)
    if name.startswith("claude-"):
        name = _CLAUDE_VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-"))
        name = _CLAUDE_POINT_ZERO.sub(r"\1", name)
    yield name
    yield _DATE.sub("", name)
