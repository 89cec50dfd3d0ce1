"""Tool calls, which a chat tells of twice.

The reply shows each call as it runs, with a command's exit code and whether it was allowed. The finished request adds
the model's own arguments and what it was told in return. The two often have different ids.
"""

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
    workspaces,
)
from .records import Metadata, ModelCall, Part, markdown

__all__ = ["Made", "ModelCall", "add", "written"]

# Names are compared without their case, underscores and `copilot_`. Where the reply's differs, it is after the `=`.
_TOOLS: dict[Action, str] = {
    "read": "readfile read geterrors getchangedfiles",
    "edit": "createfile replacestringinfile=replacestring multireplacestringinfile=multireplacestring applypatch "
    "inserteditintofile=insertedit editnotebookfile=editnotebook editfile edit",
    "run": "runinterminal",
    "search": "grepsearch=findtextinfiles filesearch=findfiles semanticsearch=searchcodebase listdir=listdirectory "
    "listcodeusages",
    "web": "fetchwebpage",
    "delegate": "runsubagent",
    "wait": "getterminaloutput awaitterminal askquestions",
    "plan": "managetodolist",
}
_KNOWN = {
    name: (names.rpartition("=")[2], action)
    for action, tools in _TOOLS.items()
    for names in tools.split()
    for name in names.split("=")
}
_BY_DATA: dict[str, Action] = {"terminal": "run", "subagent": "delegate", "todoList": "plan"}
_DENIED, _SKIPPED = 0, 5
_FAILURE = re.compile(
    r"\s*(?:ERROR(?: while calling tool)?:|String replacement failed|Applying patch failed)"
)
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})\s*\Z")


def _known(name: str) -> tuple[str, Action]:
    plain = re.sub(r"^(?:copilot|vscode)_|[_ ]", "", name).lower()
    return _KNOWN.get(plain, (plain, "mcp" if name.startswith("mcp_") else "other"))


def _command(part: Part, *versions: str) -> str | None:
    return first_text(part.tool_specific_data.command_line, *versions) or part.tool_specific_data.command


def _paths(part: Part) -> list[str]:
    uris = part.invocation_message.get("uris") if isinstance(part.invocation_message, dict) else None
    return list(filter(None, map(workspaces.path_of, uris.values()))) if isinstance(uris, dict) else []


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


class Made:
    """The calls that the model made in one request, less those that were matched with a part of the reply."""

    def __init__(self, metadata: Metadata) -> None:
        self._left = [call for each in metadata.tool_call_rounds for call in each.tool_calls]
        self._results = metadata.tool_call_results
        for call in self._left:
            call.arguments = lenient.embedded(call.arguments)

    def behind(self, part: Part) -> ModelCall | None:
        by_id = (call for call in self._left if call.id.partition("__vscode")[0] == part.tool_call_id)
        alike = (call for call in self._left if _may_be(call, part))
        if call := next(by_id, None) or next(alike, None):
            self._left.remove(call)
        return call

    def unshown(self) -> list[ModelCall]:
        return self._left

    def output(self, call: ModelCall | None) -> str | None:
        result = self._results.get(call.id) if call else None
        return None if result is None else "\n".join(map(_rendered, exchanges.listed(result, "content")))


def _may_be(call: ModelCall, part: Part) -> bool:
    """A call with bad arguments is never shown, so order alone would pair the later ones wrongly."""
    if _known(call.name)[0] != _known(part.tool_id)[0]:
        return False
    command, path = first_text(call.arguments, "command"), first_text(call.arguments, "filePath")
    if command and (shown := _command(part, "original")):
        return command.strip() == shown.strip()
    return not (path and (paths := _paths(part))) or _file_name(path) in map(_file_name, paths)


def _rendered(node: Any) -> str:
    """A result is text, or the tree from which a prompt was rendered."""
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    text = first_text(node, "text") or _rendered(node.get("value") or node.get("node"))
    for child in exchanges.listed(node, "children"):
        breaks = isinstance(child, dict) and child.get("lineBreakBefore") and text and not text.endswith("\n")
        text += "\n" * bool(breaks) + _rendered(child)
    return text


