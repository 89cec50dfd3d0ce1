"""A session as a result: the passage that answers, and how the query's words stand in it."""

import json
import sqlite3

from ..base.formatting import counted
from ..base.history import Clean
from ..base.query import LONGEST_QUERY, WORD, Query, Term
from ..base.records import Record, record, records
from ..notes.tags import annotate
from ..sessions.excerpts import excerpt
from .ordering import Finding
from .ranking import Ranking
from .words import as_written

_ITEM = ("item_id", "thread_id", "turn_id", "ts", "kind", "form", "tool")
SEARCHED_TEXTS = ("text", "command", "path", "output", "input", "diff", "tool")
_WITHOUT_WORDS = {
    "id": "has that id",
    "commit": "made that commit",
    "meaning": "near in meaning",
    "date": "worked in then",
}
_THREADS = "thread_id in (select value from json_each(:threads))"
_HAS = f"""
    select 1 from items_fts cross join items on id = items_fts.rowid
    where items_fts match :expression and items_fts.rowid between :first and :last and {_THREADS} limit 1
"""


def passage(
    db: sqlite3.Connection, finding: Finding, query: Query, clean: Clean, ranking: Ranking | None = None
) -> Record:
    """With the `ranking`, other forms of the query's words count too."""
    sql = "select * from items left join item_blobs using (item_id) where id = ?"
    item = record(db, sql, [finding.row_id])
    if finding.named:
        texts = [finding.named.text]
    elif item:
        texts = [item[name] for name in SEARCHED_TEXTS if item[name]]
    else:
        sql = "select thread_id, title from threads where thread_id = ?"
        annotate(db, threads := records(db, sql, [finding.titled_thread]), "thread", "thread_id")
        texts = [thread["title"] or "" for thread in threads]
    texts = list(map(clean, texts)) or [""]
    if ranking and not finding.named:
        query = as_written(" ".join(texts), query, ranking.words)
    shown = max((excerpt(text, query) for text in texts), key=lambda each: each.terms_found)
    return {
        "match_count": finding.count,
        "matched": finding.matched,
        "excerpt": shown.text,
        "highlights": shown.highlights,
        "item": item and {name: item[name] for name in _ITEM},
        "missing": [],
        "read_as": {},
    }


def doubts(ranking: Ranking, lineage_id: str) -> Record:
    """The words that the session lacks, and those that it has only in another spelling."""
    scope, evidence = ranking.scope, ranking.found.get(lineage_id)
    words = [word for word in ranking.words if not word.is_piece]
    had = [word for word in words if evidence and evidence.has(word)]
    missing = [word for word in words if word not in had]
    if missing:
        # The ranking does not read tool text for common words.
        values: Record = {"threads": json.dumps(scope.threads_of([lineage_id]))}
        sql = f"select min(id) as first, max(id) as last from items where {_THREADS}"
        values |= record(scope.db, sql, values) or {}
        typed = {word: Term(word.term.words, is_prefix=False).expression for word in missing}
        missing = [
            word
            for word in missing
            if not scope.db.execute(_HAS, values | {"expression": typed[word]}).fetchone()
        ]
    return {
        "missing": [word.typed for word in missing],
        "read_as": {word.typed: word.respelt for word in words if word.respelt and word not in missing},
    }


def how_found(result: Record) -> list[str]:
    """For a person."""
    if result["matched"] in _WITHOUT_WORDS:
        return [_WITHOUT_WORDS[result["matched"]]]
    facts = [counted(result["match_count"], "match", "matches")]
    facts += [f"“{typed}” read as “{read}”" for typed, read in result["read_as"].items()]
    missing = ", ".join(f"“{word}”" for word in result["missing"])
    return facts + [f"without {missing}"] * bool(missing)


def marked_words(result: Record) -> str:
    """A query that finds the excerpt again within its message."""
    marked = (result["excerpt"][start:end] for start, end in result["highlights"])
    return " ".join(dict.fromkeys(f'"{" ".join(WORD.findall(each.lower()))}"' for each in marked))[
        :LONGEST_QUERY
    ]
