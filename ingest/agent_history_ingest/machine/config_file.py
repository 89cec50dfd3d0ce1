"""Checking the config file's YAML against the types that `config.py` declares.

msgspec is not used: importing it would add a tenth to the time of a search or an idle sync.
"""

import os
import re
import shlex
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from ..model.errors import BadInputError

_WANTED = {str: "text (put it in quotes)", bool: "true or false", dict: "a mapping of names to values"}
_PERIOD = "[0-9]{1,5}d|[0-9]{1,4}(w|mo)|[0-9]{1,3}y"


class ConfigFile(NamedTuple):
    path: Path

    def converted(self, key: str, value: object, kind: Any) -> Any:
        if get_origin(kind) in (Union, UnionType):
            kind = get_args(kind)[0]
        shape, parts = get_origin(kind), get_args(kind)
        if key == "notify":
            return self._command(key, value)
        if key == "keep_tool_text" and not re.fullmatch(_PERIOD, str(value)):
            raise self._wrong(key, "a period such as 90d, 12w, 6mo or 1y")
        if is_dataclass(kind):
            return self._section(key, value, kind)
        if shape in (list, tuple):
            listed = value if isinstance(value, list) else [value]
            return shape(self.converted(key, each, parts[0]) for each in listed)
        if shape is dict:
            entries = self._checked(key, value, dict).items()
            return {str(name): self.converted(f"{key}.{name}", entry, parts[1]) for name, entry in entries}
        if shape is Literal and value not in parts:
            raise self._wrong(key, f"one of {', '.join(parts)}")
        if shape is Annotated and not (type(value) is int and parts[1][0] <= value <= parts[1][1]):
            raise self._wrong(key, "a whole number from {} to {}".format(*parts[1]))
        if kind is float:
            if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e9:
                raise self._wrong(key, "a number of dollars, such as 200 or 16.67")
            return float(value)
        checked = self._checked(key, value, str if kind is Path else kind)
        if key == "push.target" and not checked.startswith("md:") and "://" not in checked:
            return str(self._located(key, checked))
        return self._located(key, checked) if kind is Path else checked

    def _checked(self, key: str, value: object, kind: Any) -> Any:
        is_blank = kind is str and (value == "" or "\0" in str(value))
        if kind in _WANTED and (is_blank or not isinstance(value, kind)):
            raise self._wrong(key, _WANTED[kind])
        return value

    def _wrong(self, key: str, wanted: str) -> BadInputError:
        return BadInputError(f"{self.path}: {key} must be {wanted}.")

    def _section(self, key: str, value: object, kind: Any) -> Any:
        if key == "push" and isinstance(value, str):
            value = {"target": value}
        if (is_plan := key.startswith("plans.")) and isinstance(value, int | float | str):
            value = {"monthly_usd": value}
        known, values = {each.name: each.type for each in fields(kind)}, {}
        given = self._checked(key or "the top level", {} if value is None else value, dict)
        for name, entry in given.items():
            whole_name = f"{key}.{name}".lstrip(".")
            if name not in known:
                raise BadInputError(
                    f"{self.path}: unknown setting {whole_name!r}. The settings are: {', '.join(known)}."
                )
            if entry is not None:
                values[name] = self.converted(whole_name, entry, known[name])
        if key == "push" and "target" not in values:
            raise self._wrong(key, "a list of entries with a target")
        if is_plan and "monthly_usd" not in values:
            raise self._wrong(key, "like {monthly_usd: 200, billing_day: 14}")
        return kind(**values)

    def _located(self, key: str, text: str) -> Path:
        try:
            os.fsencode(text)
        except UnicodeEncodeError:
            # The locale cannot spell the name, so it is UTF-8 on disk, as it is in this file.
            text = os.fsdecode(text.encode("utf-8", "replace"))
        try:
            return self.path.parent / Path(text).expanduser()
        except RuntimeError:
            raise self._wrong(key, "a path whose ~ names a user of this machine") from None

    def _command(self, key: str, value: object) -> list[str]:
        try:
            if isinstance(value, list):
                program, *words = (self._checked(key, word, str) for word in value)
            else:
                program, *words = shlex.split(self._checked(key, value, str))
        except ValueError:
            raise self._wrong(
                key, "a command, as a list of words or one string whose quotes are closed"
            ) from None
        # A bare name is looked up on PATH.
        is_bare = Path(program).name == program
        return [program if is_bare else str(self._located(key, program).absolute()), *words]
