"""Claude Code's tool calls and their results."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...reader_api import (
    Action,
    CallStatus,
    Timeline,
    ToolCall,
    diffs,
    exchanges,
    first_text,
    git_refs,
    images,
    input_text,
    lenient,
)
from .prompts import text_and_images
from .records import Block, Line, ToolResult, agent_thread_id

_SEARCH_RESULT = re.compile(r"^(?:Links: \[|No links found\.$)", re.M)
_TOOLS: dict[Action, str] = {
    "read": "Read NotebookRead",
    "edit": "Edit MultiEdit Write NotebookEdit",
    "run": "Bash PowerShell BashOutput KillShell KillBash",
    "search": "Grep Glob LS LSP ToolSearch",
    "web": "WebSearch WebFetch web_search web_fetch",
    "delegate": "Agent Task SendMessage Workflow advisor",
    "wait": "TaskOutput Monitor AskUserQuestion",
    "plan": "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet EnterPlanMode ExitPlanMode exit_plan_mode",
    "skill": "Skill SlashCommand",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_SAVED_TO = re.compile(r"saved to: (.+)")
# When one of several calls that were made together fails, the others are cancelled.
_ABORTED = ("[Request interrupted", "<tool_use_error>Sibling tool call errored")
_DENIAL = re.compile(r"The user doesn't want to|Permission to use |Claude requested permissions")
_CUT_SHORT = re.compile(r"\[\d+ (?:lines|characters) truncated\]")
_MOST_PERSISTED_BYTES = 64 * 1024**2

SideFile = Callable[[str], Path | None]


def start(timeline: Timeline, block: Block, native_id: str, ts: str | None) -> ToolCall:
    tool, arguments = block.name or "unknown", block.input
    action = _ACTIONS.get(tool) or ("mcp" if tool.startswith("mcp__") else "other")
    command = first_text(arguments, "command") if action == "run" else None
    text = command if command and len(arguments) == 1 else input_text(arguments)
    call = timeline.call(native_id, ts, tool, action, text, command)
    if action == "mcp":
        call.mcp_server = tool.split("__")[1]
    elif tool == "TodoWrite":
        call.text = exchanges.checklist(arguments)
    elif action == "skill":
        call.skill = call.text = first_text(arguments, "skill", "command")
    else:
        call.path = first_text(arguments, "file_path", "notebook_path", "path")
        call.text = first_text(arguments, "description", "pattern", "query", "url", "to", "subject")
    return call


def edit_in(call: ToolCall, arguments: Any) -> diffs.Change | None:
    """What an edit's own arguments say it changes, for a result that comes without a patch."""
    if not call.path or not isinstance(arguments, dict):
        return None
    edits = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    pairs = [
        (first_text(edit, "old_string"), first_text(edit, "new_string", "content", "new_source"))
        for edit in edits
    ]
    hunks = [diffs.replaced(call.path, old or "", new or "").hunks for old, new in pairs]
    return diffs.Change(call.path, "\n".join(hunks))


def finish(
    timeline: Timeline,
    call: ToolCall,
    arguments: Any,
    block: Block,
    line: Line,
    ts: str | None,
    side_file: SideFile,
) -> None:
    detail = line.tool_use_result if isinstance(line.tool_use_result, ToolResult) else None
    output, estimates = text_and_images(block.content)
    if estimates:
        call.image_count, call.image_tokens = images.total(estimates)
    status = _status(block, line, detail, output)
    if call.command:
        if status == "ok":
            call.exit_code = None if detail and (detail.background_task_id or detail.interrupted) else 0
        elif match := _EXIT_CODE.match(output):
            call.exit_code = int(match[1])
        call.output_truncated = " truncated]" in output and bool(_CUT_SHORT.search(output))
    if output.startswith("<persisted-output>"):
        call.output_truncated = True
        output = _persisted(output, detail, side_file)
    timeline.finish(call, ts, status, output)
    if status == "ok" and call.path:
        if call.action == "read":
            timeline.read_file(call, call.path)
        elif call.action == "edit":
            change = _patch(call.path, detail) or edit_in(call, arguments)
            timeline.change_files(call, [change] if change else [])
    if detail:
        _note_links(timeline, call, detail, line)


def _status(block: Block, line: Line, detail: ToolResult | None, output: str) -> CallStatus:
    if not block.is_error:
        return "ok"
    stopped = line.tool_call_ended == "stopped_during_run" or (detail and detail.interrupted)
    if stopped or output.startswith(_ABORTED):
        return "aborted"
    return "denied" if line.tool_denial_kind or _DENIAL.match(output) else "failed"


def _persisted(preview: str, detail: ToolResult | None, side_file: SideFile) -> str:
    named = (detail and detail.persisted_output_path) or ((match := _SAVED_TO.search(preview)) and match[1])
    # The path is the writing machine's, and in a fork the parent's: only its last part means anything here.
    if named and (path := side_file(named.strip().replace("\\", "/").rpartition("/")[2])):
        with path.open("rb") as file:
            return file.read(_MOST_PERSISTED_BYTES).decode("utf-8", "replace")
    kept = lenient.embedded(bytes(detail.stdout).decode("utf-8", "replace")) if detail else None
    return kept if isinstance(kept, str) and len(kept) > len(preview) else preview


def _patch(path: str, detail: ToolResult | None) -> diffs.Change | None:
    if not detail or not detail.structured_patch:
        return None
    lines = []
    for hunk in detail.structured_patch:
        lines.append(f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@")
        lines += hunk.lines
    return diffs.Change(path, "\n".join(lines))


def _note_links(timeline: Timeline, call: ToolCall, detail: ToolResult, line: Line) -> None:
    if detail.agent_id and call.action == "delegate":
        call.spawned_thread_id = agent_thread_id(detail.agent_id, line.session_id)
    if git := detail.git_operation:
        if git.commit and git.commit.sha:
            timeline.rows.append(git_refs.commit(call, git.commit.sha, git.commit.branch))
        if git.pr and git.pr.url:
            timeline.rows.extend(git_refs.pull_requests(call.thread_id, call.item_id, call.ts, git.pr.url))


def web_searches(call: ToolCall, detail: ToolResult | None) -> int:
    """The request that runs them leaves no line. Without a count, each has one object among the results."""
    if call.tool != "WebSearch":
        return 0
    if detail is None:  # A sub-agent's progress lines keep only the text, in which each has a line.
        return len(_SEARCH_RESULT.findall(call.output or ""))
    if detail.search_count is not None:
        return detail.search_count
    results = lenient.embedded(bytes(detail.results).decode("utf-8", "replace"))
    return sum(isinstance(each, dict) for each in results) if isinstance(results, list) else 0
