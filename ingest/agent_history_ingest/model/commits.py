"""The columns of a repository's commits, and of their links to turns."""

from typing import Annotated, Literal

from .columns import Text, Time
from .rules import DIALOGUE, KEEP, NAME, PROJECT, Merge

State = Literal["main", "branch", "gone"]
Evidence = Literal["hash", "command", "lines", "files"]

_KNOWN = Merge("coalesce(max({0}, excluded.{0}), {0}, excluded.{0})")
_FURTHEST = Merge("iif({0} = 'gone' or excluded.{0} = 'main', excluded.{0}, {0})")


class Commit:
    """The commits of the projects' repositories since their first session, without merges. No author is stored."""

    sha: Annotated[str, "The commit's whole hash.", NAME]
    subject: Annotated[Text, "The first line of its message, if a session is linked to it.", DIALOGUE, _KNOWN]
    project: Annotated[Text, "The project of the sessions that worked in its repository.", PROJECT, _KNOWN]
    authored_at: Annotated[Time, "When it was first made (UTC). A rebase keeps this.", KEEP]
    committed_at: Annotated[Time, "When it was last rewritten (UTC).", KEEP]
    state: Annotated[
        State,
        "main (on the default branch), branch (only on others) or gone (amended, rebased or deleted).",
        KEEP,
        _FURTHEST,
    ]
    pull_request: Annotated[int | None, "The number of the pull request that merged it.", KEEP, _KNOWN]
    files_changed: Annotated[int, "Files that it changed.", KEEP, _KNOWN]
    lines_added: Annotated[int, "Lines added, without those of files that were skipped.", KEEP, _KNOWN]
    lines_deleted: Annotated[int, "Lines deleted, without those of files that were skipped.", KEEP, _KNOWN]
    git_folder: Annotated[
        Text,
        "The machine's id and the git directory that it was read from.",
        Merge("coalesce({0}, excluded.{0})"),
    ]


class CommitLink:
    """One row for each turn behind a commit. The row with rank 1 names the session that made it."""

    sha: Annotated[str, "The commit.", NAME]
    thread_id: str
    turn_id: Annotated[str, "The turn that wrote its lines, or made it.", KEEP]
    rank: Annotated[int, "Its place among the commit's links, from 1.", KEEP]
    evidence: Annotated[
        Evidence,
        "hash (the turn printed it), command (it ran git commit with this subject), lines (it wrote some of them) "
        "or files (it edited them just before).",
        KEEP,
    ]
    lines_matched: Annotated[
        int, "The commit's added and deleted lines that this turn's edits explain.", KEEP
    ]
    lines_added: Annotated[int, "The added ones among lines_matched.", KEEP]
    strength: Annotated[float, "The weight of all its session's evidence, by which links are ranked.", KEEP]
    ts: Annotated[Time, "When the turn last worked on the commit (UTC).", KEEP]


class Checkout:
    """The git repository of each folder that sessions worked in, and how far it has been linked."""

    folder: Annotated[str, "The top of a checkout on this machine."]
    git_folder: Annotated[str, "The git directory that all the repository's worktrees share."]
    stamp: Annotated[Text, "When its branches had last changed, as of the last link."]
    last_item: Annotated[int, "The greatest items.id at that time."]
