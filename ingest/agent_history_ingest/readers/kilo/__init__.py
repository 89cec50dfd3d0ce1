"""Kilo Code, whose store is OpenCode's under another name."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...reader_api import Described
from ..opencode import OpenCodeReader

if TYPE_CHECKING:
    from ...reader_api import Reading

_KNOWN_MIGRATIONS = 42


class KiloReader(OpenCodeReader):
    runtime = "kilo"
    label = "Kilo Code"
    takes = "the data folder, kilo.db, or what `kilo export` wrote"
    session_variables = ()
    place_variables = ("XDG_DATA_HOME", "KILO_DB")
    # A channel other than the usual ones may go on with a file that has OpenCode's name.
    databases = re.compile(r"kilo(?:-.+)?\.db|opencode-.+\.db")
    described = Described(
        places="`$XDG_DATA_HOME/kilo`, `~/.local/share/kilo`, `$KILO_DB`",
        tokens="Each response",
        tool_calls="With results and diffs",
        lineage="Both",
        checked="A recording with a known bill",
        page="opencode",
    )

    def standard_places(self) -> Iterator[Path]:
        return self.data_places("KILO_DB")

    def read(self, reading: "Reading") -> None:
        super().read(reading)
        if reading.coverage.known_store_version:
            reading.coverage.known_store_version = _KNOWN_MIGRATIONS


READER = KiloReader
