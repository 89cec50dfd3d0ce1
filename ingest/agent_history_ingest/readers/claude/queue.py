"""What the person types while the agent works. It waits in a queue, whose lines may be its only record."""

import hashlib

from msgspec import Struct

from ...reader_api import first_text
from .prompts import is_from_a_task
from .records import Line

_MOST_WAITING = 32


class Typed(Struct, array_like=True):
    text: str
    key: str


class Queue(Struct):
    waiting: list[Typed] = []
    taken: list[Typed] = []
    """By the running turn. Newer releases go on to write each as an attachment, and older ones do not."""

    def note(self, line: Line) -> None:
        parts = line.content if isinstance(line.content, list) else [{"text": line.content}]
        text = "\n".join(filter(None, (first_text(part, "text") for part in parts)))
        if line.operation == "enqueue":
            key = hashlib.sha256(f"{line.timestamp} {text}".encode("utf-8", "replace")).hexdigest()[:16]
            self.waiting = [*self.waiting[-_MOST_WAITING:], Typed(text, f"queued-{key}")]
        elif line.operation == "popAll":
            self.waiting = []  # The person took it all back.
        elif meant := [each for each in self.waiting if text in ("", each.text)]:
            # A running turn takes what was typed first: a task's notice can wait for the turn's end.
            left = min(meant, key=lambda each: line.operation == "remove" and is_from_a_task(each.text))
            self.waiting.remove(left)
            if line.operation == "remove":
                self.taken = [*self.taken[-_MOST_WAITING:], left]

    def note_delivered(self, text: str) -> None:
        """In some releases a task's notice leaves the queue without a line that says so."""
        if self.waiting and is_from_a_task(text):
            self.waiting = [each for each in self.waiting if each.text.strip() != text.strip()]

    def note_attached(self, text: str) -> None:
        for entries in (self.taken, self.waiting):
            if same := next((each for each in entries if each.text.strip() == text.strip()), None):
                # One that still waits keeps its place, for the line that removes it.
                same.text = ""
                return
