"""Qwen Code's tools, and what their results say."""

import re

from ...reader_api import Action, CallStatus, Timeline, Toolbox, ToolCall, exchanges, first_text, input_text
from .records import Function, Outcome

TOOLS: dict[Action, str] = {
    "read": "read_file read_many_files",
    "edit": "edit replace write_file notebook_edit",
    "run": "run_shell_command monitor",
    "search": "grep_search search_file_content glob list_directory lsp",
    "web": "web_fetch web_search",
    "delegate": "agent task",
    "wait": "ask_user_question",
    "plan": "todo_write enter_plan_mode exit_plan_mode",
    "skill": "skill",
}
_DENIED = re.compile(r"User did not allow|Plan execution was not approved|User declined to answer")
_ANSWERS = "User has provided the following answers:"
# Only the closing lines are the CLI's own: the command may have printed the same words.
_EXIT_CODE = re.compile(
    r"^Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*\Z", re.M
)


def finish(
    tools: Toolbox, timeline: Timeline, call: ToolCall, result: Function, outcome: Outcome, ts: str | None
) -> None:
    error, display = first_text(result.response, "error"), outcome.result_display
    output = error or first_text(result.response, "output") or input_text(result.response) or ""
    if call.command and (code := _EXIT_CODE.search(output[-500:])):
        call.exit_code = int(code[1])
    # A sub-agent's results have no status.
    status: CallStatus = "failed" if error or outcome.status == "error" or call.exit_code else "ok"
    if (status != "ok" or call.action in ("plan", "wait")) and _DENIED.search(output[:200]):
        status = "denied"
    elif outcome.status == "cancelled":
        status = "aborted"
    if call.command and isinstance(display, dict) and status in ("ok", "failed"):
        output = "\n".join(filter(None, [first_text(display, "output"), first_text(display, "error")]))
    if call.action == "delegate" and (kind := first_text(display, "subagentName")):
        call.spawned_thread_id = f"{kind}-{result.id}"
    call.reported_duration_ms = outcome.duration_ms
    tools.finish(call, ts, status, output, first_text(display, "fileDiff"))
    if call.action == "wait":
        exchanges.say(timeline, call, ts, "answer", output.partition(_ANSWERS)[2])
