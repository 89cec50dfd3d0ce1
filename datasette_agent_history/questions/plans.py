"""The plans of the config file, as the question `plan_value` and the pages use them."""

import sqlite3
from collections.abc import Mapping

from agent_history_ingest.machine.config import Config

from ..base.records import Record
from .answers import ask
from .registry import built_in

WHOSE = ("tz", "runtime", "host", "user", "label")
"""The filters that choose among accounts. A plan and its limits are the whole account's, so no other narrows them."""


def whose(filters: Mapping[str, str]) -> dict[str, str]:
    return {name: filters[name] for name in WHOSE if filters.get(name)}


def this_month(db: sqlite3.Connection, filters: Mapping[str, str], now: str = "") -> list[Record]:
    given = whose(filters) | {"now": now}
    return [row for row in ask(db, built_in()["plan_value"], given).records if row["state"] == "so far"]


def misnamed(config: Config) -> list[str]:
    """A warning for each plan that can match no session."""
    if not config.plans:
        return []
    from agent_history_ingest.readers import all_readers

    return [
        f"`plans` in the config file names {name!r}, which is no agent. The agents are: {', '.join(all_readers())}."
        for name in config.plans
        if name not in all_readers()
    ]
