"""The health of the data: sources, coverage and invariants."""

import sqlite3

from ..base.records import Record
from ..questions.answers import ask
from ..questions.checks import check, result_of
from ..questions.registry import Registry, built_in, invariants_in
from . import holdings

_MOST_ITEMS_CHECKED_UNASKED = 20_000


def health(db: sqlite3.Connection, registry: Registry, all_checks: bool = False) -> Record:
    """In a large history, the checks that read every thread have no `count` unless `all_checks` asks for it."""
    (items,) = db.execute("select coalesce(max(id), 0) from items").fetchone()
    complete = all_checks or items <= _MOST_ITEMS_CHECKED_UNASKED
    checks = [
        check(db, {each.name: each})[0]
        if complete or "in_scope" not in each.body
        else result_of(each, 0) | {"count": None, "ok": None}
        for each in invariants_in(registry)
    ]
    coverage = ask(db, built_in()["coverage_report"], limit=200).records
    state = holdings.status(db)
    # The report knows only of problems with a whole source. The status also names a file that failed.
    problems = {_place_of(source): source["problem"] for source in state["sources"]}
    coverage = [row | {"problem": row["problem"] or problems.get(_place_of(row))} for row in coverage]
    return state | {"coverage": coverage, "checks": checks, "complete": complete}


def _place_of(source: Record) -> tuple[object, ...]:
    return source["runtime"], source["hostname"], source["root"]
