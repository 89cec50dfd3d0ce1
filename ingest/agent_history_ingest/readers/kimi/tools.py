"""Kimi Code's tools, and what their results say."""

import re

from ...reader_api import Action, CallStatus, Timeline, Toolbox, ToolCall, exchanges, lenient
from .records import Result, text_of

TOOLS: dict[Action, str] = {
    "read": "Read ReadMediaFile",
    "edit": "Edit Write",
    "run": "Bash",
    "search": "Grep Glob",
    "web": "FetchURL WebSearch",
    "delegate": "Agent AgentSwarm",
    "wait": "AskUserQuestion TaskOutput WaitFor",
    "plan": "TodoList EnterPlanMode ExitPlanMode",
    "skill": "Skill",
}
_EXIT_CODE = re.compile(r"Command failed with exit code: (-?\d{1,10})\.\s*\Z")
_DENIED = re.compile(
    r'Tool "[^"]*" was not run because the user|Plan rejected by user|User rejected the plan'
)
_ABORTED = re.compile(r'The user manually interrupted|Tool "[^"]*" was not run because the approval')
_FEEDBACK = re.compile(r"(?:Feedback|Reason):(.*)", re.S)
_AGENT = re.compile(r"agent_id: (\S+)")


def agent_named_by(call: ToolCall, result: Result) -> str | None:
    """Older releases write no `subagent.spawned`, and name the sub-agent only in the call's result."""
    found = _AGENT.match(text_of(result.output)) if call.tool == "Agent" else None
    return found[1] if found else None


def finish(tools: Toolbox, timeline: Timeline, call: ToolCall, result: Result, ts: str | None) -> None:
    output, call.reported_duration_ms = text_of(result.output), result.duration_ms
    status: CallStatus = "failed" if result.is_error else "ok"
    if result.is_error or call.action == "plan":
        status = "denied" if _DENIED.match(output) else "aborted" if _ABORTED.match(output) else status
    if call.command and status == "failed" and (code := _EXIT_CODE.search(output[-200:])):
        call.exit_code = int(code[1])
    tools.finish(call, ts, status, output)
    if status == "denied" and (reason := _FEEDBACK.search(output)):
        exchanges.say(timeline, call, ts, "refusal", reason[1])
    elif call.tool == "AskUserQuestion" and isinstance(given := lenient.embedded(output), dict):
        answers = given["answers"].items() if isinstance(given.get("answers"), dict) else ()
        exchanges.say(timeline, call, ts, "answer", exchanges.answers(answers))
