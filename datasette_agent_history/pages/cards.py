"""Laying a turn out as a card."""

from collections.abc import Iterator
from itertools import groupby

from agent_history_ingest.model.terms import DIALOGUE_KINDS

from ..base.records import Record
from ..sessions.turns import call_summary, in_time_order
from .prose import clip

FAILED = ("failed", "denied", "aborted")
_SHORTEST_RUN = 4


class Room:
    """How much more HTML a page may hold. Escaping and highlighting can make text many times its length."""

    def __init__(self, size: float = 300_000) -> None:
        self._size, self.used = size, 0

    def takes(self, html: str) -> bool:
        size = len(html.encode())
        fits = self.used + size <= self._size
        self.used += size * fits
        return fits


def blocks(turn: Record, target: str | None = None) -> Iterator[Record]:
    """The turn's entries, with each long stretch of steps between messages as one `run`."""
    for is_step, group in groupby(in_time_order(turn), _is_step):
        entries = list(group)
        calls = [entry for entry in entries if entry["kind"] == "tool_call"]
        if is_step and len(calls or entries) >= (_SHORTEST_RUN if calls else 2):
            yield {
                "kind": "run",
                "entries": entries,
                "calls": len(calls),
                "tools": list(dict.fromkeys(tool_name(call) for call in calls))[:5],
                "failures": sum(call["status"] in FAILED for call in calls),
                "edits": sum(call["action"] == "edit" for call in calls),
                "holds_target": any(entry["item_id"] == target for entry in entries),
            }
            continue
        for are_retries, alike in groupby(entries, lambda entry: entry["kind"] == "api_error"):
            members = list(alike)
            yield from [members[-1] | {"times": len(members)}] if are_retries else members


def _is_step(entry: Record) -> bool:
    stands_out = entry["kind"] in (*DIALOGUE_KINDS, "compaction") or entry.get("spawned_thread_id")
    return "item_id" in entry and not stands_out and entry["status"] != "running"


def tool_name(call: Record) -> str:
    name: str = call["tool"] or "Tool"
    return name.removeprefix("mcp__").replace("__", " · ")[:60]


def call_line(call: Record, cwd: str | None) -> str:
    return clip(" ".join(relative(call_summary(call)[:400], cwd).split()), 160)


def relative(text: str, cwd: str | None) -> str:
    """A path within the session's folder, from there."""
    return text[len(cwd) + 1 :] if cwd and text.startswith((f"{cwd}/", f"{cwd}\\")) else text
