"""Counting what each invariant finds."""

import json
import sqlite3
from collections.abc import Collection
from pathlib import Path

from agent_history_ingest.model.errors import BadInputError, CannotRunError

from ..base.capabilities import capability
from ..base.history import History, reading
from ..base.parameters import On, Parameter
from ..base.records import Record
from .answers import ask
from .macros import SCOPED, dialect_of
from .question import Question
from .registry import CHECK_PREFIX, Registry, invariants_in, look_up, registry_for


@capability(
    "check",
    Parameter("name", "One check, whose rows are then listed.", cli=On("name")),
    example="agent-history check unknown_lines",
    more="Call again with a name for that check's rows, and offset for further ones.",
    is_paged=True,
    on_targets=True,
)
def check_history(history: History, name: str) -> Record:
    """Count what each check of the data finds, or list the rows of one.

    The command exits 1 if a check that must find nothing finds something.
    """
    if not name:
        results = check(history.db, registry_for(history))
        return {"ok": all(result["ok"] for result in results), "results": results}
    if (invariant := look_up(registry_for(history), name)).kind == "question":
        raise BadInputError(f"{name} is a question. Run `agent-history ask {name}`.")
    answer = ask(history.db, invariant, {}, history.most_rows)
    count = _count(history.db, invariant, None) if answer.truncated else len(answer.rows)
    return result_of(invariant, count) | answer.document | {"_question": invariant}


def check(db: sqlite3.Connection, registry: Registry, threads: Collection[str] | None = None) -> list[Record]:
    """One result for each invariant. Given `threads`, those that concern threads look at no others."""
    scope = None if threads is None else json.dumps(list(threads))
    results = []
    for invariant in invariants_in(registry):
        try:
            results.append(result_of(invariant, _count(db, invariant, scope)))
        except CannotRunError as error:
            results.append(result_of(invariant, 0) | {"count": None, "fix": str(error)})
    return results


def check_in_parallel(
    history: Path, registry: Registry, threads: Collection[str] | None = None
) -> list[Record]:
    """`check`, on two cores."""
    from concurrent.futures import ThreadPoolExecutor

    invariants = invariants_in(registry)
    waiting, results = iter(invariants), {}

    def work(_: int) -> None:
        with reading(history) as db:
            for each in waiting:
                (results[each.name],) = check(db, {each.name: each}, threads)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    return [results[each.name] for each in invariants]


def _count(db: sqlite3.Connection, invariant: Question, scope: str | None) -> int:
    sql = invariant.sql(dialect_of(db) if scope is None else SCOPED)
    values = dict.fromkeys(invariant.parameters, "") | {"scope": scope}
    return int(db.execute(f"select count(*) from ({sql}\n)", values).fetchone()[0])


def result_of(invariant: Question, count: int) -> Record:
    failed = invariant.kind == "zero" and count > 0
    return {
        "name": invariant.name.removeprefix(CHECK_PREFIX),
        "kind": invariant.kind,
        "count": count,
        "ok": not failed,
        "title": invariant.title,
        "fix": invariant.fix if count else None,
    }
