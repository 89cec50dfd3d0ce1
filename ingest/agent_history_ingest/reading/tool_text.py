"""A call's input and output as plain text, and what can be told from that text."""

import json
import re

from .lenient import check_depth

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_DATA_URL = re.compile(r";base64,[A-Za-z0-9+/=]{256,}")
_ERROR_CLASSES = [
    ("timeout", ("timed out", "timeout")),
    ("permission", ("permission denied", "not permitted", "eacces")),
    (
        "edit mismatch",
        ("string to replace", "verification failed", "not been read yet", "modified since read"),
    ),
    ("bad input", ("inputvalidationerror", "failed to parse", "invalid argument", "unrecognized argument")),
    ("network", ("connection refused", "connectionrefused", "econnrefused", "could not resolve host")),
    ("not found", ("no such file", "not found", "does not exist", "enoent", "no module named")),
    ("assertion", ("assertionerror", "assertion failed", "--- fail", "failed tests")),
]


def plain(text: str) -> str:
    """Text without terminal colours, which would join the word after them, or inline base64."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if len(text) > 2000 and ";base64," in text:
        text = _DATA_URL.sub(";base64,…", text)
    return text


def input_text(arguments: object) -> str | None:
    """Arguments as `name: value` lines. JSON's escapes would hide the first word of each line from search."""
    if not isinstance(arguments, dict):
        check_depth(arguments)
        return None if arguments is None else _value_text(arguments)
    lines = []
    for name, value in arguments.items():
        if type(value) is int:
            value = str(value)
        elif type(value) is not str:
            check_depth(value, 2)
            value = _value_text(value)
        lines.append(f"{name}:\n{value}" if "\n" in value else f"{name}: {value}")
    return plain("\n".join(lines)) or None


def _value_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and value:
        return "\n".join(f"{name}: {_value_text(inner)}" for name, inner in value.items())
    if isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        return "\n".join(f"- {_value_text(inner)}" for inner in value)
    return _as_json(value)


def first_text(arguments: object, *names: str) -> str | None:
    """The first of the named arguments that is text."""
    if isinstance(arguments, dict):
        for name in names:
            if isinstance(value := arguments.get(name), str) and value:
                return value
    return None


def error_class(output: str, exit_code: int | None) -> str:
    ends = (output if len(output) < 2000 else output[:500] + output[-1500:]).lower()
    for name, signs in _ERROR_CLASSES:
        if any(sign in ends for sign in signs):
            return name
    return "non-zero exit" if exit_code else "other"
