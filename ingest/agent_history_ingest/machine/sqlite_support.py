"""Whether the SQLite that this Python was built with is good enough."""

import sqlite3
from contextlib import closing
from functools import cache

from ..model.errors import HistoryError

# Earlier ones refuse the use that search makes of `bm25` in a subquery.
LEAST = (3, 39)


def require_sqlite() -> None:
    if problem := sqlite_problem():
        raise HistoryError(problem)


def sqlite_problem() -> str | None:
    is_old = sqlite3.sqlite_version_info < LEAST
    if not is_old and not _lacking():
        return None
    has = f"SQLite {sqlite3.sqlite_version}{'' if is_old else f' without {_lacking()}'}"
    return (
        f"agent-history needs SQLite {LEAST[0]}.{LEAST[1]} or later with FTS5 and JSON, but this Python has {has}, "
        "so install it under another Python, as "
        "`uv tool install --force --managed-python . --with-executables-from datasette` does in the clone."
    )


@cache
def _lacking() -> str | None:
    """These are options of a build."""
    with closing(sqlite3.connect(":memory:")) as db:
        for name, sql in (("FTS5", "select fts5_source_id()"), ("JSON", "select json('1')")):
            try:
                db.execute(sql)
            except sqlite3.OperationalError:
                return name
        return None if hasattr(db, "serialize") else "serialize"
