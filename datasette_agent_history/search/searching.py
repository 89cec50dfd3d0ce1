"""A search: one result for each session, best first."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..base.capabilities import capability
from ..base.history import Clean, History
from ..base.parameters import On, Parameter
from ..base.query import Query, parse
from ..base.records import Record, record, records
from ..notes.tags import annotate
from ..sessions.excerpts import excerpt
from ..sessions.listing import described
from ..sessions.selection import (
    HOW_MANY,
    INCLUDE_CURRENT,
    INCLUDE_DUPLICATES,
    PARAMETERS,
    current_threads,
    values_of,
    warnings_about,
    without_duplicates,
)
from .ranking import Candidate, Retrieval
from .related import related

_WITH_RELATED = 3
_KEPT = ("id", "title", "project", "runtime", "git_branch", "started_at", "updated_at", "usd", "tags")
_ITEM = ("item_id", "thread_id", "turn_id", "ts", "kind", "form", "tool")
SEARCHED_TEXTS = ("text", "command", "path", "output", "input", "diff", "tool")


@capability(
    "search",
    Parameter(
        "text",
        "Words that must all be there. Double quotes make a phrase.",
        required=True,
        cli=On("words..."),
        web=On("q"),
        mcp=On("query"),
    ),
    Parameter(
        "only", "Search only this.", "dialogue|tools", cli=On("--in"), web=On("in"), mcp=On("search_in")
    ),
    HOW_MANY,
    INCLUDE_CURRENT,
    INCLUDE_DUPLICATES,
    filters=PARAMETERS,
    example="agent-history search 'migration \"lock timeout\"' --since 90d",
    for_agents="They are the person's past work with coding agents. Start here, then call show.",
    more="Call show with a result's id and the same query. Add filters, or raise limit, for other sessions.",
)
def search(
    history: History,
    text: str,
    filters: Mapping[str, object] | None = None,
    only: str = "",
    limit: int = 10,
    include_current: bool = False,
    include_duplicates: bool = False,
) -> Record:
    """Find the sessions in which something was said, run or printed.

    Every word must be there, whole or as the start of a word. Double quotes make a phrase; nothing else is syntax.
    """
    db, clean, hidden = history.db, history.clean, [] if include_current else current_threads(history)
    query, values = parse(text), values_of(db, filters or {}, "search", hidden)
    warnings = list(warnings_about(db, values))
    if not query.terms:
        return {"query": text, "results": [], "warnings": warnings}
    retrieval = Retrieval(db, query, values, only)

    def page() -> list[Record]:
        ranked = _in_order(db, retrieval)
        return ranked[:limit] if include_duplicates else without_duplicates(ranked, limit)

    with _or_warn(warnings, "the index of messages and tool text"):
        retrieval.from_items(fills_page=lambda: len(page()) >= limit)
    with _or_warn(warnings, "the index of titles"):
        retrieval.from_titles()
    if len(retrieval.found) < limit and not any("messages" in warning for warning in warnings):
        with _or_warn(warnings, "terms in separate messages"):
            retrieval.from_spread_terms()
    if retrieval.is_narrowed:
        warnings.append(
            "That is in so much of the history that only recent sessions were ranked. Add a term or a filter."
        )
    kept = page()
    with _or_warn(warnings, "the index of messages and tool text"):
        retrieval.recount({each["id"] for each in kept})
    results: list[Record] = []
    for session, place in zip(described(db, (each["id"] for each in kept)), kept, strict=False):
        result = {name: session[name] for name in _KEPT} | _match(
            db, retrieval.found[session["id"]], query, clean
        )
        result |= {"duplicates": place.get("duplicates", []), "related": None}
        if len(results) < _WITH_RELATED:
            with _or_warn(warnings, "related files and sessions"):
                result["related"] = related(db, session["id"], values["hidden"])
        results.append(result)
    return {"query": text, "results": results, "warnings": list(dict.fromkeys(warnings))}


@contextmanager
def _or_warn(warnings: list[str], way: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        warnings.append(
            f"Could not search {way} ({error}), so results may be missing. Run `agent-history check`."
        )


def _in_order(db: sqlite3.Connection, retrieval: Retrieval) -> list[Record]:
    standings = retrieval.standings()
    sessions = records(
        db,
        "select thread_id as id, sessions.started_at, opening_hash from sessions "
        "join threads on thread_id = sessions.lineage_id "
        "where sessions.lineage_id in (select value from json_each(?)) order by sessions.updated_at desc, 1",
        [json.dumps(list(standings))],
    )
    return sorted(sessions, key=lambda session: standings[session["id"]], reverse=True)


def _match(db: sqlite3.Connection, candidate: Candidate, query: Query, clean: Clean) -> Record:
    hit, item = candidate.best, None
    if hit:
        item = record(
            db, "select * from items left join item_blobs using (item_id) where id = ?", [hit.row_id]
        )
    if item:
        texts = [item[name] for name in SEARCHED_TEXTS if item[name]]
    else:
        threads = records(
            db, "select thread_id, title from threads where thread_id = ?", [candidate.titled_thread]
        )
        annotate(db, threads, "thread", "thread_id")
        texts = [thread["title"] or "" for thread in threads]
    shown = max((excerpt(clean(text), query) for text in texts or [""]), key=lambda each: each.terms_found)
    return {
        "match_count": candidate.count or 1,
        "matched": "session" if candidate.is_spread else "item" if item else "title",
        "excerpt": shown.text,
        "highlights": shown.highlights,
        "item": item and {name: item[name] for name in _ITEM},
    }
