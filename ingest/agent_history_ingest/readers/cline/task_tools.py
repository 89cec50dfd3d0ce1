"""The tool calls of an extension's task, as its messages describe them to the person."""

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
    lenient,
)

TOOLS: dict[Action, str] = {
    "read": "readFile",
    "edit": "editedExistingFile newFileCreated appliedDiff insertContent searchAndReplace fileDeleted",
    "run": "command",
    "search": "listFilesTopLevel listFilesRecursive listCodeDefinitionNames searchFiles codebaseSearch",
    "web": "webFetch webSearch browser_action_launch browser_action",
    "delegate": "newTask use_subagents",
    "wait": "readCommandOutput",
    "plan": "updateTodoList",
    "skill": "skill useSkill",
}
CALLS = ("tool", "command", "use_mcp_server", "browser_action_launch", "browser_action", "use_subagents")
_BLOCK = re.compile(
    r"^[-<]{3,} SEARCH>?\n(?::(?:start|end)_line:.*\n)*(?:-{7}\n)?((?:.*\n)*?)={3,}\n((?:.*\n)*?)[+>]{3,} REPLACE",
    re.M,
)
_HEADING = re.compile(r"\A\s*(?:\[.*?\] Result:\s*)?", re.S)
_DENIED = re.compile(r'The user denied this operation|\{"status": ?"denied"')
_FAILED = re.compile(r'The tool execution failed|\{"status": ?"error"|Error executing|Error:\n')
_RESUMPTION = re.compile(
    r"\s*(?:\[TASK RESUMPTION\]|New instructions for task continuation:|Task was interrupted before this tool call)"
)
_EXIT_CODE = re.compile(r"[Ee]xit code:? (-?\d{1,10})")


def described(kind: str, text: str) -> tuple[str, dict[str, Any]]:
    """The tool's name and its arguments."""
    if kind == "command":
        return kind, {"command": text.removesuffix("REQ_APP")}
    given = lenient.at(lenient.embedded(text)) or {"url": text}
    if kind == "use_mcp_server":
        name = first_text(given, "toolName", "uri") or ""
        return f"mcp__{first_text(given, 'serverName')}__{name}", {"arguments": given.get("arguments")}
    name, batch = first_text(given, "tool") or kind, exchanges.listed(given, "batchFiles")
    left_out = {
        "tool",
        "originalContent",
        "operationIsLocatedInWorkspace",
        "isOutsideWorkspace",
        "isProtected",
    }
    # Of any other tool, `content` is the result.
    left_out |= set() if name in f"{TOOLS['edit']} newTask".split() else {"content"}
    arguments = {key: value for key, value in given.items() if key not in left_out}
    return name, ({"path": first_text(batch[0], "path")} if batch else {}) | arguments


def _diff_of(arguments: Any) -> str | None:
    """None for a whole file's text."""
    given = (first_text(arguments, name) or "" for name in ("content", "diff"))
    for text in (each.replace("\r\n", "\n") for each in given):
        if blocks := _BLOCK.findall(text):
            return "\n".join(diffs.replaced("", old, new).hunks for old, new in blocks)
        if re.search(r"^@@ -\d", text, re.M):
            return text
    return None


def finish(
    tools: Toolbox,
    timeline: Timeline,
    call: ToolCall,
    arguments: dict[str, Any],
    ts: str | None,
    status: CallStatus,
    output: str | None,
) -> None:
    """One call of Roo Code's can read or edit several files."""
    tools.finish(call, ts, status, output, _diff_of(arguments))
    if status != "ok":
        return
    for path, _ in _batch(arguments, "batchFiles", timeline)[1:]:
        timeline.read_file(call, path)
    edited = _batch(arguments, "batchDiffs", timeline)
    timeline.change_files(call, [diffs.from_unified(path, _diff_of(each) or "") for path, each in edited])


def _batch(arguments: dict[str, Any], name: str, timeline: Timeline) -> list[tuple[str, Any]]:
    named = ((first_text(each, "path"), each) for each in exchanges.listed(arguments, name))
    return [(diffs.absolute(path, timeline.sighting.cwd), each) for path, each in named if path]


def is_resumption(request: str) -> bool:
    """Whether it takes up a task that was stopped before its call had a result. A result would come first."""
    return bool(_RESUMPTION.match(request))


def outcome(request: str, is_command: bool) -> tuple[CallStatus, int | None]:
    """From how the result opens, not from what a file or a command says. Many releases give no exit code."""
    opening = _HEADING.sub("", request)[:400].partition("\nOutput:")[0]
    code = int(found[1]) if is_command and (found := _EXIT_CODE.search(opening)) else None
    if _DENIED.match(opening):
        return "denied", code
    return "failed" if code or _FAILED.match(opening) else "ok", code
