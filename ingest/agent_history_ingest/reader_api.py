"""All that a reader may import, whether it is built in or in another package. docs/adding-a-reader.md describes it.

Of a module that is named here, only the names in its own `__all__` are part of the kit.
"""

from typing import TYPE_CHECKING

from .machine import limit_spool, trace_spools
from .machine.locations import application_folder, as_text, from_environment
from .machine.scratch import scratch_folder
from .model import times
from .model.providers import as_served
from .model.release import __version__
from .model.repositories import repo_of_remote
from .model.times import normalised
from .reading import editors
from .reading.discovery import Folder, Unit, is_subfolder
from .reading.reader import UUID, Described, Reader, Whereabouts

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
        Form,
        LimitSample,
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
    from .reading import diffs, exchanges, git_refs, images, lenient, workspaces
    from .reading.branches import Branches
    from .reading.cells import object_in, text_of
    from .reading.compressed import zip_members
    from .reading.foreign_database import ForeignDatabase, Record, open_foreign
    from .reading.jsonl import Lines, count_lines, open_utf8, read_document, whole_json, whole_text
    from .reading.lenient import Count, Integer
    from .reading.reading import BadLine, Coverage, Reading, UnreadableError
    from .reading.revisits import Revisits, Visit, digest
    from .reading.shell import unwrapped
    from .reading.timeline import Timeline, attribute, set_status
    from .reading.tool_text import first_text, input_text, plain
    from .reading.toolbox import Toolbox

__all__ = [
    "UUID",
    "Action",
    "Anchor",
    "BadLine",
    "Basis",
    "Branches",
    "CallStatus",
    "Certainty",
    "Claim",
    "Count",
    "Coverage",
    "Described",
    "Event",
    "FileTouch",
    "Folder",
    "ForeignDatabase",
    "Form",
    "Integer",
    "LimitSample",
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
    "Toolbox",
    "Turn",
    "TurnStatus",
    "Unit",
    "UnreadableError",
    "Visit",
    "Whereabouts",
    "__version__",
    "application_folder",
    "as_served",
    "as_text",
    "attribute",
    "count_lines",
    "diffs",
    "digest",
    "editors",
    "exchanges",
    "first_text",
    "from_environment",
    "git_refs",
    "images",
    "input_text",
    "is_subfolder",
    "lenient",
    "limit_spool",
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
    "whole_json",
    "whole_text",
    "workspaces",
    "zip_members",
]

# Every sync imports every reader, and one with nothing to do must not pay for the parsers. So the names that only
# type checkers import above are imported when they are asked for. Those that are not listed here are rows.
_HOMES = {
    "model": "limits",
    "reading": "diffs exchanges git_refs images lenient workspaces",
    "reading.branches": "Branches",
    "reading.cells": "object_in text_of",
    "reading.compressed": "zip_members",
    "reading.foreign_database": "ForeignDatabase Record open_foreign",
    "reading.jsonl": "Lines count_lines open_utf8 read_document whole_json whole_text",
    "reading.lenient": "Count Integer",
    "reading.reading": "BadLine Coverage Reading UnreadableError",
    "reading.revisits": "Revisits Visit digest",
    "reading.shell": "unwrapped",
    "reading.timeline": "Timeline attribute set_status",
    "reading.tool_text": "first_text input_text plain",
    "reading.toolbox": "Toolbox",
}


def _later(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names.split()), "model.rows")
    return getattr(__import__(home, globals(), fromlist=[name], level=1), name)


if not TYPE_CHECKING:  # A type checker that saw it would accept any name.
    __getattr__ = _later
