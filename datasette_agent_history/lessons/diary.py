"""A session's diary, put together by rule and without a model. It applies nothing."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator

from ..base.capabilities import capability
from ..base.formatting import counted
from ..base.history import History
from ..base.markdown import inert
from ..base.parameters import ID
from ..base.records import Record
from ..sessions.excerpts import cut
from ..sessions.thread import thread_record
from ..sessions.turns import call_summary, whole_thread
from .remedies import remedy
from .signatures import TAIL_CHARACTERS, telling_line

_MOST_LISTED = 40
_CORRECTION = re.compile(
    r"(?i)^\W*(?:no\b|nope|wait\b|stop\b|don'?t\b|do not\b|not\b|actually\b|instead\b|undo\b|revert\b|wrong\b|never\b)"
    r"|\b(?:that'?s (?:not|wrong)|not what i|i (?:said|meant|asked|told you)|you (?:forgot|missed|broke|shouldn'?t)"
    r"|(?:still|doesn'?t|didn'?t) (?:work|fail|broken))"
)
_REASON = "reason for the rejection:"


@capability("playbook reflect", ID, example="agent-history playbook reflect 9f53")
def reflect(history: History, id: str) -> Record:
    """Show a session's diary: goal, attempts, failures, your corrections, outcome. Nothing is changed."""
    thread = thread_record(db := history.db, id)
    turns = whole_thread(db, thread["id"], "kind in ('prompt', 'brief', 'message') or kind = 'tool_call'")
    items = [item for turn in turns for item in turn["items"]]
    asked = [item for item in items if item["kind"] in ("prompt", "brief")]
    answers = [item for item in items if item["kind"] == "message"]
    failed = [item for item in items if item["status"] == "failed"]
    return {
        "record": thread,
        "goal": _quoted(asked[0], 1000) if asked else None,
        "tried": [_attempt(turn) for turn in turns if turn["tool_calls"]][-_MOST_LISTED:],
        "failures": [_failure(db, item) for item in failed[-_MOST_LISTED:]],
        "corrections": list(_corrections(turns))[-_MOST_LISTED:],
        "outcome": {
            "status": turns[-1]["status"] if turns else None,
            "answer": _quoted(answers[-1], 1500) if answers else None,
            "git_refs": thread["git_refs"],
        },
    }


def _quoted(item: Record, longest: int = 300) -> Record:
    return {"item_id": item["item_id"], "text": cut(item["text"] or "", None, longest)}


def _attempt(turn: Record) -> Record:
    calls = [item for item in turn["items"] if item["kind"] == "tool_call"]
    asked = next((item for item in turn["items"] if item["kind"] in ("prompt", "brief")), None)
    edited = Counter(call["path"] for call in calls if call["action"] == "edit" and call["path"])
    commands = Counter(cut(" ".join(call["command"].split()), None, 120) for call in calls if call["command"])
    return {
        "turn_id": turn["turn_id"],
        "asked": asked and _quoted(asked, 200)["text"],
        "calls": len(calls),
        "edited": [path for path, _ in edited.most_common(6)],
        "commands": [command for command, _ in commands.most_common(4)],
    }


def _failure(db: sqlite3.Connection, call: Record) -> Record:
    is_command, output = call["action"] == "run", call["output"] or ""
    return {
        "item_id": call["item_id"],
        "tool": call["tool"],
        "summary": cut(" ".join(call_summary(call).split()), None, 160),
        "line": telling_line(
            output[-TAIL_CHARACTERS:] if is_command else output[:TAIL_CHARACTERS], is_command
        ),
        "what_worked_next": remedy(db, call["item_id"]),
    }


def _corrections(turns: list[Record]) -> Iterator[Record]:
    """Where the person stepped in: by an interrupt, a refusal or an undo, or in so many words."""
    before: Record | None = None
    for turn in turns:
        after = "an interrupt" if before and before["status"] == "interrupted" else None
        if before and before["undone"] and not turn["undone"]:
            after = "an undo"
        for item in turn["items"]:
            if item["status"] == "denied":
                reason = (item["output"] or "").partition(_REASON)[2].strip()
                text = cut(" ".join([call_summary(item), *[f"({reason})"] * bool(reason)]), None, 300)
                yield {"item_id": item["item_id"], "text": text, "why": f"refused {item['tool']}"}
            elif item["kind"] == "prompt" and item["form"] != "refusal":
                if after or (before and _CORRECTION.search((item["text"] or "")[:400])):
                    yield _quoted(item) | {"why": f"after {after}" if after else "its wording"}
                before, after = before or turn, None
        before = turn


def as_markdown(diary: Record) -> str:
    def line(text: str | None) -> str:
        return " ".join((text or "").split())

    tried, failures = [], []
    for each in diary["tried"]:
        tried.append(f"- {line(each['asked']) or 'Went on'} ({counted(each['calls'], 'call')})")
        tried += [f"  - edited {line(path)}" for path in each["edited"]]
        tried += [f"  - ran {line(command)}" for command in each["commands"]]
    for each in diary["failures"]:
        fix = each["what_worked_next"]
        mended = f" (worked after {counted(fix['call_count'], 'more call')})" if fix else ""
        failures.append(f"- {each['summary']}: {line(each['line']) or 'failed'}{mended}")
    outcome = diary["outcome"]
    refs = [f"- {ref['url'] or 'commit ' + (ref['sha'] or '')[:7]}" for ref in outcome["git_refs"]]
    answer = (outcome["answer"] or {}).get("text", "")
    sections = {
        "Goal": [diary["goal"]["text"]] if diary["goal"] else [],
        "What was tried": tried,
        "Failures": failures,
        "Corrections": [f"- {line(each['text'])} ({each['why']})" for each in diary["corrections"]],
        "Outcome": [f"The last turn: {outcome['status'] or 'none'}.", *refs, "", answer],
    }
    blocks = [f"## {title}\n\n" + ("\n".join(lines).strip() or "None.") for title, lines in sections.items()]
    heading = f"# {line(diary['record']['title']) or diary['record']['id']}"
    return inert("\n\n".join([heading, *blocks]) + "\n")
