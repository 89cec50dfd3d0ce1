"""A thread's lineage, as a tree in reading order."""

import sqlite3
from collections import defaultdict

from ..base.capabilities import capability
from ..base.history import History
from ..base.identifiers import resolve
from ..base.parameters import ID, On, Parameter
from ..base.records import Record, records
from ..notes.tags import annotate
from .activity import add_spans
from .thread import TITLE

_MEMBERS = f"""
    select
        thread_id, {TITLE} as title, runtime, role, model, started_at, updated_at,
        threads.parent_thread_id, relation, evidence,
        coalesce(ambiguous, 0) as ambiguous, shared_rows, prompts, tool_calls, tool_errors, response_count,
        unpriced_responses, input_tokens, output_tokens, usd, missing_output_tokens, missing_usd, source_gone,
        (select min(item_id) from items where spawned_thread_id = threads.thread_id and origin <> 'copied-context')
            as spawned_by_item_id
    from threads left join fork_edges on child_thread_id = thread_id
    where lineage_id = ? order by started_at, thread_id
"""


@capability(
    "lineage",
    ID,
    Parameter(
        "spans", "Say when each thread was at work.", "flag", cli=None, web=On(default="true"), mcp=None
    ),
    example="agent-history lineage 9f53",
    more="Call again with next_offset as offset for further threads, or show with a thread's id.",
    is_paged=True,
)
def lineage(history: History, id: str, spans: bool) -> Record:
    """Show a session's tree of sub-agents, forks and continuations, with each thread's own cost."""
    tree = tree_of(history.db, id)
    if spans:
        add_spans(history.db, tree)
    return tree


def tree_of(db: sqlite3.Connection, prefix: str) -> Record:
    """Each thread follows its parent. `usd` is its own, and `total_usd` includes its descendants'."""
    thread_id = resolve(db, prefix)
    (root_id,) = db.execute("select lineage_id from threads where thread_id = ?", [thread_id]).fetchone()
    members = {member["thread_id"]: member for member in records(db, _MEMBERS, [root_id])}
    annotate(db, members.values(), "thread", "thread_id")
    children = defaultdict(list)
    for member in members.values():
        parent = member["parent_thread_id"]
        member["parent_missing"] = parent is not None and parent not in members
        member["under"] = None if member["thread_id"] == root_id else parent if parent in members else root_id
        member["total_usd"] = member["usd"]
        children[member["under"]].append(member)
    ordered, pending = [], [(member, 0) for member in children[None]]
    while pending:
        member, depth = pending.pop()
        ordered.append(member)
        member["depth"] = depth
        pending += [(child, depth + 1) for child in reversed(children[member["thread_id"]])]
    for member in reversed(ordered):
        if member["under"] and member["total_usd"] is not None:
            above = members[member["under"]]
            above["total_usd"] = round((above["total_usd"] or 0) + member["total_usd"], 10)
    return {"thread_id": thread_id, "lineage_id": root_id, "threads": ordered}
