"""Values out of another program's database, where any column may hold any type."""

from typing import Any

from . import lenient


def text_of(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace") or None
    return None if cell is None else str(cell) or None


def object_in(cell: object) -> dict[str, Any] | None:
    """The JSON object that a text or blob holds."""
    value = lenient.embedded(text_of(cell) if isinstance(cell, bytes) else cell)
    return value if isinstance(value, dict) else None
