"""What a reader in another package may import. docs/adding-a-reader.md shows how."""

from .model.rows import Claim, Event, Message, Response, Sighting, ToolCall, Turn
from .model.times import normalised
from .reading.discovery import Folder, Unit
from .reading.jsonl import Lines
from .reading.reader import Reader, Whereabouts
from .reading.reading import Reading, UnreadableError
from .reading.timeline import Timeline

__all__ = [
    "Claim",
    "Event",
    "Folder",
    "Lines",
    "Message",
    "Reader",
    "Reading",
    "Response",
    "Sighting",
    "Timeline",
    "ToolCall",
    "Turn",
    "Unit",
    "UnreadableError",
    "Whereabouts",
    "normalised",
]
