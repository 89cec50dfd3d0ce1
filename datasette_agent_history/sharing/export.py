"""A thread and its descendants as one document."""

import re
import sqlite3
from collections.abc import Iterator

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.markdown import code, fenced, inert
from ..base.records import Record
from ..sessions.lineage import tree_of
from ..sessions.thread import parent_of, thread_record
from ..sessions.turns import call_summary, event_summary, in_time_order, is_blank, whole_thread
from ..sessions.wording import RELATIONS, facts_of, inheritance, speaker, usage_of

DEPTHS = {"prompts": "kind = 'prompt'", "dialogue": f"kind in {DIALOGUE_KINDS}", "full": "true"}


def export(db: sqlite3.Connection, prefix: str, depth: str = "dialogue") -> Record:
    """The first thread comes with the history it inherited, so that it can be read alone."""
    tree = tree_of(db, prefix)
    below = {tree["thread_id"]}
    threads: list[Record] = []
    for member in tree["threads"]:
        is_first = member["thread_id"] == tree["thread_id"]
        if is_first or member["under"] in below:
            below.add(member["thread_id"])
            turns = whole_thread(db, member["thread_id"], DEPTHS[depth], inherited=is_first)
            if turns or is_first:
                threads.append({"record": thread_record(db, member["thread_id"]), "turns": turns})
    parent = parent_of(db, threads[0]["record"])
    return {"depth": depth, **threads[0], "parent": parent, "descendants": threads[1:]}


def as_markdown(document: Record) -> str:
    blocks = [
        block
        for number, each in enumerate([document, *document["descendants"]])
        for block in _thread(each, number)
    ]
    return "\n\n".join(blocks) + "\n"


def _thread(thread: Record, number: int) -> Iterator[str]:
    record = thread["record"]
    relation = f"{RELATIONS.get(record['relation'], 'Thread')}: " if number else ""
    yield f"# {relation}{_plain(record['title'] or record['id'])}"
    yield " · ".join([code(record["id"]), *map(_plain, [*facts_of(record), record["started_at"] or ""])])
    if thread.get("parent"):
        yield _plain(inheritance(record, thread["parent"]))
    for turn in thread["turns"]:
        if turn["turn_id"]:
            marks = [name for name in ("inherited", "undone") if turn[name]]
            yield f"## Turn {turn['seq']}"
            yield f"*{' · '.join([turn['started_at'] or '', turn['status'], *usage_of(turn), *marks]).strip(' ·')}*"
        for entry in in_time_order(turn):
            yield from _entry(entry)


def _entry(entry: Record) -> Iterator[str]:
    if "item_id" not in entry:
        yield f"*{_plain(event_summary(entry))}*"
    elif entry["kind"] == "tool_call":
        status = entry["status"] or "no result kept"
        yield f"**{_plain(entry['tool'] or 'Tool')}** {code(call_summary(entry))} ({status})"
        for name, language in (("input", ""), ("diff", "diff"), ("output", "")):
            if entry[name] and (name != "input" or entry[name] != call_summary(entry) or "\n" in entry[name]):
                yield fenced(entry[name], language)
    elif not is_blank(entry):
        yield f"**{speaker(entry)}**"
        text = re.sub(r"\r\n?", "\n", entry["text"] or "")
        # As a quotation, an unclosed fence or tag ends with its message.
        is_prose = entry["kind"] in (*DIALOGUE_KINDS, "reasoning")
        quoted = re.sub(r"(?m)^", "> ", text)
        safe = inert(quoted) if is_prose else None
        # The person's own words are never respelled: what would need escapes is fenced.
        yield safe if safe and (safe == quoted or entry["kind"] != "prompt") else fenced(text)


def _plain(text: str) -> str:
    return inert(re.sub(r"([\\`*_\[\]>#!&])", r"\\\1", " ".join(text.split())))
