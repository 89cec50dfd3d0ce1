"""A look at a copy before it is shared. It is only ever held in memory, since it points at what is most sensitive."""

import json
from pathlib import Path

from ..base.history import reading
from ..base.records import Record
from .leftovers import leftovers


def review(copy: Path, report: Record, config_file: Path) -> Record:
    """What `templates/review.html` shows."""
    with reading(copy) as db:
        found, placeholders = leftovers(db)
    removed = sorted(report["redactions"], key=lambda each: (-each["replacements"], each["kind"]))
    return {
        "report": report,
        "folder": copy.parent,
        "config_file": config_file,
        "removed": [each | {"place": placeholders.get(each["kind"])} for each in removed],
        "leftovers": found,
        "config_line": config_line,
    }


def config_line(value: str) -> str:
    """An entry of `redact.literals`. JSON's quotes are YAML's too."""
    return f"- {json.dumps(value, ensure_ascii=False)}"
