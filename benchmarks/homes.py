"""Copying the transcripts out of somebody's home folder, which is only ever read."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from unittest.mock import patch

from agent_history_ingest.readers import all_readers
from agent_history_ingest.reading.discovery import Folder


def copy_transcripts(home: Path, target: Path, environment: Mapping[str, str]) -> None:
    """Each store becomes a folder named after its runtime: claude, and claude.2 for a second one."""
    for runtime, reader in all_readers().items():
        with patch.dict(os.environ, {**environment, "HOME": str(home), "USERPROFILE": str(home)}, clear=True):
            roots = dict.fromkeys(place.resolve() for place in reader.standard_places() if place.exists())
        names = _names(runtime)
        for root in roots:
            paths = [unit.path for unit in reader.discover(Folder(root)) if unit.origin == "file"]
            if not any(path.endswith(".jsonl") for path in paths):
                print(f"Left out {root}: it has no JSON lines to measure B on.", file=sys.stderr)
                continue
            folder = target / next(names)
            for path in paths:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(root / path, folder / path)


def _names(runtime: str) -> Iterator[str]:
    yield runtime
    yield from (f"{runtime}.{number}" for number in count(2))
