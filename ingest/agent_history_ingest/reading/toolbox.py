"""Tool calls of the usual shape. Most agents name their tools differently, and their arguments alike."""

from collections.abc import Mapping
from typing import Any

from ..model.rows import Action, CallStatus, ToolCall
from . import diffs, exchanges
from .timeline import Timeline
from .tool_text import first_text, input_text

_PATHS = ("file_path", "path", "absolute_path", "dir_path")
_DESCRIPTIONS = ("description", "pattern", "query", "url", "task")
_OLD, _NEW = (
    ("old_string", "oldText", "old_text", "old_str"),
    ("new_string", "newText", "new_text", "new_str", "content"),
)


class Toolbox:
    """For one pass over a thread. `tools` gives each action's names, with spaces between.

    It holds an edit's arguments until `finish`, so a reader that ends its calls by itself says `finishes=False`.
    """

    def __init__(self, timeline: Timeline, tools: Mapping[Action, str], finishes: bool = True) -> None:
        self._timeline, self._finishes = timeline, finishes
        self._actions = {name: action for action, names in tools.items() for name in names.split()}
        self._edits: dict[str, Any] = {}

    def start(
        self, native_id: str, ts: str | None, name: str, arguments: Any, copy_key: str | None = None
    ) -> ToolCall:
        """Also says the question or the plan that the call carries."""
        timeline = self._timeline
        action = self._actions.get(name) or ("mcp" if name.startswith("mcp__") else "other")
        command = first_text(arguments, "command") if action == "run" else None
        text = command if command and len(arguments) == 1 else input_text(arguments)
        call = timeline.call(native_id, ts, name or "unknown", action, text, command)
        call.copy_key, call.text = copy_key, first_text(arguments, *_DESCRIPTIONS)
        if action == "mcp":
            call.mcp_server = name.split("__")[1]
        elif action == "skill":
            call.skill = call.text = first_text(arguments, "skill", "name")
        elif action == "plan":
            call.text = exchanges.checklist(arguments)
            exchanges.say(timeline, call, ts, "plan", first_text(arguments, "plan"))
        elif action == "wait":
            exchanges.say(timeline, call, ts, "question", exchanges.questions(arguments))
        elif path := first_text(arguments, *_PATHS):
            call.path = diffs.absolute(path, timeline.sighting.cwd)
        if action == "edit" and self._finishes:
            self._edits[call.item_id] = arguments
        return call

    def finish(
        self, call: ToolCall, ts: str | None, status: CallStatus, output: str | None, diff: str | None = None
    ) -> None:
        """Without a unified `diff`, an edit's change is made from its arguments."""
        timeline, arguments = self._timeline, self._edits.pop(call.item_id, None)
        timeline.finish(call, ts, status, output)
        timeline.advance(ts)
        if status == "ok" and call.path and call.action == "read":
            timeline.read_file(call, call.path)
        elif status == "ok" and call.path and call.action == "edit":
            change = diffs.from_unified(call.path, diff) if diff else _change(call.path, arguments)
            timeline.change_files(call, [change])


def _change(path: str, arguments: Any) -> diffs.Change:
    edits = exchanges.listed(arguments, "edits") or exchanges.listed(arguments, "content") or [arguments]
    each = [diffs.replaced(path, first_text(e, *_OLD) or "", first_text(e, *_NEW) or "") for e in edits]
    return diffs.Change(path, "\n".join(change.hunks for change in each))
