"""A session's diary, put together by rule and without a model. It applies nothing."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..base.capabilities import capability
from ..base.formatting import counted
from ..base.history import History
from ..base.markdown import inert
from ..base.parameters import ID
from ..base.records import Record, records
from ..sessions.excerpts import cut
from ..sessions.thread import TITLE, WITH_SUBAGENTS, thread_record
from ..sessions.turns import call_summary, load_items, whole_thread
from .remedies import remedy
from .signatures import TAIL_CHARACTERS, telling_line

_MOST_LISTED = 40
_CORRECTION = re.compile(
    r"(?i)^\W*(?:no\b|nope|wait\b|stop\b|don'?t\b|do not\b|not\b|actually\b|instead\b|undo\b|revert\b|wrong\b|never\b)"
    r"|\b(?:that'?s (?:not|wrong)|not what i|i (?:said|meant|asked|told you)|you (?:forgot|missed|broke|shouldn'?t)"
    r"|(?:still|doesn'?t|didn'?t) (?:work|fail|broken))"
)
_FAILURES = f"""
    select id, iif(thread_id = :thread, null, coalesce({TITLE}, 'Untitled')) as subagent
    from threads cross join items using (thread_id)
    where thread_id in ({WITH_SUBAGENTS}) and status = 'failed' and items.origin <> 'copied-context'
    order by ts, seq
"""


@capability("playbook reflect", ID, example="agent-history playbook reflect 9f53")
def reflect(history: History, id: str) -> Record:
    """Show a session's diary: goal, attempts, failures, your corrections, outcome. Nothing is changed."""
    thread = thread_record(db := history.db, id)
    turns = whole_thread(db, thread["id"], "kind in ('prompt', 'brief', 'message') or kind = 'tool_call'")
    items = [item for turn in turns for item in turn["items"]]
    asked = [item for item in items if item["kind"] in ("prompt", "brief")]
    answers = [item for item in items if item["kind"] == "message" and (item["text"] or "").strip()]
    failed = records(db, _FAILURES, {"thread": thread["id"]})
    listed = failed[-_MOST_LISTED:]
    calls = load_items(db, [each["id"] for each in listed])
    tried, corrections = [turn for turn in turns if turn["tool_calls"]], list(corrections_in(turns))
    return {
        "record": thread,
        "goal": _quoted(asked[0], 1000) if asked else None,
        "tried": [_attempt(turn) for turn in tried[-_MOST_LISTED:]],
        "failures": [
            _failure(db, call) | {"subagent": each["subagent"]}
            for call, each in zip(calls, listed, strict=True)
        ],
        "corrections": corrections[-_MOST_LISTED:],
        "counts": {
            "tried": len(tried),
            "failures": len(failed),
            "subagent_failures": sum(each["subagent"] is not None for each in failed),
            "corrections": len(corrections),
        },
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
    output = output[-TAIL_CHARACTERS:] if is_command else output[:TAIL_CHARACTERS]
    return {
        "item_id": call["item_id"],
        "tool": call["tool"],
        "summary": cut(" ".join(call_summary(call).split()), None, 160),
        # Output with no sign of an error is shown by its first line.
        "line": telling_line(output, is_command) or telling_line(output, is_command=False),
        "what_worked_next": remedy(db, call["item_id"]),
    }


def corrections_in(turns: list[Record]) -> Iterator[Record]:
    """Where the person stepped in: by an interrupt, a refusal or an undo, or in so many words."""
    before: Record | None = None
    items = [item for turn in turns for item in turn["items"]]
    following = {item["item_id"]: after for item, after in pairwise(items) if after["kind"] == "prompt"}
    for turn in turns:
        after = "an interrupt" if before and before["status"] == "interrupted" else None
        if before and before["undone"] and not turn["undone"]:
            after = "an undo"
        for item in turn["items"]:
            if item["status"] == "denied":
                said = following.get(item["item_id"], {"form": None})
                # Accepting a plan, or talking about a question, is recorded as refusing the call.
                if said["form"] in ("plan", "answer"):
                    continue
                reason = [f"({said['text']})"] if said["form"] == "refusal" and said["text"] else []
                what = cut(" ".join(call_summary(item).split()), None, 120)
                text = cut(" ".join([what, *reason]), None, 400)
                yield {"item_id": item["item_id"], "text": text, "why": f"refused {item['tool']}"}
            elif item["kind"] == "prompt" and item["form"] not in ("refusal", "plan", "shell", "command"):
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
        mended = f" (worked {fix['how']})" if fix else ""
        where = f"In the sub-agent “{line(each['subagent'])}”, " if each["subagent"] else ""
        failures.append(f"- {where}{each['summary']}: {line(each['line']) or 'failed'}{mended}")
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
    for title, name in (
        ("What was tried", "tried"),
        ("Failures", "failures"),
        ("Corrections", "corrections"),
    ):
        if diary["counts"][name] > len(diary[name]):
            sections[title].insert(0, f"The last {len(diary[name])} of {diary['counts'][name]}:\n")
    blocks = [f"## {title}\n\n" + ("\n".join(lines).strip() or "None.") for title, lines in sections.items()]
    heading = f"# {line(diary['record']['title']) or diary['record']['id']}"
    return inert("\n\n".join([heading, *blocks]) + "\n")
