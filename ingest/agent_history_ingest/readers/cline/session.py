"""One thread of the command line. A fork's copies keep their ids and times, which are the copy keys."""

import re
from typing import Any

from ...reader_api import (
    Claim,
    Message,
    MessageKind,
    Reading,
    Response,
    Revisits,
    Sighting,
    Timeline,
    Toolbox,
    ToolCall,
    Visit,
    as_served,
    attribute,
    digest,
    first_text,
    images,
    lenient,
    plain,
    times,
)
from . import thread_of, tools
from .documents import ABOUT, documents
from .records import About, Said

_TYPED = re.compile(r'<user_(input|command)\b(?:[^>]*\bslash="([^"]*)")?[^>]*>(.*)</user_\1>', re.S)
_NOTICE = re.compile(r"<mode_notice>.*?</mode_notice>", re.S)


def read(reading: Reading) -> None:
    found = dict(reading.documents(lambda: documents(reading.path)))
    thread_id, revisits = thread_of(reading.unit.path), Revisits(reading)
    if visit := revisits.begin(thread_id, found):
        session = _Session(thread_id, lenient.decode(found.pop(ABOUT), About), visit)
        visit.take_each(found, Said, session.add)
        session.compact(before=None)
        visit.last_at = session.timeline.sighting.last_at
        if session.timeline.sighting.holds:
            reading.emit(session.timeline.take_rows())
    revisits.finish()


class _Session:
    def __init__(self, thread_id: str, about: About, visit: Visit) -> None:
        sighting = Sighting(thread_id, cwd=about.cwd, git_branch=about.branch, runtime_version=about.version)
        sighting.opened_at = times.normalised(about.started_at)
        self._about, self._visit, self.timeline = about, visit, Timeline(sighting)
        self._tools, self._arguments = Toolbox(self.timeline, tools.TOOLS), dict[str, Any]()
        if about.parent:
            self.timeline.rows.append(Claim(thread_id, about.parent, "subagent", "parentThreadId"))
        elif about.forked_from:
            self.timeline.rows.append(Claim(thread_id, about.forked_from, "fork", "forkedFromSessionId"))

    def compact(self, before: int | None) -> None:
        """Only the latest is kept, and the messages do not mark it."""
        if (done := self._about.compaction) and (before is None or (done.generated_at or 0) < before):
            self._about.compaction, ts = None, times.from_epoch_ms(done.generated_at)
            key = f"compaction:{done.generated_at}"
            self.timeline.event(key, ts, "compaction", key).tokens_before = done.tokens_before
            self.timeline.say(key, ts, "compaction", done.summary, key)

    def add(self, name: str, said: Said) -> None:
        timeline, ts, key = self.timeline, times.from_epoch_ms(said.ts), f"{name}:{said.ts}"
        self.compact(said.ts or 0)
        timeline.sighting.seen_at(ts)
        if said.role == "user":
            self._user(said, name, key, ts)
        elif said.role != "assistant":
            self._visit.unknown(said.role)
        elif first_text(said.metadata, "displayRole") == "error":
            timeline.fail(name, ts, "\n".join(block.text for block in said.blocks))
        else:
            self._reply(said, name, key, ts)

    def _user(self, said: Said, name: str, key: str, ts: str | None) -> None:
        timeline = self.timeline
        for block in said.blocks:
            if call := timeline.open_calls.get(block.tool_use_id):
                tools.finish(self._tools, timeline, call, self._arguments.pop(call.item_id), block, ts)
        if not (text := "\n".join(block.text for block in said.blocks if block.text)):
            return
        if self._about.parent:
            timeline.next_turn(name, ts, "parent", key)
            timeline.say(name, ts, "brief", text, key)
        elif (typed := _TYPED.search(text)) or not said.metadata:
            if typed:
                text = f"/{typed[2]}" if typed[2] else _NOTICE.sub("", typed[3]).strip()
            self._prompt(said, text, name, key, ts)
        else:
            timeline.say(name, ts, "context", plain(text), key)

    def _prompt(self, said: Said, text: str, name: str, key: str, ts: str | None) -> None:
        timeline, title = self.timeline, self._about.title
        # Unless the person changed it, the title is the start of the first prompt.
        if (
            title
            and not timeline.turn
            and not " ".join(text.split()).startswith(title.removesuffix(" (fork)")[:30])
        ):
            timeline.sighting.title, timeline.sighting.title_source = title, "custom"
        # What steers a run that is under way counts as no run of its own.
        is_queued = timeline.turn and lenient.at(said.metadata).get("userRunSpan") == 0
        if not is_queued:
            timeline.next_turn(name, ts, "person", key)
        prompt = timeline.say(name, ts, "prompt", text, key, "queued" if is_queued else None)
        images.count(prompt, (block.data for block in said.blocks if block.type == "image"))

    def _reply(self, said: Said, name: str, key: str, ts: str | None) -> None:
        timeline, response = self.timeline, None
        if not timeline.turn:
            timeline.next_turn(name, ts, "system", key)
        if used := said.metrics:
            model = as_served(said.model_info.provider, said.model_info.id)
            response = Response(timeline.thread_id, name, ts, model, input_tokens=used.input_tokens)
            response.copy_key = (
                digest(name, used.input_tokens, used.output_tokens) if name.startswith("msg_") else key
            )
            response.cached_input_tokens, response.output_tokens = used.cache_read_tokens, used.output_tokens
            response.cache_write_input_tokens = used.cache_write_tokens
            timeline.add_response(response)
        goes_on = False
        for number, block in enumerate(said.blocks):
            item: Message | ToolCall
            if block.type == "tool_use":
                item = tools.start(self._tools, timeline, block, f"{name}:{number}", ts, f"{key}:{number}")
                self._arguments[item.item_id], goes_on = block.input, block.name != "submit_and_exit"
                item.spawned_thread_id = self._spawned(first_text(block.input, "task"))
            elif (text := block.text or block.thinking).strip():
                kind: MessageKind = "message" if block.text else "reasoning"
                item = timeline.say(f"{name}:{number}", ts, kind, text, f"{key}:{number}")
            else:
                continue
            if response:
                attribute(item, response)
        timeline.advance(ts, "running" if goes_on else "completed")

    def _spawned(self, task: str | None) -> str | None:
        briefs = self._about.briefs
        if child := next((name for name, brief in briefs.items() if brief == task), None):
            del briefs[child]
        return child
