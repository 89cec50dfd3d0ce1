"""All that a reader may import, whether it is built in or in another package. docs/adding-a-reader.md describes it.

Of a module that is named here, only the names in its own `__all__` are part of the kit.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .machine import trace_spools
from .machine.locations import application_folder, from_environment
from .machine.scratch import scratch_folder
from .model import times
from .model.release import __version__
from .model.repositories import repo_of_remote
from .model.times import normalised
from .reading.discovery import Folder, Unit
from .reading.reader import UUID, Reader, Whereabouts

if TYPE_CHECKING:
    from .model import limits
    from .model.rows import (
        Action,
        Anchor,
        Basis,
        CallStatus,
        Certainty,
        Claim,
        Event,
        FileTouch,
        Log,
        Message,
        MessageKind,
        RequestShape,
        Response,
        Row,
        Sighting,
        StartedBy,
        TokenCount,
        ToolCall,
        Turn,
        TurnStatus,
    )
    from .reading import diffs, git_refs, images, lenient
    from .reading.cells import object_in, text_of
    from .reading.compressed import zip_members
    from .reading.foreign_database import ForeignDatabase, Record, open_foreign
    from .reading.jsonl import Lines, count_lines, open_utf8, read_document
    from .reading.lenient import Count, Integer
    from .reading.reading import BadLine, Coverage, Reading, UnreadableError
    from .reading.revisits import Revisits, Visit, digest
    from .reading.shell import unwrapped
    from .reading.timeline import Timeline, attribute, set_status
    from .reading.tool_text import first_text, input_text, plain

__all__ = [
    "UUID",
    "Action",
    "Anchor",
    "BadLine",
    "Basis",
    "CallStatus",
    "Certainty",
    "Claim",
    "Count",
    "Coverage",
    "Event",
    "FileTouch",
    "Folder",
    "ForeignDatabase",
    "Integer",
    "Lines",
    "Log",
    "Message",
    "MessageKind",
    "Reader",
    "Reading",
    "Record",
    "RequestShape",
    "Response",
    "Revisits",
    "Row",
    "Sighting",
    "StartedBy",
    "Timeline",
    "TokenCount",
    "ToolCall",
    "Turn",
    "TurnStatus",
    "Unit",
    "UnreadableError",
    "Visit",
    "Whereabouts",
    "__version__",
    "application_folder",
    "attribute",
    "count_lines",
    "diffs",
    "digest",
    "first_text",
    "from_environment",
    "git_refs",
    "images",
    "input_text",
    "lenient",
    "limits",
    "normalised",
    "object_in",
    "open_foreign",
    "open_utf8",
    "plain",
    "read_document",
    "repo_of_remote",
    "scratch_folder",
    "set_status",
    "text_of",
    "times",
    "trace_spools",
    "unwrapped",
    "zip_members",
]

# Every sync imports every reader, and one with nothing to do must not pay for the parsers. So the names that only
# type checkers import above are looked for in these modules, in order, when they are asked for.
_LATER = (
    "model.rows",
    "model.limits",
    "reading.foreign_database",
    "reading.reading",
    "reading.lenient",
    "reading.tool_text",
    "reading.diffs",
    "reading.git_refs",
    "reading.shell",
    "reading.timeline",
    "reading.compressed",
    "reading.jsonl",
    "reading.cells",
    "reading.images",
    "reading.revisits",
)


def _later(name: str) -> object:
    for home in _LATER if name in __all__ else ():
        module = import_module(f".{home}", __package__)
        if home.endswith(f".{name}"):
            return module
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # A type checker that saw it would accept any name.
    __getattr__ = _later
