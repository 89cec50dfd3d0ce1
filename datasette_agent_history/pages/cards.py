"""Laying a turn out as a card."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.formatting import relative
from ..base.records import Record
from ..sessions.turns import call_summary, in_time_order, is_blank
from .prose import clip

FAILED = ("failed", "denied", "aborted")
_SHORTEST_RUN = 4
_SPENT = ("usd", "tokens_before")


class Room:
    """How much more HTML a page may hold. Escaping and highlighting can make text many times its length."""

    def __init__(self, size: float = 300_000) -> None:
        self._size, self.used = size, 0

    def takes(self, html: str) -> bool:
        size = len(html.encode())
        fits = self.used + size <= self._size
        self.used += size * fits
        return fits


def blocks(turn: Record, target: str | None = None, following: Record | None = None) -> list[Record]:
    """The turn's entries. A long stretch of steps is one `run`, and changes to the to-do list are one `todos`."""
    entries = [
        dict(entry)
        for entry in in_time_order(turn)
        if not is_blank(entry) or entry["item_id"] == target or entry["tags"]
    ]
    _connect(entries, following["items"] if following else [])
    found = [
        block for look, group in groupby(entries, _look) for block in _grouped(look, list(group), target)
    ]
    lists = [block for block in found if block["kind"] == "todos"]
    for block in lists[:1] + lists[-1:]:
        block["is_open"] = True
    return found


def _connect(entries: list[Record], next_turn: list[Record]) -> None:
    """Tell each entry what its neighbours say about it."""
    for remark in [entry for entry in entries if entry["kind"] == "message" and not entry["form"]][1:]:
        remark["goes_on"] = not (remark["tags"] or remark["image_count"])
    question: Record | None = None
    for before, entry in pairwise([{"kind": None}, *entries]):
        form, earlier = entry.get("form"), before.get("form")
        if form == "question":
            question = entry
        elif form == "answer" and question:
            question["reply"], question = entry["text"], None
        elif entry["kind"] == "notice" and earlier == "shell":
            entry["form"] = "output"
        elif before["kind"] == "message" and earlier and entry.get("action") in ("plan", "wait"):
            entry["carries"] = earlier
    # Accepting a plan with a fresh context is recorded as refusing it.
    if any(item["kind"] == "prompt" and item["form"] == "plan" for item in next_turn):
        for entry in [each for each in entries if each.get("carries") == "plan"][-1:]:
            entry["status"] = "ok"


def _look(entry: Record) -> str:
    if "item_id" not in entry:
        return str(entry["kind"])
    if entry.get("todos"):
        return "todos"
    stands_out = (
        entry["kind"] in (*DIALOGUE_KINDS, "compaction")
        or entry["status"] in ("running", "denied")
        or entry["form"] == "output"
        or entry["spawned_thread_id"]
    )
    return "alone" if stands_out else "step"


def _grouped(look: str, entries: list[Record], target: str | None) -> Iterator[Record]:
    calls = [entry for entry in entries if entry["kind"] == "tool_call"]
    group = {"entries": entries, "is_open": any(entry.get("item_id", "") == target for entry in entries)}
    if look == "todos":
        yield group | {"kind": "todos", "steps": entries[-1]["todos"]}
    elif look == "step" and len(calls or entries) >= (_SHORTEST_RUN if calls else 2):
        yield group | {
            "kind": "run",
            "calls": len(calls),
            "tools": list(dict.fromkeys(tool_name(call) for call in calls))[:5],
            "failures": sum(call["status"] in FAILED for call in calls),
            "edits": sum(call["action"] == "edit" for call in calls),
        }
    elif look == "api_error":
        yield entries[-1] | {"times": len(entries)}
    elif look == "side_request":
        for _, alike in groupby(entries, lambda entry: entry["turn_id"]):
            members = list(alike)
            known = {name: [each[name] for each in members if each[name] is not None] for name in _SPENT}
            totals = {name: sum(values) if values else None for name, values in known.items()}
            yield members[-1] | totals | {"times": len(members)}
    else:
        yield from entries


def tool_name(call: Record) -> str:
    name: str = call["tool"] or "Tool"
    return name.removeprefix("mcp__").replace("__", " · ")[:60]


def call_line(call: Record, cwd: str | None) -> str:
    if call.get("carries"):
        return f"the {call['carries']} above"
    return clip(" ".join(relative(call_summary(call)[:400], cwd).split()), 160)
