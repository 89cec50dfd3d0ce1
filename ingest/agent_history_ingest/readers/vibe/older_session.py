"""The messages of a session from before 3.0 as turns. None has a time, so all stand at the session's start."""

import re

from ...reader_api import CallStatus, Reading, Revisits, ToolCall, Visit, diffs, digest, lenient, plain
from . import older_files
from .records import Message, Session
from .session import Thread

_TAGGED = re.compile(r"<(tool_error|user_cancellation)>(.*)</\1>", re.S)
_EXIT_CODE = re.compile(r"^(?:Return code|returncode|exit_code): (-?\d{1,9})$", re.M)
_REFUSED = re.compile(r"Tool execution (?:not permitted|skipped)|Tool '.*' (?:is permanently|was denied)")
_BLOCK = re.compile(r"^<{5,} SEARCH\r?\n(.*?)^={5,}\r?\n(.*?)^>{5,} REPLACE", re.M | re.S)
_BY_HAND = re.compile(r"Manual `!` command result from the user.*?\nCommand: `(.*?)`\n", re.S)
_SCRATCHPAD = re.compile(r"\AScratchpad directory: .*\n.*\n\n")
_NOT_TYPED = ("<vibe_warning>", "<vibe_stop_event>", "<user_cancellation>")


def read(reading: Reading) -> None:
    documents = dict(reading.documents(lambda: older_files.documents(reading.path)))
    thread_id, revisits = next(iter(documents), ""), Revisits(reading)
    if thread_id and (visit := revisits.begin(thread_id, documents)):
        thread = _OlderThread(thread_id, lenient.decode(documents.pop(thread_id), Session), visit)
        messages: dict[str, Message] = {}
        visit.take_each(documents, Message, messages.__setitem__)
        thread.add_all(messages)
        if thread.close():
            reading.emit(thread.timeline.take_rows())
    revisits.finish()


class _OlderThread(Thread):
    def __init__(self, thread_id: str, about: Session, visit: Visit) -> None:
        super().__init__(thread_id, about, visit)
        self._ts = self.timeline.sighting.opened_at = about.started_at
        self._calls: dict[str, tuple[ToolCall, str | None]] = {}
        for ts in (about.started_at, about.ended_at):
            self.timeline.sighting.seen_at(ts)

    def add_all(self, messages: dict[str, Message]) -> None:
        """The total stands with the first turn that it counts. What a session was resumed with is not counted."""
        steps, key = 0, self._about.cwd or ""
        following = [*messages.values(), Message()][1:]
        for (name, message), after in zip(messages.items(), following, strict=True):
            # 1.x has no ids. A copy is known by all that was said up to it, and a prompt by its answer too.
            key = message.message_id or digest(key, message.words, message.role == "user" and after.words)
            if message.role == "user":
                self._user(name, message, key, is_first=name == next(iter(messages)))
            elif message.role == "assistant":
                self._assistant(name, message, key)
            elif message.role == "tool":
                self._result(message)
            else:
                self._visit.unknown(message.role)
            steps += message.is_step
            if steps > self._about.uncounted_steps and self.timeline.turn:
                self._bill(self._ts)
        self._bill(self._ts)

    def _start_turn(self, name: str, key: str, is_typed: bool) -> None:
        turn = self.timeline.next_turn(name, self._ts, self._started_by(is_typed), key)
        turn.duration_ms = turn.active_ms = None

    def _user(self, name: str, message: Message, key: str, is_first: bool) -> None:
        timeline, ts, text = self.timeline, self._ts, message.content
        if message.is_summary or (is_first and self._about.opens_with_summary):
            timeline.event(f"{name}:event", ts, "compaction", key)
            timeline.say(name, ts, "compaction", text, key)
        elif typed := _BY_HAND.match(text):
            timeline.say(name, ts, "prompt", f"! {typed[1]}", key, "shell")
            timeline.say(f"{name}:output", ts, "notice", plain(text[typed.end() :].strip()), f"{key}:output")
        elif message.injected or text.startswith(_NOT_TYPED):
            timeline.say(name, ts, "context", plain(text), key)
        else:
            self._start_turn(name, key, is_typed=True)
            if self._is_subagent:
                timeline.say(name, ts, "brief", _SCRATCHPAD.sub("", text), key)
            else:
                timeline.say(name, ts, "prompt", message.input_text or text, key)

    def _assistant(self, name: str, message: Message, key: str) -> None:
        timeline, ts = self.timeline, self._ts
        if not timeline.turn:
            self._start_turn(name, key, is_typed=False)
        if message.reasoning_content:
            timeline.say(f"{name}:thought", ts, "reasoning", message.reasoning_content, f"{key}:thought")
        if message.content:
            timeline.say(name, ts, "message", message.content, key)
        for number, asked in enumerate(message.tool_calls):
            tool, arguments = asked.function.name, lenient.embedded(asked.function.arguments)
            call = self._tools.start(f"{name}:{number}", ts, tool, arguments, f"{key}:{number}")
            call.spawned_thread_id = self._about.children.get(asked.id)
            blocks = (
                _BLOCK.findall(str(lenient.at(arguments).get("content"))) if tool == "search_replace" else []
            )
            hunks = (diffs.replaced(call.path or "", old, new).hunks for old, new in blocks)
            self._calls[asked.id] = call, "\n".join(hunks) or None
        timeline.advance(None, "running" if message.tool_calls else "completed")

    def _result(self, message: Message) -> None:
        if message.tool_call_id not in self._calls:
            self._visit.passed_over("tool", "the result of a call that is not in the file")
            return
        (call, diff), output = self._calls.pop(message.tool_call_id), message.content
        status: CallStatus = "ok"
        if tagged := _TAGGED.match(output):
            output = tagged[2]
            status = (
                "failed" if tagged[1] == "tool_error" else "aborted" if "interrupted" in output else "denied"
            )
        if _REFUSED.match(output):
            status = "denied"
        # A failure names its code before the output, and a success after it.
        if call.command and (codes := _EXIT_CODE.findall(output)):
            call.exit_code = int(codes[0 if tagged else -1])
        self._tools.finish(call, None, "failed" if call.exit_code else status, output, diff)
