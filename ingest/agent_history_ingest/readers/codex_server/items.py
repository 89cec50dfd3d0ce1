"""The server's items as rows. Calls are put into the rollout's shape, and read as a rollout's are."""

import re

import msgspec

from ...reader_api import Timeline, set_status, times
from ..codex import records as rollout
from ..codex.dialogue import Dialogue, started
from ..codex.tools import Calls
from .records import Item, Tagged

_CALL_TYPES = {
    "commandExecution": "CommandExecution",
    "fileChange": "FileChange",
    "mcpToolCall": "McpToolCall",
    "webSearch": "WebSearch",
}
_TOOLS = {"imageView": "view_image", "imageGeneration": "image_generation", "sleep": "sleep"}
_RESTATED = ("exitedReviewMode", "functionCallOutput", "subAgentActivity")
_CAPITAL = re.compile("[A-Z]")


def snake_case(name: str) -> str:
    return _CAPITAL.sub(lambda capital: f"_{capital[0].lower()}", name)


def _text(parts: list[Tagged] | list[Tagged | str] | list[str]) -> str:
    return "\n".join(filter(None, (part if isinstance(part, str) else part.text for part in parts)))


def take(timeline: Timeline, dialogue: Dialogue, item: Item, ts: str | None) -> bool:
    """False for a type that is not known."""
    if item.type == "userMessage":
        shown = [part for part in item.content if isinstance(part, Tagged) and "image" in part.type.lower()]
        dialogue.prompt(timeline, _text(item.content), [None] * len(shown), ts)
    elif item.type in ("agentMessage", "plan"):
        if item.text:
            timeline.say(item.id or timeline.next_id("message"), ts, "message", item.text)
    elif item.type == "reasoning":
        if text := _text(item.summary) or _text(item.content):
            timeline.say(item.id or timeline.next_id("reasoning"), ts, "reasoning", text)
    elif item.type == "hookPrompt":
        timeline.say(timeline.next_id("context"), ts, "context", _text(item.fragments))
        started(timeline, "hook")
    elif item.type == "enteredReviewMode":
        timeline.say(timeline.next_id("notice"), ts, "notice", f"/review {item.review or ''}".strip())
        started(timeline, "review")
    elif item.type == "contextCompaction":
        timeline.event(timeline.next_id("compaction"), ts, "compaction")
        started(timeline, "compaction")
    elif item.source == "userShell":
        text = f"$ {item.command}\n{item.aggregated_output or ''}"
        timeline.say(timeline.next_id("context"), ts, "notice", text)
        started(timeline, "shell")
    elif item.type in _CALL_TYPES or item.type in _TOOLS or item.type.endswith("ToolCall") or item.spawned:
        _call(timeline, item, ts)
    else:
        return item.type in _RESTATED
    return True


def _call(timeline: Timeline, item: Item, ts: str | None) -> None:
    calls, call_id = Calls(timeline.sighting.cwd), item.id or timeline.next_id("call")
    if item.type in _CALL_TYPES:
        call = calls.from_item(timeline, _as_in_rollout(item, call_id), ts)
    else:
        tool = "spawn_agent" if item.spawned else _TOOLS.get(item.type) or item.tool or item.type
        if item.type == "collabAgentToolCall":
            tool = "wait_agent" if tool == "wait" else snake_case(tool)
        given = {name: value for name, value in [("path", item.path), ("message", item.prompt)] if value}
        line = rollout.Payload(call_id=call_id, name=tool, arguments=item.arguments or given)
        call = calls.start(timeline, line, ts)
        calls.finish(timeline, rollout.Payload(call_id=call_id, output=_text(item.content_items)), ts)
        call.spawned_thread_id = item.spawned
        if item.status == "failed":
            set_status(call, "failed")
    call.duration_ms = times.ms_between(
        times.from_epoch_ms(item.started_at_ms), times.from_epoch_ms(item.completed_at_ms)
    )
    if item.status in ("inProgress", "interrupted"):
        set_status(call, "running" if item.status == "inProgress" else "aborted")


def _as_in_rollout(item: Item, call_id: str) -> rollout.Item:
    duration = None
    if item.duration_ms is not None:
        duration = rollout.Duration(item.duration_ms // 1000, item.duration_ms % 1000 * 1_000_000)
    changes = {
        change.path: rollout.FileChange("update", unified_diff=change.diff)
        if change.kind.type == "update"
        else rollout.FileChange(change.kind.type, content=change.diff)
        for change in item.changes
    }
    return rollout.Item(
        _CALL_TYPES[item.type],
        call_id,
        status=item.status,
        command=item.command,
        parsed_cmd=[rollout.ParsedCommand(action.type, action.path) for action in item.command_actions],
        exit_code=item.exit_code,
        aggregated_output=msgspec.Raw(msgspec.json.encode(item.aggregated_output or "")),
        duration=duration,
        changes=changes,
        server=item.server,
        tool=item.tool,
        arguments=item.arguments,
        result={"Err": item.error.message} if item.error else msgspec.to_builtins(item.result),
        query=item.query,
    )
