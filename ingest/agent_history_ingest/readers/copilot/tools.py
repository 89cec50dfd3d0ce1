"""Copilot CLI's tool calls and their results."""

import re
from typing import Any

from msgspec import Struct

from ...reader_api import (
    Action,
    CallStatus,
    Timeline,
    Toolbox,
    ToolCall,
    diffs,
    exchanges,
    first_text,
)
from .records import Data, Result, ToolRequest

TOOLS: dict[Action, str] = {
    "read": "view show_file",
    "edit": "edit create apply_patch",
    "run": "bash powershell local_shell",
    "search": "grep rg glob",
    "web": "web_fetch web_search",
    "delegate": "task",
    "wait": "ask_user read_bash read_powershell read_agent",
    "plan": "report_intent update_todo exit_plan_mode",
    "skill": "skill",
}
_EXIT_CODE = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_ANSWER = re.compile(r"User (?:responded|selected): (.*)", re.S)
_FEEDBACK = re.compile(r"feedback:\s*(.*)", re.S | re.I)


class Pending(Struct):
    """What a call's result will need of its request."""

    native_id: str
    arguments: Any = None
    permission: Result | None = None


def start(toolbox: Toolbox, native_id: str, ts: str | None, request: ToolRequest) -> tuple[ToolCall, Pending]:
    arguments, name = request.arguments, request.name
    call = toolbox.start(native_id, ts, name, arguments)
    if request.mcp_server_name:
        call.action, call.mcp_server, call.path = "mcp", request.mcp_server_name, None
    elif name == "str_replace_editor":
        # The first releases had one tool for files, with the deed as an argument.
        call.action = "read" if first_text(arguments, "command") == "view" else "edit"
    elif call.action == "plan":
        call.text = first_text(arguments, "intent", "todos")
    return call, Pending(native_id, arguments if call.action == "edit" or name == "ask_user" else None)


def ask(timeline: Timeline, call: ToolCall, arguments: Any) -> None:
    """Add the question or the plan that a call puts to the person."""
    if call.tool == "ask_user":
        choices = (f"- {choice}" for choice in exchanges.listed(arguments, "choices"))
        text = "\n".join([first_text(arguments, "question", "message") or "", *choices])
        exchanges.say(timeline, call, call.ts, "question", text)
    elif call.tool == "exit_plan_mode":
        exchanges.say(timeline, call, call.ts, "plan", first_text(arguments, "summary"))


def finish(timeline: Timeline, call: ToolCall, pending: Pending, ts: str | None, data: Data) -> None:
    result = data.result or Result()
    output = result.content or first_text(data.error, "message") or ""
    status = _status(data, pending, output)
    if status == "ok" and call.command:
        # A command that fails is still a success to the CLI.
        if data.shell_execution:
            call.exit_code = data.shell_execution.exit_code
        elif match := _EXIT_CODE.search(output[-200:]):
            call.exit_code = int(match[1])
        status = "failed" if call.exit_code else "ok"
    timeline.finish(call, ts, status, output)
    if status == "denied" or (call.tool == "exit_plan_mode" and not output.startswith("Plan approved")):
        said = pending.permission and pending.permission.feedback
        exchanges.say(
            timeline, call, ts, "refusal", said or ((match := _FEEDBACK.search(output)) and match[1])
        )
    elif call.tool == "ask_user" and (match := _ANSWER.match(output)):
        question = first_text(pending.arguments, "question", "message")
        exchanges.say(timeline, call, ts, "answer", exchanges.answers([(question, match[1])]))
    elif status == "ok" and call.action == "read" and call.path:
        timeline.read_file(call, call.path)
    elif status == "ok" and call.action == "edit":
        timeline.change_files(call, _changes(call, pending.arguments, result, timeline.sighting.cwd))


def _status(data: Data, pending: Pending, output: str) -> CallStatus:
    if data.success:
        return "ok"
    is_denied = first_text(data.error, "code") in ("denied", "rejected") or output.startswith(
        "The user rejected"
    )
    return "denied" if is_denied or (pending.permission and "denied" in pending.permission.kind) else "failed"


def _changes(call: ToolCall, arguments: Any, result: Result, cwd: str | None) -> list[diffs.Change]:
    if call.tool == "apply_patch":
        patch = arguments if isinstance(arguments, str) else first_text(arguments, "input", "patch")
        return diffs.patch_changes(patch or "", cwd)
    if not call.path:
        return []
    if "\n@@" in (result.detailed_content or ""):
        return [diffs.from_unified(call.path, result.detailed_content or "")]
    old, new = first_text(arguments, "old_str"), first_text(arguments, "new_str", "file_text")
    return [diffs.replaced(call.path, old or "", new or "")]
