"""Lists of sessions, and the values that they can be filtered by."""

import json
import sqlite3
from collections.abc import Iterable, Mapping

from ..base.capabilities import capability
from ..base.history import History
from ..base.parameters import Parameter
from ..base.records import Record, records
from ..base.uncounted import uncounted_by
from ..notes.tags import TITLE, annotate_sessions
from ..questions.answers import filtered
from ..questions.macros import expand
from . import selection
from .selection import PARAMETERS, SELECTED, current_threads, values_of, warnings_about, without_duplicates
from .spending import COST_FIGURES, SPENT, WORKED, cost_of_all, known_sum

SORTS = {
    "recent": "updated_at desc",
    "oldest": "started_at nulls last",
    "cost": "spent.usd desc nulls last",
    "prompts": "prompts desc",
    "failures": "tool_errors desc",
    "active": "active_ms desc",
    "title": f"""coalesce((
        select nullif(value, '') from tags
        where subject_kind = 'thread' and subject_id = sessions.lineage_id and key = '{TITLE}'
    ), title) collate nocase nulls last""",
    "project": "project collate nocase nulls last, updated_at desc",
}
_PERIODS = [
    "today",
    "yesterday",
    "this-week",
    "last-week",
    "this-month",
    "last-month",
    "7d",
    "30d",
    "90d",
    "1y",
]
_OF_THREADS = "select runtime, role, project from threads group by 3, 1, 2 order by max(updated_at) desc"
_OF_USAGE = "select model, git_branch from usage_totals group by 1, 2 order by max(ts) desc"
_SUGGESTED = {
    "host": "select distinct hostname from provenance where hostname <> '' order by 1 limit 50",
    "tag": "select distinct key from tags order by 1 limit 100",
}
_MATCHING = f"""
    with spent as materialized (select chosen.lineage_id, {SPENT} group by 1)
    select
        lineage_id as id, started_at, {", ".join(f"spent.{name}" for name in COST_FIGURES)}, project, runtime,
        (select opening_hash from threads where thread_id = sessions.lineage_id) as opening_hash
    from sessions left join spent using (lineage_id)
    where lineage_id in (
        select lineage_id from chosen
        where {SELECTED} and {WORKED}
            and (:tool = '' or exists (
                select 1 from items where items.thread_id = chosen.thread_id and tool = :tool collate nocase
            ))
    )
    order by {{}}, lineage_id
"""
_NEWEST = f"""
    select lineage_id from sessions
    where exists (select 1 from chosen where chosen.lineage_id = sessions.lineage_id and {WORKED})
    order by {SORTS["recent"]}, lineage_id limit :limit
"""
_SPENT_BY_SOME = f"""
    select chosen.lineage_id as id, {SPENT} and chosen.lineage_id in (select value from json_each(:ids)) group by 1
"""


def suggestions(db: sqlite3.Connection) -> dict[str, list[str]]:
    threads, used = (db.execute(sql).fetchall() for sql in (_OF_THREADS, _OF_USAGE))
    found = {
        "runtime": sorted(_distinct(threads, 0)),
        "project": _distinct(threads, 2),
        "model": _distinct(used, 0),
        "branch": _distinct(used, 1)[:200],
        "role": sorted(_distinct(threads, 1))[:50],
    } | {name: [value for (value,) in db.execute(sql)] for name, sql in _SUGGESTED.items()}
    return {"since": _PERIODS, "until": [each for each in _PERIODS if not each[0].isdigit()]} | found


def _distinct(rows: list[sqlite3.Row], column: int) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows if row[column]))


def described(db: sqlite3.Connection, lineage_ids: Iterable[str]) -> list[Record]:
    """These sessions, in this order, with their tags."""
    sql = "select lineage_id as id, sessions.* from json_each(?) as wanted "
    sql += "cross join sessions on lineage_id = wanted.value order by wanted.key"
    found = records(db, sql, [json.dumps(list(lineage_ids))])
    annotate_sessions(db, found)
    return found


def _with_period_cost(db: sqlite3.Connection, sessions: list[Record]) -> list[Record]:
    costs = {session["id"]: known_sum([session["usd"]]) for session in sessions}
    return [session | {"period_usd": costs[session["id"]]} for session in described(db, costs)]


def newest(db: sqlite3.Connection, filters: Mapping[str, str], limit: int) -> tuple[list[Record], Record]:
    """The first few of the list, and what each spent, without working that out for the others."""
    ids = [row["lineage_id"] for row in filtered(db, _NEWEST, {**filters, "limit": limit})]
    spent = {lineage_id: {"id": lineage_id} | dict.fromkeys(COST_FIGURES) for lineage_id in ids}
    for row in filtered(db, _SPENT_BY_SOME, {**filters, "ids": json.dumps(ids)}):
        spent[row["id"]] = row
    return _with_period_cost(db, list(spent.values())), spent


@capability(
    "sessions",
    Parameter("sort", "What comes first.", "|".join(SORTS), "recent"),
    Parameter("limit", "How many sessions on a page.", "integer", "50", most=1000),
    Parameter("page", "Which page.", "integer", "1"),
    filters=PARAMETERS,
)
def list_sessions(history: History, filters: Record, sort: str, limit: int, page: int) -> Record:
    """List all sessions, a page at a time.

    `period_usd` is the cost within the period and the other filters, of each session and of all pages together.
    """
    values = values_of(db := history.db, filters, "sessions")
    found = records(db, expand(_MATCHING.format(SORTS[sort])), values)
    shown = found[(page - 1) * limit : page * limit]
    spent = cost_of_all(found)
    spent["uncounted"] = uncounted_by({each["runtime"] for each in found if each["output_tokens"]})
    return {
        "results": _with_period_cost(db, shown),
        "total": len(found),
        "period_usd": spent["usd"],
        "_spent": spent,
        "_spent_by_id": {session["id"]: session for session in shown},
        "warnings": list(warnings_about(db, values)),
        "page": page,
        "pages": max(-(-len(found) // limit), 1),
    }


@capability(
    "recent",
    selection.HOW_MANY,
    selection.INCLUDE_CURRENT,
    selection.INCLUDE_DUPLICATES,
    filters=PARAMETERS,
    example="agent-history recent --project shop --since 7d",
    for_agents="Each comes with its tokens and cost.",
    more="Call show with an id. Set until for older sessions.",
    on_targets=True,
)
def recent(
    history: History, filters: Record, limit: int, include_current: bool, include_duplicates: bool
) -> Record:
    """List the sessions that were last worked in.

    A session's totals are whole. `period_usd` is its cost within the period and the other filters.
    """
    db = history.db
    values = values_of(db, filters, "recent", [] if include_current else current_threads(history))
    found = records(db, expand(_MATCHING.format(SORTS["recent"])), values)
    kept = found[:limit] if include_duplicates else without_duplicates(found, limit)
    results = _with_period_cost(db, kept)
    for result, session in zip(results, kept, strict=False):
        result["duplicates"] = session.get("duplicates", [])
    uncounted = uncounted_by({each["runtime"] for each in results if each["output_tokens"]})
    return {"results": results, "uncounted": uncounted, "warnings": list(warnings_about(db, values))}
