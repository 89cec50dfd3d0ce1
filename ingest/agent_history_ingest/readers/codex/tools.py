"""Codex's tool calls: the model's own lines, and the items that describe the same calls again."""

import re
from typing import Any

from msgspec import Struct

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
    set_status,
    unwrapped,
)
from .records import Item, Part, Payload, text_and_images

_TOOLS: dict[Action, str] = {
    "run": "exec_command shell shell_command local_shell container.exec write_stdin exec",
    "edit": "apply_patch",
    "read": "view_image read_file",
    "search": "tool_search grep_files list_dir",
    "web": "web_search",
    "delegate": "spawn_agent send_input send_message followup_task resume_agent",
    "wait": "wait_agent wait request_user_input",
    "plan": "update_plan",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_HEADER = re.compile(
    r"(?:Chunk ID|Wall time|Exit code|Process (?:exited|running)|Script \w+)(?:.*\n){0,8}?Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Process exited with code|Exit code:) (-?\d{1,10})")
_WALL_TIME = re.compile(r"Wall time:? (\d{1,9}(?:\.\d+)?) seconds")
_STILL_RUNNING = re.compile(r"Process running with session ID (\d+)")
_ABORTED = re.compile(r"(?:Wall time: .*\n)?aborted(?: by user|$)")
_DENIED = re.compile(r".{0,80}rejected by (?:the )?user|patch rejected")
_FAILED = re.compile(
    r"apply_patch verification failed|failed to parse function arguments|unsupported (?:custom tool )?call"
    r"|Script failed|(?:exec_command|write_stdin) failed|execution error|failed in sandbox|tool call error"
)
_CUT_SHORT = re.compile(r"…\d+ (?:tokens|chars) truncated…|^Warning: truncated output")
_MOST_BACKGROUND = 8


class Calls(Struct, dict=True):
    cwd: str | None = None
    script: str | None = None
    """The item id of the latest code-mode script: only position links inner calls to it."""
    background: dict[str, ToolCall] = {}
    """Commands that outlived their call, by process session."""
    polls: dict[str, str] = {}
    asked: dict[str, str | None] = {}
    """The questions that wait for an answer, by id."""

    def __post_init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Drop what a checkpoint does not keep."""
        self.finished: dict[str, ToolCall] = {}
        self.early: dict[str, Item] = {}

    def start(self, timeline: Timeline, payload: Payload, ts: str | None) -> ToolCall:
        call_id = payload.call_id or payload.id or timeline.next_id("call")
        tool = payload.name or payload.type.removesuffix("_call")
        arguments = (
            payload.input
            if payload.input is not None
            else lenient.embedded(payload.arguments) or payload.action
        )
        namespace = payload.namespace or ""
        if namespace.startswith("mcp__"):
            tool = f"{namespace.rstrip('_')}__{tool}"
        call = self._open(timeline, call_id, ts, tool, arguments)
        if tool == "exec":
            self.script = call.item_id
        elif tool == "write_stdin" and isinstance(arguments, dict):
            session = self.polls[call_id] = str(arguments.get("session_id"))
            call.text = self.background[session].command if session in self.background else None
        elif tool == "update_plan":
            call.text = exchanges.checklist(arguments)
        elif tool == "request_user_input":
            exchanges.say(timeline, call, ts, "question", exchanges.questions(arguments))
            self.asked = {
                first_text(each, "id") or "": first_text(each, "question")
                for each in exchanges.listed(arguments, "questions")
            }
        elif payload.type in ("web_search_call", "image_generation_call"):
            # The server runs these, so no output line follows.
            timeline.finish(call, None, "failed" if payload.status == "failed" else "ok", None)
        return call

    def _open(self, timeline: Timeline, call_id: str, ts: str | None, tool: str, arguments: Any) -> ToolCall:
        action = _ACTIONS.get(tool) or ("mcp" if tool.startswith("mcp__") else "other")
        command = _command(arguments) if action == "run" else None
        if command and len(arguments) == 1:
            text: str | None = command
        else:
            text = (action == "edit" and first_text(arguments, "input", "patch")) or input_text(arguments)
        call = timeline.call(call_id, ts, tool, action, text, command)
        if action == "mcp":
            call.mcp_server = tool.split("__")[1]
        elif not command:
            call.path = first_text(arguments, "path", "file_path")
            call.text = first_text(arguments, "query", "url", "pattern", "task_name", "target", "id")
        return call

    def finish(self, timeline: Timeline, payload: Payload, ts: str | None) -> None:
        call_id = payload.call_id or ""
        text, shown = text_and_images(
            payload.output.text if isinstance(payload.output, Part) else payload.output
        )
        if payload.tools:
            text = input_text(payload.tools) or ""
        call = timeline.open_calls.get(call_id)
        if call is None:
            if text:
                timeline.say(timeline.next_id("output"), ts, "notice", text)
            return
        call.image_count, call.image_tokens = images.total(shown)
        status, output = self._outcome(call, text)
        timeline.finish(call, ts, status, output)
        self.finished[call_id] = call
        if call.action == "edit":
            changes = diffs.patch_changes(call.input or "", self.cwd)
            call.path = changes[0].path if changes else None
            timeline.change_files(call, changes if status == "ok" else [])
        elif call.action == "read" and call.path and status == "ok":
            timeline.read_file(call, diffs.absolute(call.path, self.cwd))
        elif call.tool == "spawn_agent":
            call.spawned_thread_id = first_text(lenient.embedded(output), "agent_id")
        elif call.tool == "request_user_input":
            exchanges.say(timeline, call, ts, "answer", self._answers(lenient.embedded(output)))
        elif (session := self.polls.pop(call_id, "")) in self.background and call.exit_code is not None:
            # The poll is what fails, as the model saw it; the command only learns its exit code.
            started = self.background.pop(session)
            started.exit_code = call.exit_code
            timeline.rows.append(started)
        if item := self.early.pop(call_id, None):
            self._enrich(timeline, call, item)

    def _answers(self, result: Any) -> str:
        given = result.get("answers") if isinstance(result, dict) else None
        asked, self.asked = self.asked, {}
        return exchanges.answers(
            (
                asked.get(name),
                [str(each).removeprefix("user_note: ") for each in exchanges.listed(answer, "answers")],
            )
            for name, answer in (given.items() if isinstance(given, dict) else ())
        )

    def _outcome(self, call: ToolCall, text: str) -> tuple[CallStatus, str]:
        header, output = "", text
        if match := _HEADER.match(text):
            header, output = match[0], text[match.end() :]
            if (seconds := _WALL_TIME.search(header)) and not _STILL_RUNNING.search(header):
                call.reported_duration_ms = round(float(seconds[1]) * 1000)
            if code := _EXIT_CODE.search(header):
                call.exit_code = int(code[1])
            elif call.command and (session := _STILL_RUNNING.search(header)):
                self.background[session[1]] = call
                if len(self.background) > _MOST_BACKGROUND:
                    del self.background[next(iter(self.background))]
        elif text.startswith('{"output"') and isinstance(wrapped := lenient.embedded(text), dict):
            output, metadata = first_text(wrapped, "output") or "", wrapped.get("metadata")
            code = metadata.get("exit_code") if isinstance(metadata, dict) else None
            call.exit_code = lenient.integer(code)
        elif _ABORTED.match(text):
            return "aborted", text
        elif _DENIED.match(text):
            return "denied", text
        if call.action == "run":
            call.output_truncated = "truncated" in output and bool(_CUT_SHORT.search(output))
        return "failed" if call.exit_code or _FAILED.match(text) else "ok", output

    def describe(self, timeline: Timeline, item: Item, ts: str | None) -> None:
        """Take what an item adds to its call, whichever of the two comes first."""
        call_id = item.id or ""
        if call := self.finished.get(call_id):
            self._enrich(timeline, call, item)
        elif call_id.startswith("exec-") and call_id not in timeline.open_calls:
            self.from_item(timeline, item, ts)
        else:
            self.early[call_id] = item

    def _enrich(self, timeline: Timeline, call: ToolCall, item: Item) -> None:
        if item.duration:
            call.reported_duration_ms = item.duration.secs * 1000 + item.duration.nanos // 1_000_000
        if item.status == "declined":
            set_status(call, "denied")
        elif item.type in ("McpToolCall", "FileChange") and call.status == "ok" and _has_failed(item):
            set_status(call, "failed")
        if item.type == "CommandExecution":
            if call.output_truncated and len(whole := _output_of(item)) > len(call.output or ""):
                call.output, call.output_chars = whole, len(whole)
            for parsed in item.parsed_cmd or ():
                if parsed.type == "read" and parsed.path and call.status == "ok":
                    timeline.read_file(call, diffs.absolute(parsed.path, self.cwd))
        elif item.changes and call.status == "ok":
            timeline.change_files(call, _changes(item))
        elif call.tool == "spawn_agent":
            call.spawned_thread_id = item.agent_thread_id or next(iter(item.receiver_thread_ids or []), None)

    def from_item(self, timeline: Timeline, item: Item, ts: str | None) -> ToolCall:
        """A call that has no lines of its own: one made inside a script, or told by the app-server."""
        arguments: Any = item.arguments
        if item.type == "CommandExecution":
            tool, arguments, output = "exec_command", {"cmd": item.command}, _output_of(item)
        elif item.type == "McpToolCall":
            tool, output = f"mcp__{item.server}__{item.tool}", _result_text(item.result)
        elif item.type == "FileChange":
            tool, output = "apply_patch", ""
        else:
            tool, arguments, output = item.tool or "web_search", {"query": item.query}, ""
        call = self._open(timeline, item.id or "", ts, tool, arguments)
        call.enclosing_item_id, call.exit_code = self.script, item.exit_code
        timeline.finish(call, None, "failed" if item.exit_code or _has_failed(item) else "ok", output)
        self._enrich(timeline, call, item)
        return call


def _command(arguments: Any) -> str | None:
    command = (arguments.get("cmd") or arguments.get("command")) if isinstance(arguments, dict) else None
    if isinstance(command, list):
        command = [str(word) for word in command]
    return unwrapped(command) if isinstance(command, str | list) else None


def _output_of(item: Item) -> str:
    output = lenient.embedded(bytes(item.aggregated_output).decode("utf-8", "replace"))
    return output if isinstance(output, str) else ""


def _mcp_result(result: Any) -> dict[str, Any]:
    inner = result.get("Ok", result) if isinstance(result, dict) else None
    return inner if isinstance(inner, dict) else {}


def _has_failed(item: Item) -> bool:
    result = _mcp_result(item.result)
    return item.status == "failed" or result.get("isError") is True or "Err" in result


def _result_text(result: Any) -> str:
    inner = _mcp_result(result)
    parts = inner["content"] if isinstance(inner.get("content"), list) else []
    return "\n".join(filter(None, [first_text(inner, "Err"), *(first_text(part, "text") for part in parts)]))


def _changes(item: Item) -> list[diffs.Change]:
    changes = []
    for path, change in sorted((item.changes or {}).items()):
        if change.unified_diff is not None:
            changes.append(diffs.Change(path, change.unified_diff.removesuffix("\n")))
        elif change.type == "delete":
            changes.append(diffs.replaced(path, change.content or "", ""))
        else:
            changes.append(diffs.replaced(path, "", change.content or ""))
    return changes
