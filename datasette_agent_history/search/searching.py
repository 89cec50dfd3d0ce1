"""A search: one result for each session, best first."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from agent_history_ingest.model.errors import HistoryError

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import On, Parameter
from ..base.query import parse
from ..base.records import Record, records
from ..questions.unsearched import unsearched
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
from .exact import Retrieval
from .ordering import Finding, Nearest, Order, exact_findings
from .related import related
from .results import doubts, passage
from .scope import Scope
from .similar import space_of

_WITH_RELATED = 3
_KEPT = ("id", "title", "project", "runtime", "git_branch", "started_at", "updated_at", "usd", "tags")
_INDEX = "the index of messages and tool text"


class _Warnings(list[str]):
    failed: tuple[str, ...] = ()
    """The ways of searching that broke off."""

    @contextmanager
    def on_failure(self, way: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self.failed += (way,)
            self.append(
                f"Could not search {way} ({error}), so results may be missing. Run `agent-history check`."
            )


@capability(
    "search",
    Parameter(
        "text",
        "Words or a question, as remembered. Double quotes mean exactly that.",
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
    Parameter("exact", "Only sessions that have every word as typed.", "flag"),
    Parameter("page", "Which page.", "integer", "1", mcp=None),
    Parameter("offset", "How many sessions to skip.", "integer", cli=None, web=None),
    filters=PARAMETERS,
    example="agent-history search how did we fix the lock timeout in March",
    for_agents="They are the person's past work with coding agents. Start here, then call show.",
    more="Call show with a result's id and the same query. For other sessions, give next_offset as offset.",
)
def search(
    history: History,
    text: str,
    filters: Mapping[str, object] | None = None,
    only: str = "",
    limit: int = 10,
    include_current: bool = False,
    include_duplicates: bool = False,
    exact: bool = False,
    page: int = 1,
    offset: int = 0,
) -> Record:
    """Find the sessions in which something was said, run or printed.

    Words may be missing, misspelt or in another form, and a date is a hint. Double quotes mean exactly that; nothing
    else is syntax. In JSON, `ranked` has this order, and `results` only the sessions that have every word.
    """
    db, hidden = history.db, [] if include_current else current_threads(history)
    query, values = parse(text), values_of(db, filters or {}, "search", hidden)
    warnings, wanted = _Warnings(warnings_about(db, values)), offset + page * limit
    found: Record = {"query": text, "ranked": [], "results": [], "total": 0, "page": page, "pages": 1}
    found |= {"offset": wanted - limit, "date_hint": None, "warnings": list(warnings)}
    if not query.terms:
        return found
    retrieval, neighbours = Retrieval(Scope(db, values, only), query), dict[str, Record]()
    warnings += unsearched(db, values, retrieval.scope.lineages) if only != "dialogue" else []

    def listed(findings: Mapping[str, Finding]) -> list[Record]:
        sessions = _in_order(db, findings)
        return sessions if include_duplicates else without_duplicates(sessions, len(sessions))

    def shown(sessions: list[Record], match: Callable[[str], Record]) -> Iterator[Record]:
        rows = described(db, (each["id"] for each in sessions))
        for number, (row, place) in enumerate(zip(rows, sessions, strict=False)):
            is_top = number < _WITH_RELATED and wanted == limit
            if is_top and row["id"] not in neighbours:
                with warnings.on_failure("related files and sessions"):
                    neighbours[row["id"]] = related(db, row["id"], values["hidden"])
            others = {"duplicates": place.get("duplicates", []), "related": None}
            others |= {"related": neighbours.get(row["id"])} if is_top else {}
            yield {name: row[name] for name in _KEPT} | match(row["id"]) | others

    # Where they are only given beside the ranking, they need not be counted to the last.
    enough = math.inf if exact else wanted
    _retrieve(retrieval, lambda: len(listed(exact_findings(retrieval))) >= enough, enough, warnings)
    strict, ranked = exact_findings(retrieval), None
    if not exact and not warnings.failed:
        with warnings.on_failure("other forms of the words"):
            order = Order(retrieval, strict, query)
            findings = order.findings(_nearest(history, order, warnings))

            def match(lineage_id: str) -> Record:
                finding = findings[lineage_id]
                is_whole = lineage_id in strict or finding.named
                said = {} if is_whole else doubts(order.ranking, lineage_id)
                return passage(db, finding, query, history.clean, order.ranking) | said

            sessions = listed(findings)
            ranked = list(shown(sessions[wanted - limit : wanted], match))
            found["date_hint"] = order.hint and {
                name: str(each) for name, each in order.hint._asdict().items()
            }
    if ranked is None or not history.is_for_reading:
        on_page = (whole := listed(strict))[wanted - limit : wanted]
        with warnings.on_failure(_INDEX):
            counts = retrieval.whole_counts({each["id"] for each in on_page})
            strict |= {each: replace(strict[each], count=count) for each, count in counts.items()}
        found["results"] = list(shown(on_page, lambda each: passage(db, strict[each], query, history.clean)))
    if ranked is None:
        sessions, ranked = whole, found["results"]
    found["ranked"] = ranked
    pages = max(-(-len(sessions) // limit), 1)
    return found | {"total": len(sessions), "pages": pages, "warnings": list(dict.fromkeys(warnings))}


def _nearest(history: History, order: Order, warnings: list[str]) -> Nearest:
    if not (order.ranking.words and order.scope.has_prose):
        return {}
    try:
        space = space_of(history)
        return space.nearest(order.scope, order.subject.text) if space else {}
    except HistoryError as error:
        warnings.append(f"Only words were matched, and not meaning. {error}")
        return {}


def _retrieve(
    retrieval: Retrieval, is_enough: Callable[[], bool], wanted: float, warnings: _Warnings
) -> None:
    with warnings.on_failure(_INDEX):
        retrieval.from_items(is_enough)
    with warnings.on_failure("the index of titles"):
        retrieval.from_titles()
    if len(retrieval.found) < wanted and _INDEX not in warnings.failed:
        with warnings.on_failure("terms in separate messages"):
            retrieval.from_spread_terms()
    if retrieval.is_narrowed:
        warnings.append(
            "That is in so much of the history that only recent sessions were ranked. Add a term or a filter."
        )


def _in_order(db: sqlite3.Connection, findings: Mapping[str, Finding]) -> list[Record]:
    sessions = records(
        db,
        "select thread_id as id, sessions.started_at, sessions.project, opening_hash from sessions "
        "join threads on thread_id = sessions.lineage_id "
        "where sessions.lineage_id in (select value from json_each(?)) order by sessions.updated_at desc, 1",
        [json.dumps(list(findings))],
    )
    return sorted(sessions, key=lambda session: findings[session["id"]].standing, reverse=True)
