"""A question or invariant, and the header of its file."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from agent_history_ingest.machine.documents import read_text
from agent_history_ingest.model.errors import BadInputError

from ..base.parameters import BY, FILTERS, KINDS, NOW, Parameter
from .macros import SQLITE, Dialect, expand, own_filters, parameter_names

_NAME = re.compile(r"[a-z][a-z0-9_]*")
_HEADER = re.compile(r"-- ?([a-z]+):(.*)")
_PARAMETER = re.compile(r"([a-z][a-z0-9_]*) +\(([\w|-]+)(?:, *default (.+?))?\)(?: +(.*))?")
_CHART = re.compile(
    r"(bar|line|circle)((?: +(?:x|y|color|size)=\w+(?::(?:ordinal|nominal|temporal|quantitative))?)+)"
)
_KEYS = ("title", "about", "group", "kind", "fix", "chart", "param", "columns")
_COLUMN = re.compile(r"([a-zA-Z]\w*) +(text|integer|number)")
_expanded = cache(expand)


class Chart(NamedTuple):
    """A mark, and the column that each of its channels shows."""

    mark: str
    x: str = ""
    y: str = ""
    color: str = ""
    size: str = ""
    x_type: str = "ordinal"
    y_type: str = "quantitative"

    @property
    def is_ranking(self) -> bool:
        return self.y_type != "quantitative" and (self.x_type == "quantitative" or not self.x)

    @property
    def is_grid(self) -> bool:
        return self.y_type != "quantitative" and not self.is_ranking

    @property
    def measure(self) -> str:
        """The column with the figure. Without one, rows are counted."""
        return self.x if self.is_ranking else self.size if self.is_grid else self.y


@dataclass(frozen=True)
class Question:
    name: str
    body: str
    title: str
    about: str = ""
    group: str = "Your own"
    kind: str = "question"
    """Or, of an invariant, `zero` or `info`."""
    fix: str = ""
    chart: str = ""
    declared: tuple[Parameter, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    """The type of each, for GraphQL. SQLite cannot say what a computed column holds."""

    def sql(self, dialect: Dialect = SQLITE) -> str:
        return _expanded(self.body, dialect, self.declared)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Its own first, then the filters that its SQL turns out to use."""
        used = parameter_names(self.sql())
        known = {parameter.name: parameter for parameter in (*self.declared, BY, NOW, *FILTERS.values())}
        own = {parameter.name: parameter for parameter in self.declared}
        known |= {name: Parameter(name, "") for name in own_filters(self.body)} | own
        return {name: known.get(name) or Parameter(name, "") for name in (*known, *used) if name in used}

    @property
    def fragment(self) -> str:
        """The part of a URL that has datasette-vega draw the chart."""
        if not (chart := self.drawn):
            return ""
        settings = {f"g.{name}_column": getattr(chart, name) for name in ("x", "y", "color", "size")}
        settings |= {"g.mark": chart.mark, "g.x_type": chart.x_type, "g.y_type": chart.y_type}
        return urlencode({name: value for name, value in settings.items() if value})

    @property
    def drawn(self) -> Chart | None:
        if not self.chart:
            return None
        mark, *channels = self.chart.split()
        settings = {}
        for channel in channels:
            name, _, column = channel.partition("=")
            settings[name], _, kind = column.partition(":")
            if kind and name in ("x", "y"):
                settings[f"{name}_type"] = kind
        return Chart(mark, **settings)


def read_question(path: Path, prefix: str = "") -> Question:
    if not _NAME.fullmatch(path.stem):
        raise BadInputError(f"{path}: name a question's file with lower-case letters, digits and _ only.")
    try:
        return parse(prefix + path.stem, read_text(path))
    except ValueError as error:
        raise BadInputError(f"{path}: {error}.") from None


def parse(name: str, text: str) -> Question:
    if "\0" in text:
        raise ValueError("this is not UTF-8 text. Save it as UTF-8")
    entries: list[list[str]] = []
    lines = text.strip().split("\n")
    while lines:
        line = lines[0].replace("\xa0", " ")  # What is copied from a web page may have no-break spaces.
        if (match := _HEADER.fullmatch(line.strip())) and match[1] in _KEYS:
            entries.append([match[1], match[2].strip()])
        elif entries and line.startswith("--  "):
            entries[-1][1] += " " + line[2:].strip()
        elif line.strip():
            break
        del lines[0]
    header = {key: value for key, value in entries if key != "param" and value}
    if not (body := "\n".join(lines).strip().rstrip("; \n")):
        raise ValueError("there is no SQL after the header")
    if "chart" in header and not _CHART.fullmatch(header["chart"]):
        raise ValueError("write the chart like `bar x=day y=usd color=runtime`")
    if header.get("kind", "question") not in ("question", "zero", "info"):
        raise ValueError("kind must be question, zero or info")
    header.setdefault("title", name.replace("_", " ").capitalize())
    columns = _columns(header.pop("columns", ""))
    declared = tuple(_parameter(value) for key, value in entries if key == "param")
    return Question(name, body, declared=declared, columns=columns, **header)


def _columns(text: str) -> dict[str, str]:
    matches = [_COLUMN.fullmatch(entry.strip()) for entry in text.split(",") if text]
    if not all(matches):
        raise ValueError("write the columns like `day text, calls integer, usd number`")
    return {match[1]: match[2] for match in matches if match}


def _parameter(text: str) -> Parameter:
    match = _PARAMETER.fullmatch(text)
    if not match or (match[2] not in KINDS and "|" not in match[2]):
        raise ValueError(f"write a parameter like `limit (integer, default 20) How many rows.`, not {text!r}")
    parameter = Parameter(match[1], match[4] or "", match[2], match[3] or "")
    try:
        parameter.check(parameter.default)
    except BadInputError as error:
        raise ValueError(f"the default of {str(error).rstrip('.')}") from None
    return parameter
