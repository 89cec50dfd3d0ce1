"""The second try for JSON that a strict decoder refuses: keep every part that makes sense."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import inspect

from ..model import limits

__all__ = ["TooDeepError", "at", "check_depth", "coerce", "decode", "embedded", "integer"]

Record = TypeVar("Record")

# Bounded, so that neither a value nor a sum of values overflows SQLite's integers.
Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)]
Integer = Annotated[int, msgspec.Meta(ge=-(2**50), le=2**50)]

REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_SURROGATE = re.compile("[\ud800-\udfff]")
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_FALSE_STARTS = 1000
_UNUSABLE = object()
_json = json.JSONDecoder(strict=False)


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON nested deeper than the limit of {limits.JSON_DEPTH}")


def check_depth(value: object, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > limits.JSON_DEPTH:
            raise TooDeepError
        for inner in value.values() if isinstance(value, dict) else value:
            check_depth(inner, depth + 1)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(key): _storable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_storable(inner) for inner in value]
    if isinstance(value, int | float) and not (abs(value) < 1e300 and math.isfinite(value)):
        return None
    return value


def _value_at(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _json.raw_decode(text, start)
    except RecursionError:
        raise TooDeepError from None
    check_depth(value)
    return _storable(value), end


def loads(text: str) -> Any:
    """One JSON value, with what SQLite cannot store replaced. Raises ValueError for anything else."""
    text = text.strip("\ufeff \t\r\n")
    value, end = _value_at(text, 0)
    if end < len(text):
        raise ValueError("more text follows the JSON value")
    return value


def embedded(text: object) -> Any:
    """JSON held in a string, or the value as it is when it is not that."""
    if not isinstance(text, str):
        return text
    try:
        try:
            value = msgspec.json.decode(text)
        except REFUSED:
            return loads(text)
        check_depth(value)
    except ValueError:
        return text
    return value


def decode(text: str, kind: type[Record]) -> Record:
    """A record from the text of a JSON object, as `coerce` gives it. Raises ValueError for any other text."""
    try:
        return msgspec.json.decode(text, type=kind)
    except REFUSED:
        value = loads(text)
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return coerce(value, kind)


def salvage(text: str, is_record: Callable[[dict[str, Any]], bool]) -> Iterator[dict[str, Any]]:
    """The whole records in a damaged line. `is_record` tells them from objects inside a torn one."""
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (match := _OBJECT_START.search(text, position)):
        try:
            value, position = _value_at(text, match.start())
        except ValueError:
            position, false_starts = match.start() + 1, false_starts + 1
        else:
            if is_record(value) and not _is_a_member(text, match.start(), position):
                yield value


def _is_a_member(text: str, start: int, end: int) -> bool:
    """Of a torn record, which may quote another. One that was written after the tear ends its line."""
    before, after = text[max(start - 2, 0) : start].rstrip(" "), text[end : end + 1]
    return before.endswith((":", "[", ",")) and after in ("", ",", "}", "]")


def coerce(value: dict[str, Any], kind: type[Record]) -> Record:
    """A record whose fields all have defaults, from the parts of `value` that fit their types."""
    return msgspec.json.decode(msgspec.json.encode(_fit(value, _shape(cast(Hashable, kind)))), type=kind)


@cache
def _shape(kind: Any) -> inspect.Type:
    return inspect.type_info(kind)


def _fit(value: Any, shape: inspect.Type) -> Any:
    match shape:
        case inspect.UnionType():
            fits = [fit for option in shape.types if (fit := _fit(value, option)) is not _UNUSABLE]
            return fits[0] if fits else _UNUSABLE
        case inspect.StructType() if isinstance(value, dict):
            named = [field for field in shape.fields if field.encode_name in value]
            return _usable({field.encode_name: _fit(value[field.encode_name], field.type) for field in named})
        case inspect.DictType() if isinstance(value, dict):
            return _usable({key: _fit(inner, shape.value_type) for key, inner in value.items()})
        case inspect.ListType() if isinstance(value, list):
            return [fit for inner in value if (fit := _fit(inner, shape.item_type)) is not _UNUSABLE]
        case inspect.IntType() | inspect.FloatType() if type(value) in (int, float, str):
            return _number(value, shape)
        case inspect.StrType() if isinstance(value, str):
            return value
        case inspect.BoolType() if isinstance(value, bool):
            return value
        case inspect.NoneType() if value is None:
            return None
        case inspect.AnyType() | inspect.RawType():
            return value
    return _UNUSABLE


def _usable(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not _UNUSABLE}


def _number(value: Any, shape: inspect.IntType | inspect.FloatType) -> Any:
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return _UNUSABLE
    low = -(2**62) if shape.ge is None else shape.ge
    high = 2**62 if shape.le is None else shape.le
    if not low <= number <= high:
        return _UNUSABLE
    return int(number) if isinstance(shape, inspect.IntType) else number


def integer(value: object) -> int | None:
    """A number that may have been saved again as `1.0` or `"1"`, less any fraction. Otherwise None."""
    found = _fit(value, _shape(Integer))
    return None if found is _UNUSABLE else found


def at(value: Any, *names: str) -> dict[str, Any]:
    """The object that these keys lead to, or an empty one."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
