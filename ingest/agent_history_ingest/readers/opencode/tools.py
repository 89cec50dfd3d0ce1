"""OpenCode's tool calls. 2.x renamed tools and arguments, and migrated rows keep the old names."""

import re
from typing import Any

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
from .records import Failure, Part, ToolState

_TOOLS: dict[Action, str] = {
    "read": "read",
    "edit": "edit multiedit write patch apply_patch",
    "run": "bash shell",
    "search": "grep glob list lsp",
    "web": "webfetch websearch codesearch",
    "delegate": "task subagent",
    "wait": "question",
    "plan": "todowrite todoread plan_enter plan_exit",
    "skill": "skill",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_DENIED = re.compile(r"The user (?:rejected permission|has specified a rule|dismissed)|permission\.")
_ABORTED = re.compile(r"Tool execution (?:was )?(?:aborted|interrupted)|aborted$")


def add_call(timeline: Timeline, native_id: str, ts: str | None, part: Part) -> ToolCall:
    state, tool = part.state, part.name or part.tool or "unknown"
    arguments, details, cwd = state.input, state.metadata or state.structured, timeline.sighting.cwd
    action = _ACTIONS.get(tool, "other")
    command = first_text(arguments, "command") if action == "run" else None
    text = command if command and len(arguments) == 1 else input_text(arguments)
    wanted = first_text(arguments, "tool") if tool == "invalid" else None
    call = timeline.call(native_id, ts, wanted or tool, action, text, command)
    if path := first_text(arguments, "filePath", "path"):
        call.path = diffs.absolute(path, cwd)
    call.text = first_text(arguments, "description", "pattern", "query", "url")
    if action == "skill":
        call.skill = call.text = first_text(arguments, "name", "id")
    elif tool == "todowrite":
        call.text = exchanges.checklist(arguments)
    elif action == "delegate":
        call.spawned_thread_id = first_text(details, "sessionId", "sessionID")
    if state.status not in ("completed", "error"):
        return call
    if command:
        call.exit_code = lenient.integer(details.get("exit"))
    if isinstance(truncated := details.get("truncated"), bool):
        call.output_truncated = truncated
    pictures = [each for each in (*state.content, *state.attachments) if each.mime.startswith("image/")]
    images.count(call, (each.uri or each.url for each in pictures))
    failure = Failure(message=state.error) if isinstance(state.error, str) else state.error or Failure()
    status = _status(state, failure, bool(call.exit_code) or tool == "invalid")
    texts = [state.output, *(each.text for each in state.content), failure.message]
    output = "\n".join(filter(None, texts)) or first_text(details, "content", "output") or ""
    timeline.finish(call, times.from_epoch_ms(part.time.completed or state.time.end), status, output)
    if status == "ok" and action == "read" and call.path:
        timeline.read_file(call, call.path)
    elif status == "ok" and action == "edit":
        timeline.change_files(call, _changes(call.path, arguments, details, cwd))
    return call


def add_dialogue(timeline: Timeline, call: ToolCall, part: Part) -> None:
    state = part.state
    ended = times.from_epoch_ms(part.time.completed or state.time.end) or call.ts
    if call.tool == "question":
        exchanges.say(timeline, call, call.ts, "question", exchanges.questions(state.input))
        asked = (first_text(each, "question") for each in exchanges.listed(state.input, "questions"))
        given = exchanges.listed(state.metadata or state.structured, "answers")
        exchanges.say(timeline, call, ended, "answer", exchanges.answers(zip(asked, given, strict=False)))
    if call.status == "denied":
        exchanges.say(
            timeline, call, ended, "refusal", (call.output or "").partition("following feedback:")[2]
        )


def _status(state: ToolState, failure: Failure, failed_anyway: bool) -> CallStatus:
    if state.status != "error":
        return "failed" if failed_anyway else "ok"
    signs = (failure.type or "", failure.message or "")
    if any(map(_DENIED.match, signs)):
        return "denied"
    return "aborted" if any(map(_ABORTED.match, signs)) else "failed"


def _changes(
    path: str | None, arguments: Any, details: dict[str, Any], cwd: str | None
) -> list[diffs.Change]:
    files = details["files"] if isinstance(details.get("files"), list) else []
    patches = [(first_text(f, "movePath", "filePath", "file"), first_text(f, "patch", "diff")) for f in files]
    if found := [diffs.from_unified(diffs.absolute(name, cwd), p) for name, p in patches if name and p]:
        return found
    if patch := first_text(arguments, "patchText"):
        return diffs.patch_changes(patch, cwd)
    if not path:
        return []
    if diff := first_text(details, "diff"):
        return [diffs.from_unified(path, diff)]
    old, new = first_text(arguments, "oldString"), first_text(arguments, "newString", "content")
    return [diffs.replaced(path, old or "", new or "")]
