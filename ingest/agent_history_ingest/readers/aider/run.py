"""One run of Aider as a thread. It makes no tool calls, so a changed file or a commit belongs to the reply."""

import re

import msgspec

from ...reader_api import (
    FileTouch,
    Message,
    MessageKind,
    Reading,
    Response,
    Revisits,
    Sighting,
    Timeline,
    attribute,
    diffs,
    digest,
    git_refs,
    plain,
)
from . import edits
from .markdown import Entry, Run, runs

_VERSION = re.compile(r"Aider v(\S+)")
_MODEL = re.compile(r"(Main model|Models?|Editor model): (\S+)(?: with (\S+) edit format)?")
_COUNT = re.compile(
    r"(\d[\d,]{,12}(?:\.\d)?)([kM]?) (sent|received|cache write|cache hit|prompt tokens|completion tokens)"
)
_USAGE = re.compile(r"Tokens: |[\d,]+ prompt tokens, ")
_UNITS = {"": 1, "k": 1000, "M": 1_000_000}
_APPLIED = re.compile(r"Applied edit to (.+)")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) ")
_FAILURE = re.compile(r"litellm\.(\w+): ")
_THINKING = re.compile(r"<(thinking-content-\w+)>(.*?)(?:</\1>|\Z)", re.S)
_COMMAND = re.compile(r"/([a-z][a-z-]*)(?:\s+|$)|!")
_OUTPUT_ADDED = re.compile(r"Add .*output to the chat\?|Added \d+ lines? of output")
_ENDS_THE_RUN = ("exit", "quit")


def read(reading: Reading) -> None:
    revisits, present = Revisits(reading), []
    for thread_id, text in reading.documents(lambda: runs(reading.path.absolute())):
        present.append(thread_id)
        if visit := revisits.begin(thread_id, text):
            run = msgspec.json.decode(text, type=Run)
            thread = _Thread(thread_id, run)
            for number, entry in enumerate(run.entries):
                thread.add(str(number), entry)
            visit.lines, visit.last_at = len(run.entries), thread.timeline.sighting.last_at
            if thread.timeline.sighting.holds:
                reading.emit(thread.timeline.take_rows())
    revisits.finish()
    reading.coverage.present = present


class _Thread:
    def __init__(self, thread_id: str, run: Run) -> None:
        self.timeline = Timeline(
            Sighting(thread_id, cwd=run.folder, opened_at=run.started_at, last_at=run.started_at)
        )
        # A project that was copied or moved has the same runs under other ids.
        self._key = thread_id.rpartition("@")[2]
        self._model: str | None = None
        self._editor: str | None = None
        self._is_architect = False
        self._reply: Message | None = None
        self._notice: Message | None = None
        """What Aider prints between two things said is one notice."""

    def add(self, name: str, entry: Entry) -> None:
        sighting = self.timeline.sighting
        # Only what was typed has a time of its own.
        sighting.seen_at(entry.ts)
        ts = sighting.last_at
        self._key = key = digest(self._key, entry.text) if entry.by == "person" else self._key
        self._notice = self._notice if entry.by == "aider" else None
        if entry.by == "person":
            self._typed(entry.text, name, key, ts)
        elif entry.by == "model":
            self._written(entry.text, name, f"{key}:{name}", ts)
        else:
            self._printed(entry.text, name, f"{key}:{name}", ts)

    def _typed(self, text: str, name: str, key: str, ts: str | None) -> None:
        """After /ask and the like, the question is written again by itself."""
        timeline, command = self.timeline, _COMMAND.match(text)
        if not command and text.strip() not in ("", "<blank>"):
            turn = timeline.next_turn(name, ts, "person", key)
            turn.duration_ms = turn.active_ms = None
            timeline.say(name, ts, "prompt", text, key)
        elif command and command[1] in (None, "run"):
            timeline.say(name, ts, "prompt", f"! {text[command.end() :].strip()}", key, "shell")
        elif command and command[1] not in _ENDS_THE_RUN:
            timeline.say(name, ts, "prompt", text, key, "command")

    def _written(self, text: str, name: str, key: str, ts: str | None) -> None:
        timeline = self.timeline
        if not timeline.turn:
            timeline.say(name, ts, "notice", plain(text), key)
            return
        if thought := _THINKING.match(text):
            timeline.say(f"{name}:thought", ts, "reasoning", thought[2].strip(), f"{key}:thought")
            text = text[thought.end() :].strip()
        if text:
            self._reply = timeline.say(name, ts, "message", text, key)
            timeline.advance(None, "completed")

    def _printed(self, text: str, name: str, key: str, ts: str | None) -> None:
        timeline, reply = self.timeline, self._reply
        if found := _VERSION.match(text):
            timeline.sighting.runtime_version = found[1]
        elif (found := _MODEL.match(text)) and found[1] == "Editor model":
            self._editor = found[2]
        elif found:
            self._model, self._is_architect = found[2].rstrip(","), found[3] == "architect"
        elif _USAGE.match(text) and timeline.turn:
            self._usage(text, name, key, ts)
        elif (found := _APPLIED.match(text)) and reply:
            timeline.rows.append(self._touch(reply, found[1]))
        elif (found := _FAILURE.match(text)) and timeline.turn:
            timeline.fail(key, None, text, found[1])
        elif (found := _COMMIT.match(text)) or (text and timeline.turn):
            if self._notice:
                self._notice.text += f"\n{plain(text)}"
            # A notice that follows a shell command is taken for its output, which Aider does not keep.
            kind: MessageKind = "context" if _OUTPUT_ADDED.match(text) else "notice"
            self._notice = self._notice or timeline.say(name, ts, kind, plain(text), key)
            if found:
                timeline.rows.append(git_refs.commit(self._notice, found[1], None))

    def _usage(self, text: str, name: str, key: str, ts: str | None) -> None:
        timeline = self.timeline
        counts = {
            kind: round(float(number.replace(",", "")) * _UNITS[unit])
            for number, unit, kind in _COUNT.findall(text)
        }
        # An architect's proposal is carried out by the editor, in the same turn.
        is_editors = (
            self._is_architect and timeline.response and timeline.response.turn_id == timeline.turn_id
        )
        model = (self._editor if is_editors else None) or self._model
        response = Response(timeline.thread_id, key, ts, model, "estimate", key)
        response.cached_input_tokens, response.cache_write_input_tokens = (
            counts.get("cache hit"),
            counts.get("cache write"),
        )
        cached = counts.get("cache hit", 0) + counts.get("cache write", 0)
        response.input_tokens = max(counts.get("sent", counts.get("prompt tokens", 0)), cached)
        response.output_tokens = counts.get("received", counts.get("completion tokens"))
        timeline.add_response(response)
        if self._reply and not self._reply.response_id:
            attribute(self._reply, response)

    def _touch(self, reply: Message, name: str) -> FileTouch:
        path = diffs.absolute(name, self.timeline.sighting.cwd)
        touch = FileTouch(reply.item_id, path, "write", reply.thread_id, reply.ts)
        if change := edits.changed(reply.text, name, path):
            touch.lines_added, touch.lines_deleted = change.lines_added, change.lines_deleted
        # A file that is written whole does not show how many of its lines are new.
        if change := change or edits.rewritten(reply.text, name, path):
            reply.diff = "\n".join(filter(None, [reply.diff, change.diff]))
        return touch
