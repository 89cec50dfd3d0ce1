"""What a target is, and which kind a name means."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_history_ingest.errors import BadInputError, HistoryError
from agent_history_ingest.scratch import scratch_folder

from ..extras import require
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


def target_named(name: str) -> Target:
    if re.search(r"[?&]\w*token=|://[^/]*@", name, re.I):
        raise BadInputError(
            "A target's name must hold no credentials. Use motherduck_token or the AWS_ variables."
        )
    if "://" in name and not re.match("s3://[^/]", name):
        raise BadInputError(
            f"A target is NAME.duckdb, md:NAME, a folder or s3://BUCKET/PREFIX, not {name!r}."
        )
    if name.startswith("md:"):
        if not re.fullmatch(r"md:[\w-]+", name):
            raise BadInputError("A MotherDuck target is md: and a database's name, with no options.")
        # Without one, DuckDB would open a browser and wait, which a scheduled sync cannot.
        if not (os.environ.get("motherduck_token") or os.environ.get("MOTHERDUCK_TOKEN")):  # noqa: SIM112
            raise HistoryError(
                f"{name} needs a token. Set the variable motherduck_token. If the service pushes, install it again."
            )
    if not name:
        raise BadInputError("The target's name is empty.")
    require("warehouse")
    if name.startswith("md:") or name.endswith((".duckdb", ".ddb")):
        from .database_target import DatabaseTarget

        return DatabaseTarget(name)
    from .parquet_target import ParquetTarget

    return ParquetTarget(name)
