"""Replaying a chat's .jsonl file: a first state, and then changes to it by path."""

from typing import Any

from msgspec import Struct, field

from ...reader_api import Lines, Reading

_STATE, _SET, _PUSH, _DELETE = range(4)


class _Change(Struct):
    kind: int | str | None = None
    path: list[str | int] = field(default_factory=list, name="k")
    value: Any = field(default=None, name="v")
    keep: int | None = field(default=None, name="i")
    """How many of a list's entries stay before a push."""


_LINES = Lines(_Change, lambda value: type(value.get("kind")) is int and ("k" in value or "v" in value))


def replay(reading: Reading) -> tuple[dict[str, Any], list[Any]]:
    """The chat as it now is, and the requests that were taken out of it on the way."""
    chat: dict[str, Any] = {}
    removed: list[Any] = []

    def take(change: _Change) -> None:
        if change.kind == _STATE and isinstance(change.value, dict):
            chat.clear()
            chat.update(change.value)
        elif change.kind in (_STATE, _SET, _PUSH, _DELETE):
            try:
                cut = _apply(chat, change)
            except (LookupError, TypeError, AttributeError):
                reading.bad_line("a change to something that the chat does not have")
            else:
                removed.extend(cut if change.path == ["requests"] else ())
        else:
            reading.unknown(f"change/{change.kind}")

    _LINES.read(reading, take)
    return chat, removed


def _apply(chat: dict[str, Any], change: _Change) -> list[Any]:
    """Returns the entries that it cut from a list."""
    holder: Any = chat
    for step in change.path[:-1]:
        holder = holder[step]
    name = change.path[-1]
    if change.kind != _PUSH:
        holder[name] = change.value
        return []
    entries = holder.get(name) or []
    keep = len(entries) if change.keep is None else change.keep
    cut: list[Any] = entries[keep:]
    entries[keep:] = change.value or []
    holder[name] = entries
    return cut
