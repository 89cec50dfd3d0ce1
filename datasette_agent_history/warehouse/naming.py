"""Which kind of target a name means."""

import os
import re

from agent_history_ingest.model.errors import BadInputError, HistoryError

from ..base.extras import require
from .targets import Target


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
