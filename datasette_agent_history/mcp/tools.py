"""Each tool: its name, what it takes, and the function that the command of the same name calls."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agent_history_ingest.machine.config import Config

from ..base.parameters import Parameter
from ..base.records import Record
from ..lessons.recurring import errors
from ..lessons.rules import recall
from ..questions.answers import Answer, ask, run_sql
from ..questions.checks import check
from ..questions.macros import expand, parameter_names
from ..questions.question import Question
from ..questions.registry import Registry, look_up, questions_in
from ..questions.summaries import ignored_filters
from ..redaction.teaching import NAMES, redactor_for
from ..search.searching import search
from ..sessions.excerpts import Clean
from ..sessions.glimpse import show
from ..sessions.lineage import lineage
from ..sessions.listing import recent
from ..sessions.selection import PARAMETERS

MOST_SESSIONS, MOST_ROWS = 50, 100
_ID = Parameter("id", "A thread's or session's id, or a unique prefix.", "required")
_OFFSET = Parameter("offset", "How many rows to skip.", "integer")
_LISTING = [
    Parameter("limit", f"How many sessions, at most {MOST_SESSIONS}. Default: 10.", "integer"),
    *(PARAMETERS[name] for name in ("since", "until", "tz", "source", "project", "tool", "file", "tag")),
    Parameter("include_current", "Include the session that is asking.", "flag"),
    Parameter("include_duplicates", "List parallel sessions with one prompt separately.", "flag"),
]


@dataclass(frozen=True)
class Asker:
    """What is known of whoever calls a tool."""

    current_threads: Sequence[str] = ()
    clean: Clean = str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Sequence[Parameter]
    """Beyond a question's kinds, `required` is text that must be given and `flag` is true or false."""
    answer: Callable[[sqlite3.Connection, Record, Asker], Record]
    more: str
    """How to get what a bounded answer left out."""
    action: str = "view-database"


def cleaner(db: sqlite3.Connection, config: Config) -> Clean:
    """Answers go to a model's provider, so the history's secrets are taken out of them."""
    return redactor_for(db, config.redact, NAMES).clean if config.mcp.redact else str


def offered_tools(registry: Registry, config: Config) -> Iterator[Tool]:
    return (tool for tool in _all_tools(registry) if config.mcp.sql or tool.action != "execute-sql")


def _all_tools(registry: Registry) -> Iterator[Tool]:
    query = Parameter("query", "Words that must all be there. Double quotes make a phrase.", "required")
    where = Parameter("search_in", "Search only this.", "dialogue|tools")
    yield Tool(
        "search",
        "Find past coding-agent sessions by what was said, run or printed. Start here, then call show.",
        [query, where, *_LISTING],
        _search,
        "Call show with a result's id and the same query. Add filters, or raise limit, for other sessions.",
    )
    yield Tool(
        "recent",
        "The sessions last worked in, with tokens and cost.",
        _LISTING,
        lambda db, given, asker: recent(db, *_listing(given, asker)),
        "Call show with an id. Set until for older sessions.",
    )
    yield Tool(
        "show",
        "A session's opening request and latest dialogue, or the messages around a query's best match.",
        [
            _ID,
            Parameter("query", "Centre on the best match."),
            Parameter("include_tools", "Include nearby tool calls.", "flag"),
        ],
        lambda db, given, asker: show(
            db, given["id"], given.get("query", ""), given.get("include_tools", False), asker.clean
        ),
        "Call again with another query to see a different part, or with include_tools.",
    )
    yield Tool(
        "lineage",
        "A session's sub-agents, forks and continuations, with the cost of each.",
        [_ID, _OFFSET],
        _lineage,
        "Call again with next_offset as offset for further threads, or show with a thread's id.",
    )
    yield Tool(
        "errors",
        "Past cases of a pasted error, with the calls that got past it. With no error, the most frequent ones.",
        [
            Parameter("error", "The error's text, whole or in part."),
            *(PARAMETERS[name] for name in ("since", "project", "tool")),
        ],
        lambda db, given, asker: errors(
            db, {k: v for k, v in given.items() if k != "error"}, 5, given.get("error", ""), clean=asker.clean
        ),
        "Call show with an example's thread_id, its line as the query, and include_tools.",
    )
    yield Tool(
        "recall",
        "The person's own playbook rules that bear on a task.",
        [Parameter("query", "The task, in a few words.", "required")],
        lambda db, given, _: recall(db, given["query"]),
        "Call again with other words.",
    )
    yield Tool(
        "check",
        "Data health: each invariant's count, or with a name its rows.",
        [Parameter("name", "One invariant."), _OFFSET],
        lambda db, given, _: _check(db, given, registry),
        "Call again with a name for that invariant's rows, and offset for further ones.",
    )
    yield Tool(
        "sql",
        "Read-only SQLite over the history: sessions, threads, turns, items, item_blobs, usage_events (sum tokens "
        "only here), file_touches, git_refs, tags. sqlite_master has the columns.",
        [Parameter("sql", "One SELECT.", "required"), _OFFSET],
        _sql,
        "Call again with next_offset as offset for further rows. Use substr() to read more of a long value.",
        "execute-sql",
    )
    yield from (_question_tool(question) for question in questions_in(registry))


def _listing(given: Record, asker: Asker) -> tuple[Record, int, Sequence[str], bool]:
    filters = {name: value for name, value in given.items() if name in PARAMETERS}
    hidden = () if given.get("include_current") else asker.current_threads
    return (
        filters,
        min(given.get("limit") or 10, MOST_SESSIONS),
        hidden,
        given.get("include_duplicates", False),
    )


def _search(db: sqlite3.Connection, given: Record, asker: Asker) -> Record:
    filters, limit, hidden, include_duplicates = _listing(given, asker)
    filters["in"] = given.get("search_in")
    return search(db, given["query"], filters, limit, hidden, include_duplicates, asker.clean)


def _lineage(db: sqlite3.Connection, given: Record, asker: Asker) -> Record:
    tree = lineage(db, given["id"])
    offset = given.get("offset", 0)
    return tree | {"threads": tree["threads"][offset:], "offset": offset}


def _page(run: Callable[[int], Answer], given: Record) -> Record:
    offset = given.get("offset", 0)
    answer = run(offset + MOST_ROWS)
    return {
        "columns": answer.columns,
        "results": answer.records[offset:],
        "offset": offset,
        "truncated": answer.truncated,
    }


def _check(db: sqlite3.Connection, given: Record, registry: Registry) -> Record:
    if name := given.get("name"):
        return _page(
            lambda limit: ask(db, look_up(registry, f"check_{name.removeprefix('check_')}"), {}, limit), given
        )
    results = check(db, registry)
    return {"ok": all(result["ok"] for result in results), "results": results}


def _sql(db: sqlite3.Connection, given: Record, asker: Asker) -> Record:
    sql = expand(given["sql"])
    return _page(lambda limit: run_sql(db, sql, dict.fromkeys(parameter_names(sql), ""), limit), given)


def _question_tool(question: Question) -> Tool:
    def answer(db: sqlite3.Connection, given: Record, asker: Asker) -> Record:
        values = {name: value for name, value in given.items() if name in question.parameters}
        return _page(lambda limit: ask(db, question, values, limit), given) | {
            "warnings": ignored_filters(question, values)
        }

    parameters = [*question.parameters.values(), *[_OFFSET] * ("offset" not in question.parameters)]
    more = "Call again with next_offset as offset for further rows, or with filters for fewer."
    return Tool(question.name, f"{question.title}. {question.about}", parameters, answer, more, "view-query")
