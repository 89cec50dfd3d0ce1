"""Keeping commits and their links in step, whichever of the two has changed."""

import sqlite3

_RANK = """
    update main.commit_links set rank = place from (
        select rowid as row, row_number() over (
            partition by sha order by strength desc, lines_matched desc, ts desc, turn_id
        ) as place
        from main.commit_links
    )
    where row = commit_links.rowid and rank <> place
"""
_UNLINKED = "sha not in (select sha from main.commit_links)"
# A worktree is found again by its sessions. A clone that `link` was given has none to find it by.
_UNFOLLOW = """
    delete from main.checkouts
    where substr(git_folder, 1, length(folder)) <> folder or git_folder not in (
        select substr(git_folder, instr(git_folder, ':') + 1) from main.commits where git_folder is not null
    )
"""


def settle(db: sqlite3.Connection) -> None:
    """Rank each commit's links from 1. A subject may be a session's words, so it goes with the last link."""
    db.execute(_RANK)
    db.execute(f"update main.commits set subject = null where subject is not null and {_UNLINKED}")


def follow_removal(db: sqlite3.Connection) -> None:
    """After threads were taken out: nothing stays of a project or a folder that has none left."""
    db.execute(
        f"delete from main.commits where {_UNLINKED} "
        "and not exists (select 1 from (select distinct project from main.threads) where project is commits.project)"
    )
    db.execute(_UNFOLLOW)
    # The ids of the items that have gone may be given out again.
    db.execute("update main.checkouts set last_item = 0, stamp = null")
    db.execute("delete from main.settings where key = 'linked_up_to'")
    settle(db)
