"""Which of Claude Code's calls and results hold dialogue."""

import re
from typing import Any

from ...reader_api import Form, ToolCall, exchanges, first_text
from .records import ToolResult

_REASONS = ("the user said:", "reason for the rejection:")
# Claude Code's wording when the person leaves its questions to talk about them. It is quoted, as a question is.
_TO_CLARIFY = "The user wants to clarify these questions."
_ANSWERED = re.compile(r'^- "(.*)"\n +Answer: ((?s:.*?))(?=\n- "|\Z)', re.M)


def proposal(tool: str, arguments: Any) -> tuple[Form, str] | None:
    if tool in ("ExitPlanMode", "exit_plan_mode") and (plan := first_text(arguments, "plan")):
        return "plan", plan
    if tool == "AskUserQuestion" and (asked := exchanges.questions(arguments)):
        return "question", asked
    return None


def reply(call: ToolCall, detail: ToolResult | None) -> tuple[Form, str] | None:
    """What the person said in a finished call's result."""
    if detail and isinstance(detail.answers, dict) and detail.answers:
        notes = detail.annotations if isinstance(detail.annotations, dict) else {}
        return "answer", exchanges.answers(
            pair
            for asked, answer in detail.answers.items()
            for pair in ((asked, answer), (None, first_text(notes.get(asked), "notes")))
        )
    for marker in _REASONS if call.status == "denied" else ():
        if reason := (call.output or "").partition(marker)[2].partition("<system-reminder>")[0].strip():
            if not reason.startswith(_TO_CLARIFY):
                return "refusal", reason
            wording = " ".join(reason.partition("\n\n")[0].split())
            return "answer", f"> {wording}\n\n{exchanges.answers(_ANSWERED.findall(reason))}".strip()
    return None
