"""The health of the data: sources, coverage and invariants."""

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import On, Parameter
from ..base.records import Record
from ..questions.answers import ask
from ..questions.checks import check, result_of
from ..questions.registry import built_in, invariants_in, registry_for
from . import holdings
from .troubles import troubles

_MOST_ITEMS_CHECKED_UNASKED = 20_000


@capability(
    "health", Parameter("extent", "`all` runs every check, even in a large history.", web=On("checks"))
)
def health(history: History, extent: str) -> Record:
    """Show what is missing from the history and what to do about it, the sources, and the checks.

    In a large history, the checks that read every thread have no `count` unless they are asked for.
    """
    db = history.db
    (items,) = db.execute("select coalesce(max(id), 0) from items").fetchone()
    complete = extent == "all" or items <= _MOST_ITEMS_CHECKED_UNASKED
    checks = [
        check(db, {each.name: each})[0]
        if complete or "in_scope" not in each.body
        else result_of(each, 0) | {"count": None, "ok": None}
        for each in invariants_in(registry_for(history))
    ]
    coverage = ask(db, built_in()["coverage_report"], limit=200).records
    state = holdings.status(db)
    # The report knows only of problems with a whole source. The status also names a file that failed.
    problems = {_place_of(source): source["problem"] for source in state["sources"]}
    coverage = [row | {"problem": row["problem"] or problems.get(_place_of(row))} for row in coverage]
    return state | {"coverage": coverage, "checks": checks, "complete": complete, "troubles": troubles(db)}


def _place_of(source: Record) -> tuple[object, ...]:
    return source["runtime"], source["hostname"], source["root"]
