"""`commit`: the sessions, the prompts and the cost behind a commit or a range of them."""

import json
import re
from pathlib import Path
from typing import get_args

from agent_history_ingest.machine.git import GitError
from agent_history_ingest.model.commits import Evidence
from agent_history_ingest.model.errors import BadInputError, NotFoundError

from ..base.capabilities import capability
from ..base.formatting import counted
from ..base.history import History
from ..base.parameters import On, Parameter
from ..base.records import Record, records
from .conversation import said_at
from .repository import Repository

_ASKED = "(select value from json_each(:hashes))"
_COMMITS = f"""
    select sha, subject, project, authored_at, state, pull_request, files_changed, lines_added, lines_deleted,
        (select coalesce(sum(lines_added), 0) from commit_links where sha = commits.sha) as agent_lines,
        (select count(*) from commit_links where sha = commits.sha) as turns
    from commits where sha in {_ASKED} order by authored_at desc, sha
"""
_LINKS = f"""
    select turn_id, lineage_id, min(rank) as rank, group_concat(distinct evidence) as evidence,
        sum(lines_matched) as lines_matched, max(ts) as ts
    from commit_links join threads using (thread_id) where sha in {_ASKED} group by turn_id order by ts, turn_id
"""
# A range may hold both a commit and its copy of another state, and a turn is paid for only once.
_COSTS = f"""
    select lineage_id, sum(turns.usd * share) as usd, sum(turns.unpriced_responses) as unpriced_responses,
        cast(total(turns.missing_output_tokens * share) as integer) as missing_output_tokens,
        total(turns.missing_usd * share) as missing_usd,
        cast(total(turns.output_tokens * share) as integer) as output_tokens
    from (
        select turn_id, max(share) as share from (
            select turn_id, sum(share) as share from turn_commits where sha in {_ASKED} group by turn_id, state
        ) group by turn_id
    ) join turns using (turn_id) join threads using (thread_id) group by lineage_id
"""
_SUMMED = ("unpriced_responses", "output_tokens", "missing_output_tokens", "missing_usd")
_EDITS = """
    select file_touches.path, min(items.ts) as ts from items cross join file_touches using (item_id)
    where turn_id = ? and access = 'write' and items.ts <= ? group by 1 order by 2, 1
"""
_SESSION = (
    "select lineage_id, title, runtime, model, project, usd as session_usd from sessions where lineage_id = ?"
)


@capability(
    "commit",
    Parameter("rev", "A commit or a range, as git names them.", required=True, web=On("subject")),
    example="agent-history commit main..HEAD --markdown",
)
def commit(history: History, rev: str) -> Record:
    """Show the sessions, the prompts and the cost behind a commit or a range.

    A hash works anywhere. Any other name is looked up in the repository that you are in.
    """
    db, hashes = history.db, _hashes(history, rev)
    asked = {"hashes": json.dumps([*hashes])}
    commits = records(db, _COMMITS, asked)
    costs = {each["lineage_id"]: each for each in records(db, _COSTS, asked)}
    sessions: dict[str, Record] = {}
    for link in records(db, _LINKS, asked):
        if (name := link["lineage_id"]) not in sessions:
            cost = costs.get(name, {"usd": None} | dict.fromkeys(_SUMMED, 0))
            sessions[name] = records(db, _SESSION, [name])[0] | cost | {"turns": []}
        sessions[name]["turns"].append(_turn(history, link))
    for session in sessions.values():
        session["lines_matched"] = sum(turn["lines_matched"] for turn in session["turns"])
    known = [each["usd"] for each in sessions.values() if each["usd"] is not None]
    unread = len(hashes) - len(commits)
    warning = (
        f"Not linked yet, or older than the first session: {counted(unread, 'commit')}. "
        "Run `agent-history sync`, and then `agent-history link .` in the checkout. "
        "It reads only local branches and the remote's default one, so check out any other first."
    )
    if not commits:
        raise NotFoundError(warning)
    return {
        "commits": commits,
        "sessions": sorted(sessions.values(), key=_place),
        "lines_added": sum(each["lines_added"] or 0 for each in commits),
        "agent_lines": sum(each["agent_lines"] for each in commits),
        "usd": sum(known) if known else None,
        **{name: sum(each[name] for each in sessions.values()) for name in _SUMMED},
        "warnings": [warning] * bool(unread),
        "_subjects": hashes,
    }


def _place(session: Record) -> tuple[int, int]:
    return min(turn["rank"] for turn in session["turns"]), -session["lines_matched"]


def _turn(history: History, link: Record) -> Record:
    edits = records(history.db, _EDITS, [link["turn_id"], link["ts"]]) if link["lines_matched"] else []
    said = said_at(history, link["turn_id"], edits[0]["ts"] if edits else link["ts"])
    kept = {name: said.get(name) for name in ("thread_id", "turn", "model", "asked", "reason")}
    evidence = min(link["evidence"].split(","), key=get_args(Evidence).index)
    return link | kept | {"evidence": evidence, "files": [each["path"] for each in edits]}


def _hashes(history: History, rev: str) -> dict[str, str | None]:
    """With its subject if git was asked, since the history keeps none for a commit without a session."""
    if re.fullmatch("[0-9a-fA-F]{4,64}", rev):
        sql = "select sha from commits where sha >= lower(?1) and sha < lower(?1) || 'g' limit 2"
        found = [sha for (sha,) in history.db.execute(sql, [rev])]
        if len(found) > 1:
            raise BadInputError(f"More than one commit starts with {rev}. Give more of its hash.")
        if found:
            return dict.fromkeys(found)
    unknown = f"No linked commit is named {rev[:80]!r}"
    if history.is_served:
        raise NotFoundError(f"{unknown}. `agent-history link` reads a repository's commits.")
    if rev.startswith("-") or not rev.isprintable() or not rev:
        raise BadInputError(f"{rev[:80]!r} is not the name of a commit or a range.")
    try:
        repository = Repository.at(Path())
        commits = repository.commits(*([] if ".." in rev else ["--no-walk"]), rev)
        if ".." not in rev and len(commits) == 1 and len(commits[0].parents) > 1:
            commits = repository.commits(f"{commits[0].parents[0]}..{commits[0].sha}")
    except BadInputError as error:
        raise NotFoundError(f"{unknown}, and {error}") from None
    except GitError as error:
        raise NotFoundError(f"{unknown}, and git says: {str(error).rstrip('.')}.") from None
    if all(len(each.parents) > 1 for each in commits):
        raise NotFoundError(f"There is no commit in {rev}.")
    return {each.sha: each.subject for each in commits if len(each.parents) < 2}
