"""The folders that the config file keeps out: a part of an agent's store, or a folder that was worked in."""

import json
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize

from ..model.repositories import main_folder

_CWD = re.compile(rb'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")')
_SEPARATORS = re.compile(r"[^A-Za-z0-9*?]+")
_WILDCARD = re.compile(r"[*?[]")
_HEAD_BYTES = 256 * 1024


class Exclusion:
    def __init__(self, folders: Iterable[Path] = ()) -> None:
        spellings = (each for path in folders for each in (os.path.normpath(path), os.path.realpath(path)))
        self._patterns = {each: _folded(each) for each in map(main_folder, spellings)}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def allows(self, location: Path) -> bool:
        return not self.covers(str(location))

    def covers(self, path: str) -> bool:
        """Whatever its case and Unicode form, unless this machine has a different folder by each spelling."""
        path = path.removeprefix("\\\\?\\").replace("\\", "/") + "/"
        folded = _folded(path)
        return any(
            _is_below(path, each) or (_is_below(folded, loose) and not _are_two_folders(path, each))
            for each, loose in self._patterns.items()
        )

    def covers_slug(self, slug: str | None) -> bool:
        """A slug cannot tell `a/b` from `a-b`, so both are kept out."""
        return bool(slug) and any(
            fnmatchcase(f"{dashed}-", f"{pattern}-*")
            for dashed in _dashed(slug or "")
            for each in self._patterns
            for pattern in _dashed(each)
        )

    def covers_work_in(self, transcript: Path) -> bool:
        """From the folder that the transcript's first lines name. One that names none is sifted as it is read."""
        from ..reading.jsonl import open_utf8

        try:
            with open_utf8(transcript) as file:
                match = _CWD.search(file.read(_HEAD_BYTES))
            return bool(match and self.covers(json.loads(match[1])))
        except (OSError, ValueError):
            return False


def _folded(path: str) -> str:
    return normalize("NFC", normalize("NFD", path).casefold())


def _dashed(path: str) -> set[str]:
    """An accented letter leaves its base letter in the slug if the name was decomposed, and nothing if not."""
    return {_SEPARATORS.sub("-", normalize(form, path)).strip("-").lower() for form in ("NFC", "NFD")} - {""}


def _is_below(path: str, pattern: str) -> bool:
    return path.startswith(f"{pattern}/") or fnmatchcase(path, f"{pattern}/*")


def _are_two_folders(path: str, pattern: str) -> bool:
    """A transcript may come from another machine, so a spelling that is not here tells nothing."""
    named = list(takewhile(lambda part: not _WILDCARD.search(part), pattern.split("/")))
    try:
        return not Path("/".join(named)).samefile("/".join(path.split("/")[: len(named)]))
    except (OSError, ValueError):
        return False
