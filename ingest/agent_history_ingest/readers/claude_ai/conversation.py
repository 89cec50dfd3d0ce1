"""One conversation's rows. Ids and positions are such that overlapping exports agree on them."""

from collections import Counter, defaultdict
from itertools import groupby
from typing import Any

import msgspec

from ...reader_api import (
    Action,
    Event,
    Message,
    Reading,
    Response,
    Sighting,
    Timeline,
    ToolCall,
    Turn,
    attribute,
    diffs,
    first_text,
    input_text,
    times,
)
from .records import Block, ChatMessage, Conversation

_TOOLS: dict[Action, str] = {
    "read": "view",
    "edit": "artifacts create_file str_replace",
    "run": "bash_tool repl",
    "search": "conversation_search recent_chats project_knowledge_search google_drive_search",
    "web": "web_search web_fetch image_search",
    "delegate": "launch_extended_search_task",
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
_BOOKKEEPING = ("token_budget", "injected_prompt_block", "flag", "image")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_ITEMS_PER_MESSAGE = 10_000


def read(reading: Reading, text: str) -> None:
    chat = msgspec.json.decode(text, type=Conversation)
    sighting = Sighting(chat.uuid or "", title=chat.name or None, title_source="generated")
    sighting.opened_at, sighting.last_at = (
        times.normalised(chat.created_at),
        times.normalised(chat.updated_at),
    )
    reading.coverage.last_at = max(filter(None, [reading.coverage.last_at, sighting.last_at]), default=None)
    timeline, messages = Timeline(sighting), _in_order(chat)
    parents = _parents(messages)
    by_prompt: dict[int, list[int]] = defaultdict(list)
    prompts: dict[int, int] = {}
    for index, message in enumerate(messages):
        parent = parents[index]
        prompts[index] = index if message.sender == "human" or parent is None else prompts[parent]
        by_prompt[prompts[index]].append(index)
    turns = {}
    for first, indexes in by_prompt.items():
        opening = messages[first]
        started_at = times.normalised(opening.created_at) or sighting.opened_at
        by_person = opening.sender == "human"
        turns[first] = timeline.start_turn(
            opening.uuid or "", started_at, "person" if by_person else "system", first
        )
        turns[first].status = "abandoned"  # Until a reply is found: nothing in an export is still running.
        answered = set()
        for index in indexes:
            timeline.items = index * _ITEMS_PER_MESSAGE
            _Telling(reading, timeline, messages[index]).tell(chat.model, is_retry=parents[index] in answered)
            answered.add(parents[index])
    _mark_side_branches(timeline, turns, parents)
    sighting.holds = bool(messages)
    reading.emit(timeline.take_rows())


def _in_order(chat: Conversation) -> list[ChatMessage]:
    """By time, the human first, except that no message precedes its parent."""
    for index, message in enumerate(chat.chat_messages):
        message.uuid = message.uuid or f"message{index}"
    by_time = sorted(
        chat.chat_messages, key=lambda each: (times.normalised(each.created_at) or "", each.sender != "human")
    )
    waiting, ordered = {message.uuid: message for message in by_time}, []
    for message in by_time:
        chain, uuid = [], message.uuid
        while found := waiting.pop(uuid, None):
            chain.append(found)
            uuid = found.parent_message_uuid
        ordered += chain[::-1]
    return ordered


def _parents(messages: list[ChatMessage]) -> list[int | None]:
    """A message that names no parent, or one that is not there, follows the one before it."""
    places: dict[str | None, int] = {}
    parents: list[int | None] = []
    for index, message in enumerate(messages):
        is_root = (message.parent_message_uuid or "").startswith("00000000-0000-") or not index
        parents.append(None if is_root else places.get(message.parent_message_uuid, index - 1))
        places[message.uuid] = index
    return parents


def _mark_side_branches(timeline: Timeline, turns: dict[int, Turn], parents: list[int | None]) -> None:
    """The export does not say which branch was on screen: take the one that leads to the newest message."""
    main, index = set(), len(parents) - 1 if parents else None
    while index is not None:
        main.add(index)
        index = parents[index]
    for is_main, group in groupby(turns.values(), lambda turn: turn.position in main):
        if not is_main:
            run = list(group)
            event = Event(
                f"{run[0].turn_id}:undo", timeline.thread_id, run[-1].turn_id, run[-1].started_at, "undo"
            )
            event.cause, event.from_position, event.to_position = "branch", run[0].position, run[-1].position
            timeline.rows.append(event)


class _Telling:
    """One message. What is empty gives no row, so that it cannot replace what another export held."""

    def __init__(self, reading: Reading, timeline: Timeline, message: ChatMessage) -> None:
        self._reading, self._timeline, self._message = reading, timeline, message
        self._ts = times.normalised(message.created_at)
        self._numbers: Counter[str] = Counter()
        self._open: list[tuple[Block, ToolCall]] = []

    def _id(self, name: str) -> str:
        self._numbers[name] += 1
        return f"{self._message.uuid}:{name}{self._numbers[name]}"

    def tell(self, model: str | None, is_retry: bool) -> None:
        message, timeline = self._message, self._timeline
        blocks = message.content or [Block("text", message.text)]
        if message.sender == "human":
            self._prompt(blocks)
        elif message.sender == "assistant":
            timeline.advance(self._ts, "completed")
            if is_retry:
                timeline.say(self._id("retry"), self._ts, "notice", "The reply was asked for again.")
            response_id = f"{timeline.thread_id}:{message.uuid}"
            response = timeline.add_response(Response(timeline.thread_id, response_id, self._ts, model))
            for block in blocks:
                if item := self._block(block):
                    attribute(item, response)
        else:
            self._reading.unknown(f"sender/{message.sender}")

    def _prompt(self, blocks: list[Block]) -> None:
        message, timeline = self._message, self._timeline
        for block in blocks:
            if block.type not in ("text", "voice_note", *_BOOKKEEPING):
                self._reading.unknown(block.type)
            elif block.type in _BOOKKEEPING:
                self._pass_over(block)
        text = "\n\n".join(
            each.text for each in blocks if each.text and each.type in ("text", "voice_note")
        ).strip()
        names = [upload.file_name for upload in message.files if upload.file_name]
        shown = sum(name.lower().endswith(_IMAGES) for name in names)
        if text or shown:
            # Images alone have an id of their own, since the words may only have been blanked.
            native_id = (message.uuid or "") if text else self._id("images")
            timeline.say(native_id, self._ts, "prompt", text).image_count = shown or None
        else:
            timeline.items += 1
        for upload in message.attachments:
            native_id = self._id("attachment")
            if content := upload.extracted_content:
                timeline.say(
                    native_id, self._ts, "notice", f"Attached {upload.file_name or 'text'}:\n{content}"
                )

    def _block(self, block: Block) -> Message | ToolCall | None:
        timeline, ts = self._timeline, times.normalised(block.start_timestamp) or self._ts
        ended_at = times.normalised(block.stop_timestamp)
        timeline.advance(ended_at)
        if block.type in ("text", "voice_note", "thinking"):
            native_id, text = self._id(block.type), (block.text or block.thinking or "").strip()
            if text:
                return timeline.say(
                    native_id, ts, "reasoning" if block.type == "thinking" else "message", text
                )
            timeline.items += 1
        elif block.type == "tool_use":
            return self._call(block, ts)
        elif block.type == "tool_result":
            self._result(block, ended_at)
        elif block.type in _BOOKKEEPING:
            self._pass_over(block)
        else:
            self._reading.unknown(block.type)
        return None

    def _pass_over(self, block: Block) -> None:
        is_injected = block.type == "injected_prompt_block"
        reason = "the service's own addition, which can hold memories" if is_injected else None
        self._reading.passed_over(block.type, reason, msgspec.json.encode(block))

    def _call(self, block: Block, ts: str | None) -> ToolCall:
        tool, arguments = block.name or "unknown", block.input
        server = block.integration_name or (tool.partition(":")[0] if ":" in tool else None)
        action = _ACTIONS.get(tool) or ("mcp" if server else "other")
        command = first_text(arguments, "command") if action == "run" else None
        call = self._timeline.call(self._id("call"), ts, tool, action, input_text(arguments), command)
        call.status, call.mcp_server = None, server if action == "mcp" else None
        call.path = first_text(arguments, "path")
        call.text = first_text(arguments, "description", "query", "url", "title")
        self._open.append((block, call))
        return call

    def _result(self, block: Block, ts: str | None) -> None:
        by_id = [n for n, (use, _) in enumerate(self._open) if use.id and use.id == block.tool_use_id]
        by_name = [n for n, (use, _) in enumerate(self._open) if block.name in (None, use.name)]
        if not (by_id or by_name):
            self._pass_over(block)
            return
        use, call = self._open.pop((by_id or by_name)[0])
        output = block.content
        if isinstance(output, list):
            output = "\n".join(" ".join(filter(None, [part.title, part.url, part.text])) for part in output)
        self._timeline.finish(call, ts, "failed" if block.is_error else "ok", output)
        if call.path and not block.is_error:
            self._touch(call, call.path, use.input)

    def _touch(self, call: ToolCall, path: str, arguments: Any) -> None:
        if call.action == "read":
            self._timeline.read_file(call, path)
        elif call.action == "edit":
            old, new = first_text(arguments, "old_str"), first_text(arguments, "new_str", "file_text")
            self._timeline.change_files(call, [diffs.replaced(path, old or "", new or "")])
