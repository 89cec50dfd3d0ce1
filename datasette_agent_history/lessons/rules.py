"""The playbook's rules, which live in the notes file."""

import hashlib
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from difflib import SequenceMatcher
from itertools import groupby

from agent_history_ingest.machine.database import is_published
from agent_history_ingest.model import times
from agent_history_ingest.model.errors import BadInputError, HistoryError, NotFoundError
from agent_history_ingest.model.terms import parts

from ..base.capabilities import capability
from ..base.history import History
from ..base.identifiers import resolve
from ..base.markdown import inert
from ..base.parameters import LIMIT_FLAG, On, Parameter
from ..base.query import parse
from ..base.records import Record, records
from ..notes.tags import LONGEST_KEY, LONGEST_VALUE
from ..notes.writing import changing_notes

_NEAR = 0.85
_COMMON = frozenset("a an and are do for how i in is it of on or should the to use we what when with".split())  # noqa: SIM905
_CHOOSING = (Parameter("category", "Only this category."), Parameter("tag", "Only rules with this tag."))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _rules(db: sqlite3.Connection, category: str = "", tag: str = "") -> list[Record]:
    rules = records(
        db,
        "select rule_id as id, text, category, tags, negative, thread_id, author, changed_at from playbook "
        "where not removed and ? in ('', category) order by category nulls last, negative, changed_at, rule_id",
        [category],
    )
    rules = [rule | {"tags": json.loads(rule["tags"]), "negative": bool(rule["negative"])} for rule in rules]
    return [rule for rule in rules if not tag or tag in rule["tags"]]


@capability(
    "playbook list",
    *_CHOOSING,
    Parameter("about", "A task. The rules that bear on it are listed, best first.", cli=None),
    example="agent-history playbook list --tag git",
    route="playbook",
)
def list_rules(history: History, category: str, tag: str, about: str) -> Record:
    """List the rules."""
    if about:
        return recall(history, about, 50)
    return {"results": _rules(history.db, category, tag), "warnings": []}


def add_rule(
    history: History,
    text: str,
    tags: Iterable[str] = (),
    category: str | None = None,
    negative: bool = False,
    session: str | None = None,
    author: str | None = None,
) -> Record:
    """The same words again replace the earlier rule. Nearly the same are added, and the others pointed out."""
    if is_published(db := history.db):
        raise HistoryError("This is a published copy, which has no playbook.")
    text, tags = " ".join(text.split()), sorted(set(tags))
    if not _words(text) or len(text) > LONGEST_VALUE:
        raise BadInputError(f"A rule must have some words, and at most {LONGEST_VALUE:,} characters.")
    if any(not name.isprintable() or len(name) > LONGEST_KEY for name in (*tags, category or "")):
        raise BadInputError(f"A tag or category must be one line of at most {LONGEST_KEY} characters.")
    # From the words, so that one rule added on two machines is one rule after a merge.
    rule_id = hashlib.sha256(f"{negative} {text.casefold().rstrip('.')}".encode()).hexdigest()[:8]
    similar = near_duplicates(db, text)
    thread_id = resolve(db, session) if session else None
    row = [rule_id, text, category or None, json.dumps(tags), negative, thread_id]
    with changing_notes(history.path) as notes:
        sql = "insert or replace into playbook values (?, ?, ?, ?, ?, ?, ?, ?, 0)"
        notes.execute(sql, [*row, author, times.now()])
    warnings = [
        f"That was already rule {rule_id}, which is updated."
        if rule["id"] == rule_id
        else f"That is a near-duplicate of rule {rule['id']}: {rule['text']}"
        for rule in similar
    ]
    rule = dict(zip(("id", "text", "category", "tags", "negative", "thread_id"), row, strict=True), tags=tags)
    return {"rule": rule, "near_duplicates": similar, "warnings": warnings}


def near_duplicates(db: sqlite3.Connection, text: str) -> list[Record]:
    return [rule for rule in _rules(db) if _are_near(_words(rule["text"]), _words(text))]


def _are_near(one: list[str], other: list[str]) -> bool:
    telling, others = set(one) - _COMMON, set(other) - _COMMON
    if len(telling & others) / (len(telling | others) or 1) >= 0.7:
        return True
    return SequenceMatcher(None, " ".join(one)[:500], " ".join(other)[:500], False).ratio() >= _NEAR


def remove_rule(history: History, prefix: str) -> Record:
    found = [rule for rule in _rules(history.db) if prefix and rule["id"].startswith(prefix)]
    if not found:
        raise NotFoundError(f"No rule has the id {prefix!r}. `agent-history playbook list` shows them.")
    if len(found) > 1:
        raise BadInputError(f"The id {prefix!r} is ambiguous: {', '.join(rule['id'] for rule in found)}.")
    with changing_notes(history.path) as notes:
        # The row stays, without its text, so that a merge does not bring the rule back.
        sql = "update playbook set removed = 1, text = '', tags = '[]', category = null, changed_at = ?"
        notes.execute(f"{sql} where rule_id = ?", [times.now(), found[0]["id"]])
    return found[0]


@capability(
    "playbook recall",
    Parameter("text", "The task, in a few words.", required=True, cli=On("words..."), mcp=On("query")),
    Parameter("limit", "How many rules.", "integer", "10", cli=LIMIT_FLAG),
    example="agent-history playbook recall database migration",
    for_agents="They are the person's own playbook.",
    more="Call again with other words.",
)
def recall(history: History, text: str, limit: int) -> Record:
    """Find the rules that bear on a task.

    Any of the words will do, since a task is seldom put in the words of the rule that it needs.
    """
    query, rules = parse(text), _rules(history.db)
    telling = [term for term in query.terms if " ".join(term.words).casefold() not in _COMMON] or query.terms
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(
            "create virtual table rules using fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"
        )
        for number, rule in enumerate(rules):
            words = filter(None, [rule["text"], parts(rule["text"]), rule["category"], *rule["tags"]])
            index.execute("insert into rules (rowid, text) values (?, ?)", [number, " ".join(words)])
        expression = " OR ".join(term.expression for term in telling) or '""'
        sql = "select rowid from rules(?) order by rank limit ?"
        found = index.execute(sql, [expression, limit]).fetchall()
    return {"query": text, "results": [rules[number] for (number,) in found], "warnings": []}


@capability("playbook status")
def playbook_status(history: History) -> Record:
    """Count the rules."""
    rules = _rules(history.db)
    return {
        "rules": len(rules),
        "negative": sum(rule["negative"] for rule in rules),
        "from_sessions": sum(rule["thread_id"] is not None for rule in rules),
        "categories": dict(Counter(rule["category"] for rule in rules if rule["category"])),
        "tags": dict(Counter(tag for rule in rules for tag in rule["tags"])),
        "changed_at": max((rule["changed_at"] for rule in rules), default=None),
    }


@capability("playbook export", *_CHOOSING, example="agent-history playbook export >> AGENTS.md")
def export_rules(history: History, category: str, tag: str) -> Record:
    """Print the rules as Markdown."""
    blocks = ["## Playbook"]
    for heading, members in groupby(_rules(history.db, category, tag), lambda rule: rule["category"]):
        if heading or len(blocks) > 1:
            blocks.append(f"### {heading or 'General'}")
        blocks.append("\n".join(f"- {'**Avoid:** ' * rule['negative']}{rule['text']}" for rule in members))
    return {"markdown": inert("\n\n".join(blocks) + "\n")}
