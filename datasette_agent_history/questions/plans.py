"""The plans of the config file, as the question `plan_value` and the pages use them."""

import sqlite3
from collections.abc import Mapping

from agent_history_ingest.machine.config import Config
from agent_history_ingest.machine.database import is_published

from ..base.records import Record
from .answers import ask
from .registry import built_in

WHOSE = ("tz", "runtime", "host", "user", "label")
"""The filters that choose among accounts. A plan and its limits are the whole account's, so no other narrows them."""
_HOW_TO_ADD = (
    "An agent is listed once the config file has its plan, as in "
    "`plans: {claude: {monthly_usd: 200, billing_day: 14}}`."
)


def whose(filters: Mapping[str, str]) -> dict[str, str]:
    return {name: filters[name] for name in WHOSE if filters.get(name)}


def this_month(db: sqlite3.Connection, filters: Mapping[str, str], now: str = "") -> list[Record]:
    given = whose(filters) | {"now": now}
    return [row for row in ask(db, built_in()["plan_value"], given).records if row["state"] == "so far"]


def warnings_about(config: Config, db: object) -> list[str]:
    """That there is no plan, or that one can match no session."""
    if isinstance(db, sqlite3.Connection) and is_published(db):
        return ["The plans here are those of this machine's config file."] if config.plans else []
    if not config.plans:
        return [_HOW_TO_ADD]
    from agent_history_ingest.readers import all_readers

    return [
        f"`plans` in the config file names {name!r}, which is no agent. The agents are: {', '.join(all_readers())}."
        for name in config.plans
        if name not in all_readers()
    ]
