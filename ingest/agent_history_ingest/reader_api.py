"""What a reader in another package may import. docs/adding-a-reader.md shows how."""

from .readers.discovery import Folder, Unit
from .readers.jsonl import Lines
from .readers.reader import Reader, Whereabouts
from .readers.reading import Reading, UnreadableError
from .readers.timeline import Timeline
from .rows import Claim, Event, Message, Response, Sighting, ToolCall, Turn
from .times import normalised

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
