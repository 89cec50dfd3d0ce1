"""Holding measures of questions against targets, one local day at a time."""

import operator
import re
import sqlite3
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from agent_history_ingest.machine.documents import read_yaml
from agent_history_ingest.model.errors import BadInputError
from agent_history_ingest.model.periods import moment, time_zone

from ..base.parameters import FILTERS, checked
from ..base.records import Record
from .answers import Answer, ask
from .question import Question
from .registry import Registry, look_up

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "mean": statistics.fmean,
    "min": min,
    "max": max,
    "count": len,
}
_TARGET = re.compile(r"(<=|>=|<|>|=) *(-?[0-9]+(?:\.[0-9]+)?)(%?)")
_REQUIRED, _OPTIONAL = ("name", "question", "measure", "target"), ("aggregate", "per", "where", "params")
_DEFAULT_DAYS, _MOST_DAYS = 7, 366


@dataclass(frozen=True)
class Probe:
    name: str
    question: Question
    measure: str
    target: str
    aggregate: str = "sum"
    per: str | None = None
    where: Mapping[str, object] = field(default_factory=dict)
    params: Mapping[str, object] = field(default_factory=dict)

    def value(self, answer: Answer) -> float | None:
        for column in [self.measure, *filter(None, [self.per]), *self.where]:
            if column not in answer.columns:
                there = ", ".join(answer.columns)
                raise BadInputError(f"Probe {self.name!r}: no column {column!r}. There are: {there}.")
        wanted = self.where.items()
        rows = [row for row in answer.records if all(str(row[key]) == str(value) for key, value in wanted)]
        value = self._aggregated(rows, self.measure)
        divisor = self._aggregated(rows, self.per) if self.per else 1
        return value / divisor if value is not None and divisor else None

    def _aggregated(self, rows: list[Record], column: str) -> float | None:
        values = [row[column] for row in rows if row[column] is not None]
        if self.aggregate != "count" and any(not isinstance(value, int | float) for value in values):
            raise BadInputError(f"Probe {self.name!r}: {column} is not a number.")
        return _AGGREGATES[self.aggregate](values) if values else None

    def status(self, value: float | None) -> str:
        if value is None:
            return "NO-DATA"
        comparison, bound, is_percent = _TARGET.findall(self.target)[0]
        holds = _COMPARISONS[comparison](value, float(bound) / (100 if is_percent else 1))
        return "HOLDING" if holds else "REGRESSED"


def read_probes(path: Path, registry: Registry) -> list[Probe]:
    document = read_yaml(path)
    entries = document.get("probes") if isinstance(document, dict) else document
    if not isinstance(entries, list) or not entries:
        raise BadInputError(f"{path} must hold a list of probes, each with {', '.join(_REQUIRED)}.")
    probes = []
    for number, entry in enumerate(entries, 1):
        try:
            probes.append(_probe(entry, registry))
        except BadInputError as error:
            raise BadInputError(f"{path}, probe {number}: {error}") from None
    return probes


def _probe(entry: Any, registry: Registry) -> Probe:
    if not isinstance(entry, dict) or not set(_REQUIRED) <= set(entry) <= {*_REQUIRED, *_OPTIONAL}:
        raise BadInputError(f"it needs {', '.join(_REQUIRED)}, and may have {', '.join(_OPTIONAL)}.")
    for key, value in entry.items():
        kind, wanted = (dict, "a mapping") if key in ("where", "params") else (str, "text, in quotes")
        if not isinstance(value, kind):
            raise BadInputError(f"{key} must be {wanted}.")
    fields: dict[str, Any] = entry | {"question": look_up(registry, entry["question"])}
    probe = Probe(**fields)
    if not _TARGET.fullmatch(probe.target):
        raise BadInputError(f'target must be like "<= 20" or ">= 90%", not {probe.target!r}.')
    if probe.aggregate not in _AGGREGATES:
        raise BadInputError(f"aggregate must be one of {', '.join(_AGGREGATES)}.")
    if "since" not in probe.question.parameters:
        raise BadInputError(f"{probe.question.name} cannot be asked of one day.")
    return probe


def run_probes(db: sqlite3.Connection, probes: list[Probe], given: Mapping[str, str]) -> Answer:
    rows = []
    days = list(_days(checked(FILTERS, given, "--probes")))
    for probe in probes:
        for day in days:
            values = {**given, **probe.params, "since": day, "until": day}
            value = probe.value(ask(db, probe.question, values))
            rows.append((probe.name, day, value, probe.target, probe.status(value)))
    return Answer(["probe", "day", "value", "target", "status"], rows)


def _days(filters: Mapping[str, str]) -> Iterator[str]:
    zone = time_zone(filters["tz"])
    since = moment(filters["since"], zone, "since")
    until = moment(filters["until"].strip() or "today", zone, "until") or ""
    if not all("1970" < each < "9999" for each in (since or until, until)):
        raise BadInputError("since and until must be in the years 1970 to 9998, for probes.")
    last = (datetime.fromisoformat(until) - timedelta(seconds=1)).astimezone(zone).date()
    first = datetime.fromisoformat(since).astimezone(zone).date() if since else None
    count = (last - first).days + 1 if first else _DEFAULT_DAYS
    if count > _MOST_DAYS:
        raise BadInputError(f"since must be at most {_MOST_DAYS} days before until, for probes.")
    return ((last - timedelta(days=back)).isoformat() for back in reversed(range(count)))
