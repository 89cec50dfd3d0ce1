"""A period's spend, whole and split in four ways, from one pass over it."""

import sqlite3
from collections.abc import Mapping

from ..base.records import Record
from ..base.uncounted import BILLED_RUNTIMES, with_uncounted
from ..questions.answers import filtered
from ..sessions.spending import LACKS_INPUT, SUMS, USED

_FIGURES = (
    "usd input_tokens cached_input_tokens output_tokens missing_output_tokens missing_usd unpriced_responses"
)
_SUMMED = ", ".join(f"sum({name}) as {name}" for name in _FIGURES.split())
# The limit keeps SQLite from working out each day a second time.
_CELLS = f"""
    days as materialized (
        select day, runtime, project, model, branch, lacking, {_SUMMED} from (
            select
                local_day(used.ts) as day, runtime, project, used.model, used.git_branch as branch,
                {LACKS_INPUT} as lacking, {", ".join(f"used.{name}" for name in _FIGURES.split())}
            from {USED} limit -1
        )
        group by 1, 2, 3, 4, 5, 6
    ),
    cells as materialized (
        select runtime, project, model, branch, lacking, {_SUMMED} from days group by 1, 2, 3, 4, 5
    )
"""
_SUMS = f"{BILLED_RUNTIMES.format('used')}, {SUMS.format('lacking')}"
_KEYS = ("day", "runtime", "project", "model", "branch")
_SPLITS = {
    "whole": (),
    "by_day": ("day", "runtime"),
    "by_project": ("project",),
    "by_model": ("model",),
    "by_branch": ("project", "branch"),
}


def breakdowns(db: sqlite3.Connection, filters: Mapping[str, str]) -> dict[str, list[Record]]:
    """Days come in order, and in the other splits the dearest comes first."""
    splits = " union all ".join(_split(name, keys) for name, keys in _SPLITS.items())
    sql = f"with {_CELLS} select * from ({splits}) "
    sql += (
        "order by by_day, by_runtime, iif(split = 'by_day', null, usd) desc, by_project, by_model, by_branch"
    )
    found: dict[str, list[Record]] = {name: [] for name in _SPLITS}
    for row in filtered(db, sql, filters):
        split = row.pop("split")
        keys = {key: row.pop(f"by_{key}") for key in _KEYS}
        found[split].append({key: keys[key] for key in _SPLITS[split]} | with_uncounted(row))
    return found


def _split(name: str, keys: tuple[str, ...]) -> str:
    columns = ", ".join(f"{key if key in keys else 'null'} as by_{key}" for key in _KEYS)
    groups = f"group by {', '.join(keys)}" if keys else ""
    return f"select '{name}' as split, {columns}, {_SUMS} from {'days' if 'day' in keys else 'cells'} as used {groups}"
