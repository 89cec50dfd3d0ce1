"""The parts of a reply, as items.

A reply is written again as it grows, and its parts have no ids. So a text is named after the call that it follows.
"""

from collections import Counter
from typing import Any

from ...reader_api import (
    Claim,
    Form,
    MessageKind,
    Reading,
    Response,
    Sighting,
    Timeline,
    ToolCall,
    attribute,
    exchanges,
    first_text,
    lenient,
    times,
    workspaces,
)
from . import tools
from .records import Part, Request, Result, markdown

_EDITS = ("textEditGroup", "notebookEditGroup", "externalEdit")
_AROUND_AN_EDIT = (*_EDITS, "codeblockUri", "undoStop")
_NOTICES = ("warning", "info", "systemNotification")
_ONLY_SHOWN = frozenset(
    [
        "prepareToolInvocation",
        "codeblockUri",
        "undoStop",
        "mcpServersStarting",
        "progressMessage",
        "progressTask",
        "progressTaskSerialized",
        "elicitation",
        "elicitationSerialized",
        "command",
        "extensions",
        "treeData",
        "multiDiffData",
        "workspaceEdit",
        "clearToPreviousToolInvocation",
        "autoModeResolution",
        "disabledClaudeHooks",
        "pullRequest",
    ]
)


class Reply:
    def __init__(
        self,
        reading: Reading,
        timeline: Timeline,
        request: Request,
        key: str | None,
        response: Response | None,
    ) -> None:
        self._reading, self._timeline, self._key, self._response = reading, timeline, key, response
        self._parts = [
            Part(value=each) if isinstance(each, str) else _part(each) for each in request.response
        ]
        self._metadata = (request.result or Result()).metadata
        self._made = tools.Made(self._metadata)
        self._prefix = (timeline.turn_id or "")[len(timeline.thread_id) + 1 :]
        self._after, self._numbers = "start", Counter[str]()
        self._pieces: list[str] = []
        self._last_call: ToolCall | None = None
        self._children: dict[str | None, Timeline] = {}
        self._results: list[tuple[Timeline, str]] = []
        self.now = times.from_epoch_ms(request.timestamp)
        """Only a command has a time of its own."""

    def add(self) -> None:
        kinds = [None, *(part.kind for part in self._parts), None]
        for number, part in enumerate(self._parts):
            if part.kind in (None, "markdownContent", "markdownVuln"):
                text = markdown(part.value or part.content)
                # An edit is drawn inside an empty block of code.
                if text.strip("`\n ") or not any(kinds[number + side] in _AROUND_AN_EDIT for side in (0, 2)):
                    self._pieces.append(text)
            elif part.kind == "inlineReference":
                self._pieces.append(f"`{_referred_to(part)}`")
            elif part.kind in _ONLY_SHOWN:
                self._reading.passed_over(part.kind, "it is only a part of the display")
            else:
                self._end_text()
                self._take(part)
        for made in self._made.unshown():
            self._call(self._timeline, Part(tool_call_id=made.id), made)
        self._end_text()
        self._add_summaries()
        for child, result in self._results:
            if result:
                key = child.turn.copy_key if child.turn else None
                child.say("result", self.now, "message", result, key and f"{key}:result")
            child.advance(self.now, "completed" if result else None)
            child.sighting.last_at = self.now
            self._timeline.rows += child.take_rows()

    def _names(self, name: str) -> tuple[str, str | None]:
        """An item's own id, and its copy key."""
        self._numbers[name] += 1
        name = f"{name}:{self._numbers[name]}"
        return f"{self._prefix}:{name}", self._key and f"{self._key}:{name}"

    def _say(self, kind: MessageKind, text: str | None, form: Form | None = None) -> None:
        if text and text.strip():
            native_id, key = self._names(f"{self._after}:{form or kind}")
            item = self._timeline.say(native_id, self.now, kind, text.strip(), key, form)
            if self._response and kind in ("message", "reasoning"):
                attribute(item, self._response)

    def _end_text(self) -> None:
        self._say("message", "".join(self._pieces))
        self._pieces = []

    def _take(self, part: Part) -> None:
        if part.kind == "thinking":
            self._say("reasoning", markdown(part.value))
        elif part.kind == "toolInvocationSerialized":
            self._invocation(part)
        elif part.kind in _EDITS:
            self._edit(part)
        elif part.kind in _NOTICES:
            self._say("notice", markdown(part.content))
        elif part.kind == "hook":
            self._say("notice", part.stop_reason or part.system_message, "hook")
        elif part.kind == "confirmation":
            self._say("message", f"{markdown(part.title)}\n\n{markdown(part.message)}", "question")
        elif part.kind == "questionCarousel":
            asked = [_question(each) for each in part.questions]
            self._say("message", exchanges.questions({"questions": asked}), "question")
            given = part.data if isinstance(part.data, dict) else {}
            pairs = ((each["question"], _answer(given.get(each["id"]))) for each in asked)
            self._say("prompt", exchanges.answers(pairs), "answer")
        elif part.kind == "planReview":
            self._say("message", markdown(part.content), "plan")
            is_accepted = (
                isinstance(part.data, dict) and part.data.get("action") and not part.data.get("rejected")
            )
            self._say("prompt", first_text(part.data, "feedback"), "approval" if is_accepted else "refusal")
        else:
            self._reading.unknown(f"part/{part.kind}")

    def _invocation(self, part: Part) -> None:
        if part.tool_id.endswith("_internal"):
            self._reading.passed_over("toolInvocationSerialized", "a step inside another call")
            return
        ran_at = times.from_epoch_ms(part.tool_specific_data.terminal_command_state.timestamp)
        self.now = max(filter(None, [self.now, ran_at]), default=None)
        is_nested = part.from_sub_agent or part.sub_agent_invocation_id
        if is_nested and (child := self._children.get(part.sub_agent_invocation_id)):
            self._call(child, part, None)
        else:
            self._call(self._timeline, part, self._made.behind(part))

    def _call(self, timeline: Timeline, part: Part, made: tools.ModelCall | None) -> ToolCall:
        self._after = part.tool_call_id or "call"
        native_id, key = self._names(self._after)
        call = self._last_call = tools.add(
            timeline, native_id, self.now, key, part, made, self._made.output(made)
        )
        if self._response and timeline is self._timeline:
            attribute(call, self._response)
        if call.action == "delegate":
            self._start_child(timeline, call, part, first_text(made and made.arguments, "prompt"))
        return call

    def _start_child(self, parent: Timeline, call: ToolCall, part: Part, brief: str | None) -> None:
        data, known = part.tool_specific_data, parent.sighting
        name = call.spawned_thread_id = f"{known.thread_id}-{part.tool_call_id}"
        child = Timeline(Sighting(name, cwd=known.cwd, role=data.agent_name, opened_at=self.now))
        child.rows.append(Claim(name, known.thread_id, "subagent", "tool_call"))
        key = call.copy_key and f"{call.copy_key}:brief"
        child.next_turn("brief", self.now, "parent", key)
        if text := data.prompt or brief:
            child.say("brief", self.now, "brief", text, key)
        # Older releases do not say which sub-agent made a call. They ran one at a time.
        self._children[part.tool_call_id] = self._children[None] = child
        self._results.append((child, data.result or call.output or ""))

    def _edit(self, part: Part) -> None:
        """It follows the call that made it, unless the mode has no tools."""
        if not (path := workspaces.path_of(part.uri)):
            return
        call = self._last_call
        if call is None or call.action != "edit":
            call = self._call(
                self._timeline, Part(tool_id="edit", tool_call_id="edit", is_confirmed=True), None
            )
        if call.diff is None:
            self._timeline.rows.append(tools.written(call, path, part.edits))

    def _add_summaries(self) -> None:
        for summary in self._metadata.summaries or filter(None, [self._metadata.summary]):
            self._say("compaction", markdown(summary))
            native_id, key = self._names("compaction")
            self._timeline.event(native_id, self.now, "compaction", key)


def _part(value: Any) -> Part:
    return lenient.coerce(value, Part) if isinstance(value, dict) else Part("(no object)")


def _referred_to(part: Part) -> str:
    target = part.inline_reference
    uri = target.get("uri", target) if isinstance(target, dict) else target
    return part.name or first_text(target, "name") or (workspaces.path_of(uri) or "").rpartition("/")[2]


def _question(question: Any) -> dict[str, Any]:
    text = markdown(question.get("message") if isinstance(question, dict) else None)
    return {
        "id": first_text(question, "id"),
        "question": text or first_text(question, "title"),
        "options": exchanges.listed(question, "options"),
    }


def _answer(answer: Any) -> object:
    if not isinstance(answer, dict):
        return answer
    chosen = [
        answer.get("selectedValue"),
        *exchanges.listed(answer, "selectedValues"),
        answer.get("freeformValue"),
    ]
    return [each for each in chosen if each]
