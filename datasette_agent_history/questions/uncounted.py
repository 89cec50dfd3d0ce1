"""Which agents in a question's answer leave something out of their counts."""

import sqlite3
from collections.abc import Mapping

from ..base.parameters import FILTERS
from ..base.uncounted import uncounted_by
from .answers import Answer, run_sql, values_for
from .macros import dialect_of, expand
from .question import Question

_HAS_SPENT = """
    select 1 from chosen join usage_totals as used on used.thread_id = chosen.thread_id
    where in_period(used.ts) and is_chosen(used) and used.output_tokens > 0 limit 1
"""


def uncounted_in(
    db: sqlite3.Connection, question: Question, given: Mapping[str, object], answer: Answer
) -> list[str]:
    """Usage is looked at only if the history has such an agent, and the answer does not name its agents."""
    if not answer.rows or not any({"usd", "tokens"} & set(name.split("_")) for name in answer.columns):
        return []
    if "runtime" in answer.columns:
        place = answer.columns.index("runtime")
        return uncounted_by({row[place] for row in answer.rows if isinstance(row[place], str)})
    held = [row[0] for row in db.execute("select distinct runtime from provenance")]
    if not (suspects := [runtime for runtime in held if uncounted_by([runtime])]):
        return []
    values = values_for(db, question, given)
    filters = {
        name: values[name] if question.parameters.get(name) is each else "" for name, each in FILTERS.items()
    }
    sql = expand(_HAS_SPENT, dialect_of(db))
    chosen = (each for each in suspects if filters["runtime"] in ("", each))
    return uncounted_by(each for each in chosen if run_sql(db, sql, filters | {"runtime": each}).rows)
