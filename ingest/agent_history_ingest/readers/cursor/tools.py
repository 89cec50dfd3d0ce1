"""Cursor's tool calls, whose names differ between the editor and the command line."""

import re
from typing import Any

from ...reader_api import (
    Action,
    CallStatus,
    FileTouch,
    Timeline,
    ToolCall,
    diffs,
    exchanges,
    first_text,
    input_text,
    lenient,
)

_TOOLS: dict[Action, str] = {
    "read": "read readfile readlints",
    "edit": "write writefile strreplace searchreplace edit editfile multiedit applypatch delete deletefile "
    "editnotebook reapply",
    "run": "shell bash runterminalcmd runterminalcommand writeshellstdin",
    "search": "grep grepsearch rg ripgreprawsearch glob globfilesearch filesearch ls listdir codebasesearch "
    "semanticsearch semanticsearchfull",
    "web": "websearch webfetch",
    "delegate": "task subagent",
    "wait": "await awaitshell askquestion",
    "plan": "todowrite todoread createplan switchmode",
    "mcp": "callmcptool fetchmcpresource listmcpresources",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_SPELLING = re.compile(r"_v\d+$|_")
_PATHS = ("path", "file_path", "target_file", "targetFile", "relativeWorkspacePath", "target_notebook")
_SUMMARIES = ("description", "pattern", "glob_pattern", "globPattern", "query", "search_term", "url")
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})\b")


def start(timeline: Timeline, native_id: str, ts: str | None, name: str | None, arguments: Any) -> ToolCall:
    tool = name or "unknown"
    is_mcp = tool.startswith(("mcp_", "mcp-"))
    action = "mcp" if is_mcp else _ACTIONS.get(_SPELLING.sub("", tool).lower(), "other")
    command = first_text(arguments, "command") if action == "run" else None
    call = timeline.call(native_id, ts, tool, action, input_text(arguments), command)
    if action == "mcp":
        named = re.split(r"[_-]+", tool)[1] if is_mcp else None
        call.mcp_server = named or first_text(arguments, "server")
    else:
        call.path, call.text = first_text(arguments, *_PATHS), first_text(arguments, *_SUMMARIES)
    if action == "plan":
        call.text = exchanges.checklist(arguments) or call.text
        exchanges.say(timeline, call, ts, "plan", first_text(arguments, "plan"))
    elif action == "wait":
        exchanges.say(timeline, call, ts, "question", exchanges.questions(arguments))
    return call


def finish(timeline: Timeline, call: ToolCall, arguments: Any, status: CallStatus, result: Any) -> None:
    detail = lenient.embedded(result) if call.command else result
    output = first_text(detail, "output", "contents") or input_text(result)
    if call.command:
        code = detail.get("exitCode") if isinstance(detail, dict) else None
        if code is None and (match := _EXIT_CODE.match(output or "")):
            code = int(match[1])
        call.exit_code = lenient.integer(code)
    if status == "ok" and isinstance(detail, dict) and detail.get("rejected") is True:
        status = "denied"
    elif status == "ok" and call.exit_code:
        status = "failed"
    timeline.finish(call, None, status, output)
    if status == "ok":
        touch_files(timeline, call, arguments)


def touch_files(timeline: Timeline, call: ToolCall, arguments: Any) -> None:
    cwd = timeline.sighting.cwd
    path = call.path and diffs.absolute(call.path, cwd)
    if call.action == "read" and path:
        timeline.read_file(call, path)
    elif call.action == "edit":
        patch = arguments if isinstance(arguments, str) else first_text(arguments, "patch", "input")
        old = first_text(arguments, "old_string", "oldString")
        new = first_text(arguments, "new_string", "newString", "contents", "content", "code_edit")
        streamed = first_text(arguments, "streamingContent")
        if path and streamed:
            is_diff = streamed.startswith(("@@", "--- "))
            change = diffs.from_unified(path, streamed) if is_diff else diffs.replaced(path, "", streamed)
            timeline.change_files(call, [change])
        elif patch:
            timeline.change_files(call, diffs.patch_changes(patch, cwd))
        elif path and (old or new):
            timeline.change_files(call, [diffs.replaced(path, old or "", new or "")])
        elif path:
            timeline.rows.append(FileTouch(call.item_id, path, "write", call.thread_id, call.ts))
