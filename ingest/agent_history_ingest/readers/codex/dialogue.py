"""What was said in a Codex thread, and by whom.

The model's `user` messages include injected text, so a prompt is only known by its event. A message is
held back until it is clear that no event restates it.
"""

from msgspec import Struct

from ...reader_api import Message, MessageKind, StartedBy, Timeline, images
from .records import Payload, text_and_images

_IDE_REQUEST = "## My request for Codex:"
_NOTICES: dict[str, StartedBy] = {"<subagent_notification>": "task", "<user_shell_command>": "shell"}


class Dialogue(Struct):
    in_subagent: bool = False
    held: list[str] = []
    last_prompt: str | None = None

    def injected(self, timeline: Timeline, payload: Payload, ts: str | None) -> None:
        text = text_and_images(payload.content)[0]
        if payload.role == "user" and self.last_prompt and self.last_prompt in text:
            self.last_prompt = None
            return
        self.release(timeline, ts)
        if payload.role == "user":
            self.held.append(text)
        elif text:
            timeline.say(timeline.next_id("context"), ts, "context", text)

    def release(self, timeline: Timeline, ts: str | None) -> None:
        for text in filter(None, self.held):
            cause = _NOTICES.get(text.partition(">")[0] + ">")
            if cause == "shell" and (
                command := text.partition("<command>")[2].partition("</command>")[0].strip()
            ):
                timeline.say(timeline.next_id("shell"), ts, "prompt", f"! {command}", form="shell")
            timeline.say(timeline.next_id("context"), ts, "notice" if cause else "context", text)
            if cause:
                started(timeline, cause)
        self.held, self.last_prompt = [], None

    def prompt(self, timeline: Timeline, text: str, shown: list[int | None], ts: str | None) -> None:
        restated = bool(self.held) and text in self.held[-1]
        if restated:
            self.held.pop()
        self.release(timeline, ts)
        self.last_prompt = None if restated else text
        if text.startswith("# Context from my IDE") and _IDE_REQUEST in text:
            context, _, text = (part.strip() for part in text.partition(_IDE_REQUEST))
            timeline.say(timeline.next_id("context"), ts, "context", context)
        message = self._task(timeline, text, ts)
        message.image_count, message.image_tokens = images.total(shown)

    def _task(self, timeline: Timeline, text: str, ts: str | None) -> Message:
        kind: MessageKind = "brief" if self.in_subagent else "prompt"
        # Numbered, not by the item's id, which changes when Codex migrates a rollout.
        is_queued = kind == "prompt" and "prompt" in timeline.numbered
        message = timeline.say(
            timeline.next_id("prompt"), ts, kind, text, form="queued" if is_queued else None
        )
        if timeline.turn and timeline.turn.started_by != "review":
            timeline.turn.started_by = "parent" if self.in_subagent else "person"
        return message

    def between_agents(self, timeline: Timeline, payload: Payload, ts: str | None) -> None:
        self.release(timeline, ts)
        text = text_and_images(payload.content)[0]
        from_above = (payload.recipient or "").startswith(f"{payload.author}/") or "NEW_TASK" in text[:40]
        if self.in_subagent and from_above:
            task, sighting = text.partition("\nPayload:\n")[2], timeline.sighting
            if not task.strip() and not sighting.title and payload.recipient:
                # The task is encrypted, and only the name that the parent gave it is left.
                sighting.title = payload.recipient.rpartition("/")[2].replace("_", " ")
                sighting.title_source = "summary"
            self._task(timeline, task or text, ts)
        else:
            timeline.say(timeline.next_id("notice"), ts, "notice", text, form="agent")
            started(timeline, "task")


def started(timeline: Timeline, cause: StartedBy) -> None:
    """Name what started the turn, unless that is already known."""
    if timeline.turn and timeline.turn.started_by == "system":
        timeline.turn.started_by = cause
