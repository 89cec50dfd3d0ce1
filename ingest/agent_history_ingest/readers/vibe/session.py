"""One Vibe session's entries as turns. Its usage is one running total, which stands with its first turn."""

from collections import Counter
from pathlib import PurePosixPath

from ...reader_api import (
    Action,
    CallStatus,
    Claim,
    Form,
    Reading,
    Response,
    Revisits,
    Sighting,
    StartedBy,
    Timeline,
    Toolbox,
    Visit,
    digest,
    exchanges,
    first_text,
    input_text,
    lenient,
    plain,
    times,
)
from . import snapshots
from .records import Entry, Session, text_of

_TOOLS: dict[Action, str] = {
    "read": "file_system.read_file read_file read",
    "edit": "file_system.search_replace file_system.write_file search_replace write_file edit",
    "run": "file_system.bash process.start bash git_bash powershell",
    "search": "grep",
    "web": "web_fetch web_search",
    "plan": "todo exit_plan_mode",
    "delegate": "agents.spawn agents.send_message task",
    "wait": "self.wait self.sleep process.output ui.ask_user_question ask_user_question",
    "skill": "skill.read skill",
}
_STATUSES: dict[str, CallStatus] = {
    "completed": "ok",
    "failed": "failed",
    "cancelled": "aborted",
    "skipped": "denied",
}


def read(reading: Reading) -> None:
    documents = dict(reading.documents(lambda: snapshots.documents(reading)))
    thread_id, revisits = PurePosixPath(reading.unit.path).parent.name, Revisits(reading)
    if visit := revisits.begin(thread_id, documents):
        session = Thread(thread_id, lenient.decode(documents.pop(snapshots.SESSION), Session), visit)
        visit.take_each(documents, Entry, session.add)
        if session.close():
            reading.emit(session.timeline.take_rows())
    revisits.finish()


class Thread:
    def __init__(self, thread_id: str, about: Session, visit: Visit) -> None:
        self._about, self._visit, self._is_subagent = about, visit, about.kind == "subagent"
        sighting = Sighting(
            thread_id,
            title=about.title,
            title_source="generated" if about.title_source == "auto" else "custom",
            cwd=about.cwd,
            git_branch=about.git_branch,
            role=about.agent if self._is_subagent else None,
            archived=bool(about.archived_at),
            opened_at=times.from_epoch_ms(about.created_at),
        )
        self.timeline = Timeline(sighting)
        self._tools = Toolbox(self.timeline, _TOOLS)
        self._times_said = Counter[str]()
        if about.parent:
            claim = Claim(thread_id, about.parent, "fork", "identity")
            if about.kind in ("subagent", "continued"):
                claim.kind = "subagent" if self._is_subagent else "continued"
            self.timeline.rows.append(claim)

    def add(self, name: str, entry: Entry) -> None:
        timeline, ts = self.timeline, times.from_epoch_ms(entry.created_at)
        timeline.sighting.seen_at(ts)
        is_typed = entry.role == "user" and entry.source in ("turn_start", "turn_steer")
        if entry.turn_id and timeline.turn_id != f"{timeline.thread_id}:{entry.turn_id}":
            timeline.next_turn(entry.turn_id, ts, self._started_by(is_typed))
            self._bill(ts)
        if entry.type == "effect":
            self._effect(name, entry, ts)
        elif entry.type == "reasoning":
            timeline.say(name, ts, "reasoning", entry.text)
        elif is_typed:
            form: Form | None = "queued" if entry.source == "turn_steer" and not self._is_subagent else None
            key = self._key(timeline.thread_id, entry)
            timeline.say(
                name, ts, "brief" if self._is_subagent else "prompt", text_of(entry.content), key, form
            )
        elif entry.role == "assistant" and not name.startswith("imported-"):
            timeline.say(name, ts, "message", text_of(entry.content), self._key(timeline.thread_id, entry))
            timeline.advance(times.from_epoch_ms(entry.updated_at) or ts, "completed")
        elif entry.type == "message":
            parent = self._about.parent if name.startswith("imported-") else None
            timeline.say(
                name, ts, "context", plain(text_of(entry.content)), parent and self._key(parent, entry)
            )
        elif entry.kind == "compaction":
            timeline.event(name, ts, "compaction").cause = first_text(entry.details, "trigger")
        elif entry.type == "notice":
            timeline.say(name, ts, "notice", plain(entry.message))
        elif entry.type in ("callback", "checkpoint"):
            self._visit.passed_over(entry.type, "a request for approval, or the CLI's own state")
        else:
            self._visit.unknown(entry.type)

    def _started_by(self, is_typed: bool) -> StartedBy:
        return "system" if not is_typed else "parent" if self._is_subagent else "person"

    def _key(self, said_in: str, entry: Entry) -> str:
        """A fork's copies have new ids and times, so only their words tie them to the originals."""
        words = digest(said_in, entry.role, text_of(entry.content))
        self._times_said[words] += 1
        return f"{words}:{self._times_said[words]}"

    def _bill(self, ts: str | None) -> None:
        timeline, usage = self.timeline, self._about.usage
        if usage and (usage.input_tokens or usage.output_tokens) and not timeline.response:
            total = Response(timeline.thread_id, f"{timeline.thread_id}:total", ts, self._about.model, "turn")
            total.input_tokens, total.cached_input_tokens = usage.input_tokens, usage.cached_input_tokens
            # Its own key keeps it from passing for a copy in a turn that was copied.
            total.output_tokens, total.copy_key = usage.output_tokens, total.response_id
            timeline.add_response(total)

    def _effect(self, name: str, entry: Entry, ts: str | None) -> None:
        timeline, state, found = self.timeline, entry.state, entry.state.output.structured_content
        call = self._tools.start(name, ts, entry.detail.tool_name, entry.detail.input)
        call.spawned_thread_id = entry.detail.child_session_id
        timeline.advance(ts, "running")
        if not (status := "denied" if state.decision == "skip" else _STATUSES.get(state.status)):
            return
        if call.command and (code := lenient.integer(lenient.at(found).get("returncode"))) is not None:
            call.exit_code, status = code, "failed" if code else status
            output = (first_text(found, "stdout") or "") + (first_text(found, "stderr") or "")
        else:
            said = first_text(state.error, "message") or state.reason or first_text(found, "content")
            output = said or text_of(state.output.content) or input_text(found) or state.output_text
        ended = times.from_epoch_ms(entry.updated_at)
        self._tools.finish(call, ended, status, output)
        answers = exchanges.listed(found, "answers") if call.action == "wait" else []
        pairs = ((first_text(each, "question"), first_text(each, "answer")) for each in answers)
        exchanges.say(timeline, call, ended, "answer", exchanges.answers(pairs))

    def close(self) -> bool:
        """Whether there is anything to tell. Only the latest turn's outcome is kept."""
        timeline, latest = self.timeline, self._about.latest_turn
        self._visit.last_at = ts = timeline.sighting.last_at
        self._bill(ts)
        if timeline.turn and timeline.turn_id == f"{timeline.thread_id}:{latest.id}":
            if latest.status == "failed":
                timeline.fail(f"{latest.id}:error", ts, first_text(latest.error, "message"))
            elif latest.status in ("completed", "interrupted"):
                timeline.advance(None, "completed" if latest.status == "completed" else "interrupted")
        return timeline.sighting.holds
