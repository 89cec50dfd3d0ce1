"""Gemini CLI's tool calls and their results."""

import re

from ...reader_api import (
    Action,
    CallStatus,
    Timeline,
    ToolCall,
    diffs,
    exchanges,
    first_text,
    images,
    input_text,
    lenient,
    times,
)
from .records import Call, Display, parts_of, pictures_in, text_of

_TOOLS: dict[Action, str] = {
    "read": "read_file read_many_files",
    "edit": "replace write_file",
    "run": "run_shell_command",
    "search": "grep_search search_file_content glob list_directory",
    "web": "web_fetch google_web_search",
    "delegate": "invoke_agent delegate_to_agent codebase_investigator",
    "wait": "ask_user",
    "plan": "write_todos enter_plan_mode exit_plan_mode",
    "skill": "activate_skill",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_MCP_SERVER = re.compile(r"\((.+) MCP Server\)$")
# Only the closing lines are the CLI's own: the command may have printed the same words.
_EXIT_CODE = re.compile(
    r"^Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*\Z", re.M
)
_DENIAL = re.compile(r"User (?:denied|did not allow)|denied by policy")
_STATUSES: dict[str, CallStatus] = {"success": "ok", "error": "failed", "cancelled": "aborted"}


def start(timeline: Timeline, native_id: str, ts: str | None, record: Call) -> ToolCall:
    arguments, server = record.args, _MCP_SERVER.search(record.display_name[-200:])
    action = _ACTIONS.get(record.name) or ("mcp" if server or record.name.startswith("mcp_") else "other")
    command = first_text(arguments, "command") if action == "run" else None
    text = command if command and len(arguments) == 1 else input_text(arguments)
    call = timeline.call(native_id, ts, record.name, action, text, command)
    if action == "mcp":
        call.mcp_server = server[1] if server else record.name.split("_")[1]
    elif action == "skill":
        call.skill = call.text = first_text(arguments, "name")
    elif record.name == "write_todos":
        call.text = exchanges.checklist(arguments)
    elif record.name == "ask_user":
        exchanges.say(timeline, call, ts, "question", exchanges.questions(arguments))
    else:
        call.text = first_text(arguments, "description", "instruction", "pattern", "query", "agent_name")
        if path := first_text(arguments, "file_path", "absolute_path", "dir_path", "path"):
            call.path = diffs.absolute(path, timeline.sighting.cwd)
    return call


def finish(timeline: Timeline, call: ToolCall, record: Call) -> None:
    """Give the call its result, if the record has one yet."""
    if record.agent_id:
        call.spawned_thread_id, call.action = record.agent_id, "delegate"
    if (status := _STATUSES.get(record.status)) is None:
        return
    output = _output(record)
    if status != "ok" and _DENIAL.search(output[:300]):
        status = "denied"
    elif status == "ok" and call.command:
        # A command that fails still has the status `success`.
        if match := _EXIT_CODE.search(output[-500:]):
            call.exit_code = int(match[1])
        elif not (isinstance(record.args, dict) and record.args.get("is_background")):
            call.exit_code = 0
        status = "failed" if call.exit_code else "ok"
    images.count(call, pictures_in(record.result))
    timeline.finish(call, times.normalised(record.timestamp), status, output)
    _add_dialogue(timeline, call, record, output)
    if status == "ok" and call.path and call.action == "read":
        timeline.read_file(call, call.path)
    elif status == "ok" and call.path and call.action == "edit":
        timeline.change_files(call, [_change(call.path, record)])


def _add_dialogue(timeline: Timeline, call: ToolCall, record: Call, output: str) -> None:
    ts = times.normalised(record.timestamp) or call.ts
    if record.name == "exit_plan_mode":
        reason = output.partition("User feedback:")[2].partition("\n\nThe plan is stored at")[0]
        exchanges.say(timeline, call, ts, "refusal", reason)
    elif record.name == "ask_user" and isinstance(result := lenient.embedded(output), dict):
        asked = enumerate(exchanges.listed(record.args, "questions"))
        pairs = (
            (first_text(each, "question"), first_text(result.get("answers"), str(n))) for n, each in asked
        )
        exchanges.say(timeline, call, ts, "answer", exchanges.answers(pairs))


def _output(record: Call) -> str:
    responses = [
        part.function_response.response for part in parts_of(record.result) if part.function_response
    ]
    texts = [first_text(each, "output", "error") or input_text(each) for each in responses]
    output = "\n".join(filter(None, [*texts, text_of(record.result)]))
    if output.startswith("<untrusted_context>"):
        output = output.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip("\n")
    if record.name == "run_shell_command":
        output = output.removeprefix("Output: ")
    return output or (record.result_display if isinstance(record.result_display, str) else "")


def _change(path: str, record: Call) -> diffs.Change:
    display = record.result_display
    if isinstance(display, Display) and display.file_diff:
        return diffs.from_unified(display.file_path or path, display.file_diff)
    old, new = first_text(record.args, "old_string"), first_text(record.args, "new_string", "content")
    return diffs.replaced(path, old or "", new or "")
