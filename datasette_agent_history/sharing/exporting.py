"""An export as the text of one file, redacted with what is found anywhere in the history."""

import json
from typing import Any

from ..base.capabilities import capability
from ..base.folder_ids import as_shared
from ..base.history import History
from ..base.parameters import ID, Parameter
from ..base.records import Record
from .export import DEPTHS, as_markdown, export

FORMATS = {"md": "text/markdown", "json": "application/json", "html": "text/html"}
# Ids and our own vocabulary, which a short name must not shred.
_CODES = ("id", "kind", "status", "action", "relation", "runtime", "started_by", "depth", "ts")


@capability(
    "export",
    ID,
    Parameter("depth", "How much. Default: dialogue, and from the command, full for html.", "|".join(DEPTHS)),
    Parameter("no_redact", "Leave secrets and names in.", "flag", web=None),
    redacts=True,
    example="agent-history export 9f53 --format html -o session.html",
)
def shared(history: History, id: str, depth: str, no_redact: bool) -> Record:
    """Write a thread and its descendants as one document, redacted."""
    document = export(history.db, id, depth or "dialogue")
    if no_redact:
        return document | {"redacted": False}
    from ..redaction.teaching import redactor_for

    redactor = redactor_for(history)

    def cleaned(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            # Tags are the person's private notes.
            return {} if key == "tags" else {name: cleaned(name, inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [cleaned(key, inner) for inner in value]
        is_code = key in _CODES or key.endswith(("_id", "_at"))
        if is_code and isinstance(value, str):
            value = as_shared(value)
        return redactor.clean(value, only_long=is_code) if isinstance(value, str) else value

    return {**cleaned("", document), "redacted": True}


def as_text(document: Record, ending: str) -> str:
    if ending == "html":
        from ..pages.standalone import as_html

        return as_html(document)
    if ending == "json":
        return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    return as_markdown(document)