def add(
    timeline: Timeline,
    native_id: str,
    ts: str | None,
    key: str | None,
    part: Part,
    made: ModelCall | None,
    output: str | None,
) -> ToolCall:
    data, name = part.tool_specific_data, part.tool_id or (made.name if made else "") or "unknown"
    arguments = made.arguments if made else data.raw_input or first_text(part.result_details, "input")
    is_mcp = first_text(part.source, "type") == "mcp"
    action = "mcp" if is_mcp else _BY_DATA.get(data.kind) or _known(name)[1]
    command = _command(part, "userEdited", "original") or first_text(arguments, "command")
    call = timeline.call(
        native_id, ts, name, action, input_text(arguments), command if action == "run" else None
    )
    call.copy_key, call.mcp_server = key, first_text(part.source, "label") if is_mcp else None
    if path := first_text(arguments, "filePath", "path") or next(iter(_paths(part)), None):
        call.path = None if action == "mcp" else diffs.absolute(path, timeline.sighting.cwd)
    if action == "plan":
        call.text = exchanges.checklist({"todos": [_step(each) for each in data.todo_list]})
    else:
        shown = None if path or call.command else markdown(part.past_tense_message or part.invocation_message)
        call.text = first_text(arguments, "explanation", "description", "query") or shown or None
    _finish(timeline, call, part, output)
    if call.status == "ok" and action == "read" and call.path:
        timeline.read_file(call, call.path)
    elif call.status == "ok" and action == "edit":
        timeline.change_files(call, _changes(arguments, timeline.sighting.cwd))
    return call


def _step(step: Any) -> dict[str, str | None]:
    return {"step": first_text(step, "title"), "status": (first_text(step, "status") or "").replace("-", "_")}


def _finish(timeline: Timeline, call: ToolCall, part: Part, output: str | None) -> None:
    data, details = part.tool_specific_data, part.result_details
    shown = markdown(data.terminal_command_output) or "\n".join(
        map(markdown, exchanges.listed(details, "output"))
    )
    output = output or shown or data.result
    call.exit_code = data.terminal_command_state.exit_code
    call.reported_duration_ms = data.terminal_command_state.duration
    if call.command and call.exit_code is None and (match := _EXIT_CODE.search((output or "")[-100:])):
        call.exit_code = int(match[1])
    consent = part.is_confirmed.get("type") if isinstance(part.is_confirmed, dict) else part.is_confirmed
    status: CallStatus = "ok"
    if consent in (_DENIED, _SKIPPED):
        status = "denied"
    elif (
        call.exit_code
        or (isinstance(details, dict) and details.get("isError"))
        or (call.exit_code is None and _FAILURE.match(output or ""))
    ):
        status = "failed"
    elif not (part.kind or part.is_confirmed or output):
        status = "aborted"
    timeline.finish(call, None, status, output)


def _changes(arguments: Any, cwd: str | None) -> list[diffs.Change]:
    if patch := first_text(arguments, "input"):
        return diffs.patch_changes(patch, cwd)
    hunks: dict[str, list[str]] = {}
    for each in exchanges.listed(arguments, "replacements") or [arguments]:
        old, new = first_text(each, "oldString"), first_text(each, "newString", "content")
        if (path := first_text(each, "filePath")) and (old or new):
            change = diffs.replaced(diffs.absolute(path, cwd), old or "", new or "")
            hunks.setdefault(change.path, []).append(change.hunks)
    return [diffs.Change(path, "\n".join(each)) for path, each in hunks.items()]


def written(call: ToolCall, path: str, edits: Any) -> FileTouch:
    """The editor's own record of an edit has the new text, but not what that replaced. So it is no diff."""
    call.path = call.path or path
    call.input = call.input or markdown(edits) or None
    return FileTouch(call.item_id, path, "write", call.thread_id, call.ts)
