"""What each page and question lacks in a published copy, so that it can say why."""

import sqlite3

from agent_history_ingest.machine.database import setting

PART = "part"
"""Of a copy that was cut down by period, session or tag."""
_FACTS, _UP_TO_DIALOGUE, _ANY = ("facts",), ("facts", "dialogue"), ("facts", "dialogue", "full")
_OMISSIONS: list[tuple[str, tuple[str, ...], str]] = [
    ("errors", _UP_TO_DIALOGUE, "was published without tool output, so it has no errors to show"),
    ("playbook reflect", ("dialogue",), "has no tool output, so failures have no messages"),
    ("playbook reflect, brief", _FACTS, "has no prompts, replies or tool output to sum up"),
    ("brief", ("dialogue",), "has no tool input or output, so to-dos and error messages are missing"),
    ("search, term_usage", _FACTS, "has no prompts, replies or tool output to search"),
    ("search, term_usage", ("dialogue",), "has no tool input or output, so those are not searched"),
    (
        "report",
        _UP_TO_DIALOGUE,
        "has no tool input or output, so open to-dos are missing, and an amended or rebased commit may count twice",
    ),
    ("advice", _UP_TO_DIALOGUE, "has no list of the tools that were offered, so unused ones are not counted"),
    ("cost_by_branch", _FACTS, "has no branch names, so each project's branches count as one"),
    ("cost_by_commit, cost_by_pull_request", _FACTS, "has no commit messages"),
    ("edit_churn, file_history, file, blame", _FACTS, "has numbers, such as file-1, in place of paths"),
    ("slowest_commands, tool_gaps", _FACTS, "has each command's program and a number in place of its words"),
    ("tool_adoption", _FACTS, "has only the main program of each command, so no other use is counted"),
    ("blocked_flow", _FACTS, "has only the main program of each command, so no merge is counted"),
    ("plan_value", _ANY, "does not say what its publisher pays"),
    ("coverage_report, check_bad_lines", _ANY, "has no record of the files that were read"),
    ("check_copied_context", _ANY, "leaves out what forks repeat of their parents"),
    ("agent_share", (PART,), "has only some sessions, so the share may differ from the whole history's"),
]


def omissions(name: str, *facts: str | None) -> list[str]:
    """`name` is a capability's or a question's, and `facts` are the copy's level, and PART if it is one."""
    return [
        f"This copy {words}."
        for names, when, words in _OMISSIONS
        if name in names.split(", ") and set(when).intersection(facts)
    ]


def may_lack(name: str) -> bool:
    return bool(omissions(name, *_ANY, PART))


def omissions_in(db: object, name: str) -> list[str]:
    if not isinstance(db, sqlite3.Connection):  # The target of a push.
        return []
    return omissions(name, setting(db, "published_level"), setting(db, "published_extent"))
