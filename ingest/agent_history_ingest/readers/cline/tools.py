"""The command line's tools. One call can hold several files or commands, and has a result for each."""

import re
from typing import Any

from ...reader_api import (
    Action,
    CallStatus,
    Timeline,
    Toolbox,
    ToolCall,
    diffs,
    exchanges,
    first_text,
    input_text,
    lenient,
)
from .records import Block

TOOLS: dict[Action, str] = {
    "read": "read_files",
    "edit": "editor apply_patch",
    "run": "run_commands",
    "search": "search_codebase",
    "web": "fetch_web_content",
    "delegate": "spawn_agent team_spawn_teammate team_run_task",
    "wait": "ask_question team_await_runs",
    "skill": "skills",
}
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})")
_DENIED = re.compile(r"rejected by the user|denied by user")


def start(tools: Toolbox, timeline: Timeline, block: Block, name: str, ts: str | None, key: str) -> ToolCall:
    arguments, asked = block.input, first_text(block.input, "question")
    if commands := [_text(each, "command") for each in exchanges.listed(arguments, "commands")]:
        arguments = {"command": "\n".join(commands)}
    call = tools.start(block.id or name, ts, block.name, arguments, key)
    if paths := _paths(block.input, timeline):
        call.path = paths[0]
    if asked and call.action == "wait":
        choices = (f"- {each}" for each in exchanges.listed(arguments, "options"))
        exchanges.say(timeline, call, ts, "question", "\n".join([asked, *choices]))
    return call


def _text(value: Any, name: str) -> str:
    return value if isinstance(value, str) else first_text(value, name) or ""


def _paths(arguments: Any, timeline: Timeline) -> list[str]:
    named = (_text(each, "path") for each in exchanges.listed(arguments, "files"))
    return [diffs.absolute(path, timeline.sighting.cwd) for path in named if path]


def finish(
    tools: Toolbox, timeline: Timeline, call: ToolCall, arguments: Any, block: Block, ts: str | None
) -> None:
    content = block.content
    if isinstance(content, str) and isinstance(inner := lenient.embedded(content), dict):
        content = inner
    parts = content if isinstance(content, list) else [content]
    failures = [each for each in parts if isinstance(each, dict) and each.get("success") is False]
    output = "\n".join(map(_output, parts))
    status: CallStatus = "failed" if failures or block.is_error else "ok"
    if status == "failed" and _DENIED.search(output[:300]):
        status = "denied"
    if call.command and (code := _EXIT_CODE.match(first_text(next(iter(failures), None), "error") or "")):
        call.exit_code = int(code[1])
    tools.finish(call, ts, status, output)
    if status == "ok":
        for path in _paths(arguments, timeline)[1:]:
            timeline.read_file(call, path)
        if call.tool == "apply_patch":
            timeline.change_files(call, diffs.patch_changes(_text(arguments, "input"), timeline.sighting.cwd))
        elif call.tool == "ask_question":
            exchanges.say(timeline, call, ts, "answer", output)


def _output(part: Any) -> str:
    return first_text(part, "result", "text", "error") or input_text(part) or ""
