"""What a target is, and which kind a name means."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_history_ingest.machine.scratch import scratch_folder

from .layout import Partition, quoted

if TYPE_CHECKING:
    from .extraction import Extraction


class Target(ABC):
    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def replace(self, wanted: Mapping[Partition, str], extraction: "Extraction") -> tuple[int, int]:
        """Make the sources named in `wanted` hold just those partitions, in one step.

        Returns how many partitions were written and removed.
        """

    @abstractmethod
    def opened(self) -> AbstractContextManager[Any]:
        """An in-memory DuckDB connection in which the schema `pushed` has the target's tables."""


@contextmanager
def workspace() -> Iterator[tuple[Any, Path]]:
    """An in-memory DuckDB and a scratch folder. Left to itself, DuckDB spills rows into the working folder."""
    import duckdb

    with scratch_folder() as folder, closing(duckdb.connect()) as db:
        db.execute(f"set temp_directory = {quoted(str(folder / 'spilled'))}")
        yield db, folder


def sources_of(partitions: Iterable[Partition]) -> set[str]:
    return {partition.source_id for partition in partitions}


def without_tokens(message: str) -> str:
    for name, value in os.environ.items():
        if re.search("motherduck_token|aws_(secret|session)", name, re.I) and len(value) > 5:
            message = message.replace(value, "…")
    return message
