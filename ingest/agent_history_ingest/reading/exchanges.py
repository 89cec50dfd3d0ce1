"""Dialogue that travels inside tool calls: the agent's plans and questions, and what the person says to them."""

from collections.abc import Iterable
from typing import Any

from ..model.rows import Form, Message, ToolCall
from .timeline import Timeline
from .tool_text import first_text

__all__ = ["answers", "checklist", "listed", "questions", "say"]


def listed(value: Any, name: str) -> list[Any]:
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, list) else []


def checklist(arguments: Any) -> str | None:
    """A to-do list, whose steps have a `status`, as Markdown."""
    marks = {"completed": "x", "done": "x", "in_progress": "~", "cancelled": "-"}
    lines = [
        f"- [{marks.get(first_text(step, 'status') or '', ' ')}] {text}"
        for step in listed(arguments, "todos") or listed(arguments, "plan")
        if (text := first_text(step, "content", "step", "description", "title"))
    ]
    return "\n".join(filter(None, [first_text(arguments, "explanation"), *lines])) or None


def questions(arguments: Any) -> str:
    """Each question, with its choices."""
    return "\n\n".join(map(_question, listed(arguments, "questions")))


def _question(question: Any) -> str:
    choices = [
        ": ".join(filter(None, [first_text(each, "label"), first_text(each, "description")]))
        for each in listed(question, "options")
    ]
    return "\n".join(
        [first_text(question, "question", "prompt") or "", *(f"- {choice}" for choice in choices)]
    )


def answers(pairs: Iterable[tuple[str | None, object]]) -> str:
    """Each answer, which is a text or a list of them, under its question."""
    parts = []
    for asked, answer in pairs:
        if text := ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer or ""):
            parts += [f"> {' '.join(asked.split())}", text] if asked else [text]
    return "\n\n".join(parts)


def say(timeline: Timeline, call: ToolCall, ts: str | None, form: Form, text: str | None) -> Message | None:
    """Add what was said through this call, if anything: by the agent for a plan or a question, else by the person."""
    if not (text and text.strip()):
        return None
    native_id, is_agents = call.item_id[len(timeline.thread_id) + 1 :], form in ("plan", "question")
    key = call.copy_key and f"{call.copy_key}:{form}"
    return timeline.say(
        f"{native_id}:{form}", ts, "message" if is_agents else "prompt", text.strip(), key, form
    )
