"""A log whose lines name their parents, so that going back to an earlier line undoes the turns after it."""

from msgspec import Struct

from .timeline import Timeline

_MOST_REMEMBERED = 5000


class Branches(Struct):
    """It survives a checkpoint."""

    turns: dict[str, int] = {}
    """For each recent line, the position of its turn."""

    def note(self, timeline: Timeline, line_id: str | None) -> None:
        """After the line was taken."""
        if line_id:
            self.turns[line_id] = timeline.turn.position if timeline.turn else 0
            if len(self.turns) > _MOST_REMEMBERED:
                del self.turns[next(iter(self.turns))]

    def go_on_from(self, timeline: Timeline, parent_id: str | None, ts: str | None, key: str) -> None:
        """None is the very start. A parent that is unknown undoes nothing."""
        kept = self.turns.get(parent_id) if parent_id else 0
        if timeline.turn and kept is not None and kept < timeline.turn.position:
            event = timeline.event(f"{key}:undo", ts, "undo", f"{key}:undo")
            event.cause, event.from_position, event.to_position = "rewind", kept + 1, timeline.turn.position
