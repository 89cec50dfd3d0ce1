"""Which stores to read: those named, else the config file's, else the standard places."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..machine import locations
from ..machine.config import Config
from ..machine.host import Host
from ..model.errors import BadInputError
from ..readers import all_readers, reader_for

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Source:
    runtime: str
    root: Path
    named_by: Literal["flag", "config", "default", "archive"] = "flag"

    def id_on(self, host: Host) -> str:
        identity = "\0".join([host.host_id, self.runtime, locations.as_text(self.root)])
        return hashlib.sha256(identity.encode("utf-8", "replace")).hexdigest()[:10]


def check_labels(labels: Mapping[str, str]) -> None:
    for key, value in labels.items():
        if not re.fullmatch(r"[\w.-]{1,100}", key) or not value.isprintable() or not 0 < len(value) <= 1000:
            raise BadInputError(
                f"A label is KEY=VALUE, with a key of letters, digits, . _ or -, not {key!r}."
            )


def choose_sources(
    named: Mapping[str, Paths] | None, config: Config, database: Path | None = None
) -> list[Source]:
    if named:
        chosen = [Source(runtime, path) for runtime, paths in named.items() for path in _listed(paths)]
    elif config.sources is not None:
        patterns = ((runtime, each) for runtime, listed in config.sources.items() for each in listed)
        chosen = [Source(runtime, path, "config") for runtime, each in patterns for path in _matches(each)]
    else:
        readers = all_readers().items()
        chosen = [Source(name, path, "default") for name, each in readers for path in each.standard_places()]
    for runtime in named or config.sources or ():
        reader_for(runtime)
    resolved = (Source(source.runtime, _resolved(source), source.named_by) for source in chosen)
    sources = list(dict.fromkeys(resolved))
    return sources + _spools(database, sources) if database else sources


def _spools(database: Path, chosen: list[Source]) -> list[Source]:
    taken = {(source.runtime, source.root) for source in chosen}
    return [
        Source(name, root, "default")
        for name, reader in all_readers().items()
        for path in reader.spools(database)
        if os.path.isdir(path) and (name, root := path.resolve()) not in taken  # noqa: PTH112 - never raises
    ]


def _resolved(source: Source) -> Path:
    """One folder is one source, by whatever links it is reached."""
    return reader_for(source.runtime).address_in(source.root) or Path(os.path.realpath(source.root))


def _listed(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [Path(os.path.expanduser(path)) for path in listed]  # noqa: PTH111 - pathlib raises for an unknown user


def _matches(pattern: Path) -> list[Path]:
    """A pattern that matches nothing stands for itself, and is reported as missing."""
    if os.path.lexists(pattern):
        return [pattern]
    matches = glob.glob(str(pattern), include_hidden=True)  # noqa: PTH207 - pathlib takes no absolute pattern
    return [Path(match) for match in sorted(matches)] or [pattern]
