"""An answer's rows as the chart that its question asks for. `templates/charts.html` draws the result."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Any

from ..base.formatting import cell, heading
from ..base.records import Record
from ..questions.question import Chart
from ..reports.comparing import days_of, local
from .drilling import Drill
from .prose import end_of
from .scales import Amounts, Calendar, Categories, Series, label, untitled

MOST_RANKED, MOST_POINTS = 12, 2000
_TIME = re.compile(r"(?:19[7-9]|[2-8]\d\d)\d-\d\d(-\d\d(T[\d:.]+Z)?)?")
# Two days of these make no total.
_NO_SUM = re.compile(
    r"(?:^|_)(share|rate|mean|avg|average|median|per|peak|max|min|longest|score|p\d\d)(?:_|$)"
)
_LONGEST_EMPTY_DAYS = 3 * 366
_PATHS, _LONGEST_PATH = ("path", "root"), 40


def plot(
    chart: Chart, rows: list[Record], drill: Drill, days: tuple[date, date] | None = None
) -> Record | None:
    """None if no row has the figure. `days` is the stretch to show, where it is not the filters' own."""
    if not (
        rows := [row for row in rows if _is_figure(row.get(chart.measure, None if chart.measure else 1))]
    ):
        return None
    series = Series(chart.color, ((row.get(chart.color), row.get(chart.measure, 1)) for row in rows))
    drawn: Record | None
    if chart.is_ranking:
        drawn = _ranking(chart, rows, series, drill)
    elif chart.is_grid:
        drawn = _grid(chart, rows, series)
    else:
        drawn = _against_x(chart, rows, series, drill, days)
    if drawn and chart.measure and not any(row[chart.measure] for row in rows):
        drawn["note"] = "Every figure is zero."
    return drawn and {"legend": series.names, **drawn}


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _title(chart: Chart, by: str) -> str:
    return f"{heading(chart.measure) if chart.measure else 'Count'} {by[:1].lower()}{by[1:]}"


def _by(*columns: str) -> str:
    return "by " + " and ".join(heading(column).lower() for column in columns)


def _grouped(rows: Iterable[Record], key: Callable[[Record], Any]) -> dict[Any, list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _stack(chart: Chart, rows: list[Record], series: Series) -> Record:
    """Each colour's part of a bar, from zero outwards on either side, and the figures in words."""
    sums: dict[int, float] = defaultdict(int)
    for row in rows:
        sums[series.colour(row.get(chart.color))] += row.get(chart.measure, 1)
    parts, ends = [], {False: 0.0, True: 0.0}
    for colour, value in sorted(sums.items()):
        start = ends[value < 0] or 0
        ends[value < 0] = start + value
        parts.append((colour, *sorted((start, start + value))))
    total = sum(sums.values())
    lines = [
        f"{series.names[n]}: {cell(chart.measure, sums[n])}" for n in sorted(sums) if len(series.names) > 1
    ]
    return {"parts": parts, "total": total, "text": cell(chart.measure, total), "lines": lines}


def _ends(bars: Iterable[Record]) -> list[float]:
    return [end for bar in bars for part in bar["parts"] for end in part[1:]]


def _ranking(chart: Chart, rows: list[Record], series: Series, drill: Drill) -> Record:
    """A `bar` adds up the rows of one name, largest first. Other marks keep each row, in the answer's order."""
    is_summed = chart.mark == "bar"
    groups = list(_grouped(rows, lambda row: row[chart.y]).values()) if is_summed else [[row] for row in rows]
    bars: list[Record] = [_stack(chart, group, series) | {"rows": group} for group in groups]
    if is_summed:
        bars.sort(key=lambda bar: -abs(bar["total"]))
    shown, rest = bars[:MOST_RANKED], bars[MOST_RANKED:]
    low, high = min(0, *_ends(shown)), max(0, *_ends(shown))
    width = (high - low) / 100 or 1
    names = Counter(bar["rows"][0][chart.y] for bar in shown)
    for bar in shown:
        row = bar["rows"][0]
        bar["label"] = label(chart.y, row[chart.y])
        if chart.y == "title" and not row["title"]:
            bar["label"] = untitled(row.get("thread_id") or row.get("lineage_id"))
        elif chart.y in _PATHS:
            bar["name"], bar["label"] = bar["label"], end_of(bar["label"], _LONGEST_PATH)
        elif chart.color and not is_summed and names[row[chart.y]] > 1 and row[chart.color]:
            bar["label"] += f" · {label(chart.color, row[chart.color])}"
        bar["href"] = drill.of_group(chart.y, bar["rows"]) if is_summed else drill.of_row(row)
        bar["parts"] = [(n, (start - low) / width, (end - start) / width) for n, start, end in bar["parts"]]
    note = f"and {len(rest):,} more" if rest else ""
    if rest and is_summed and not _NO_SUM.search(chart.measure):
        note += f": {cell(chart.measure, sum(bar['total'] for bar in rest))}"
    used = {part[0] for bar in shown for part in bar["parts"]}
    legend = {colour: name for colour, name in series.names.items() if colour in used}
    named = next(
        (name for name in ("thread_id", "lineage_id") if name in rows[0] and chart.y == "title"), chart.y
    )
    return {"title": _title(chart, _by(named)), "ranked": shown, "note": note, "legend": legend}


def _radius(value: object, most: float, largest: float) -> float:
    return (
        2.5 + (largest - 2.5) * math.sqrt(abs(value) / most) if isinstance(value, int | float) and most else 4
    )


def _grid(chart: Chart, rows: list[Record], series: Series) -> Record:
    """A cell for each pair of names, as dark as its figure is large."""
    across = Categories(chart.x, (row[chart.x] for row in rows))
    down = Categories(chart.y, (row[chart.y] for row in rows))
    groups = _grouped(rows, lambda row: (row[chart.x], row[chart.y]))
    stacks = {place: _stack(chart, group, series) for place, group in groups.items()}
    most = max(abs(stack["total"]) for stack in stacks.values()) or 1
    width, height = 100 / across.count, 100 / down.count
    cells = [
        {
            "box": (across.at(x) - 0.46 * width, down.at(y) - 0.44 * height, 0.92 * width, 0.88 * height),
            "colour": stack["parts"][0][0],
            "opacity": 0.12 + 0.88 * abs(stack["total"]) / most,
            "tip": f"{label(chart.y, y)}, {heading(chart.x).lower()} {label(chart.x, x)}: {stack['text']}",
        }
        for (x, y), stack in stacks.items()
    ]
    return {
        "title": _title(chart, _by(chart.y, chart.x)),
        "cells": cells,
        "x_ticks": across.ticks,
        "y_labels": [tick.label for tick in down.all_ticks],
        "note": f"The strongest colour stands for {cell(chart.measure, most)}.",
    }


def _as_time(value: object, drill: Drill) -> date | None:
    if not isinstance(value, str) or not (match := _TIME.fullmatch(value)):
        return None
    try:
        return local(value, drill.filters) if match[2] else date.fromisoformat(f"{value}-01"[:10])
    except ValueError:
        return None


def _day(value: date) -> date:
    return value.date() if isinstance(value, datetime) else value


def _calendar(chart: Chart, rows: list[Record], drill: Drill, days: tuple[date, date] | None) -> Calendar:
    first, last = min(_day(row["_x"]) for row in rows), max(_day(row["_x"]) for row in rows)
    since, until = days or days_of(drill.filters)
    until = until or (since and _day(local(datetime.now().astimezone().isoformat(), drill.filters)))
    finest = "month" if len(rows[0][chart.x]) == 7 else "week" if "week" in chart.x.split("_") else "day"
    return Calendar(
        since if since and 0 < (first - since).days < _LONGEST_EMPTY_DAYS else first,
        until if until and 0 < (until - last).days < _LONGEST_EMPTY_DAYS else last,
        finest,
        may_gather=chart.mark == "bar" and not _NO_SUM.search(chart.y),
    )


def _against_x(
    chart: Chart, rows: list[Record], series: Series, drill: Drill, days: tuple[date, date] | None
) -> Record | None:
    placed = [row for row in rows if row[chart.x] is not None]
    across: Any
    if not placed:
        return None
    if all(times := [_as_time(row[chart.x], drill) for row in placed]):
        rows = [row | {"_x": time} for row, time in zip(placed, times, strict=True)]
        across = _calendar(chart, rows, drill, days)
        by = "over time" if isinstance(times[0], datetime) and chart.mark != "bar" else _by(across.unit)
    elif (
        chart.mark != "bar" and chart.x_type == "quantitative" and all(_is_figure(r[chart.x]) for r in placed)
    ):
        rows = [row | {"_x": row[chart.x]} for row in placed]
        across, by = Amounts(chart.x, [row["_x"] for row in rows]), _by(chart.x)
    else:
        rows = [row | {"_x": row[chart.x]} for row in rows]
        across, by = Categories(chart.x, (row["_x"] for row in rows)), _by(chart.x)
    up, marks = (_bars if chart.mark == "bar" else _points)(chart, rows, series, drill, across)
    labels = [tick.label for tick in reversed(up.ticks)]
    rules = [100 - tick.at for tick in up.ticks]
    return {"title": _title(chart, by), "x_ticks": across.ticks, "y_labels": labels, "rules": rules} | marks


def _bars(
    chart: Chart, rows: list[Record], series: Series, drill: Drill, across: Any
) -> tuple[Amounts, Record]:
    is_dated = isinstance(across, Calendar)
    groups = _grouped(
        rows, lambda row: across.place(_day(row["_x"])) if is_dated else across.places[row["_x"]]
    )
    bars = []
    for place, group in sorted(groups.items()):
        bar, x = _stack(chart, group, series), group[0][chart.x]
        name = across.name(place) if is_dated else label(chart.x, x)
        href = drill.of_days(*across.days(place)) if is_dated else drill.of_row({chart.x: x})
        tip = "\n".join([f"{name}: {bar['text']}", *bar["lines"]])
        bars.append(bar | {"x": 100 * (place + 0.5) / across.count, "href": href, "tip": tip})
    up = Amounts(chart.y, _ends(bars))
    for bar in bars:
        bar["parts"] = [(n, 100 - up.at(end), up.at(end) - up.at(start)) for n, start, end in bar["parts"]]
    return up, {"bars": bars, "slot": 100 / across.count, "width": min(76 / across.count, 14)}


def _telling_apart(chart: Chart, rows: list[Record]) -> list[str]:
    """The text columns in which rows of one colour and one place differ. No line may join such rows."""
    groups = _grouped(rows, lambda row: (row.get(chart.color), row["_x"])).values()
    texts = [name for name in rows[0] if any(isinstance(row[name], str) for row in rows)]
    return [name for name in texts if any(row[name] != group[0][name] for group in groups for row in group)]


def _points(
    chart: Chart, rows: list[Record], series: Series, drill: Drill, across: Any
) -> tuple[Amounts, Record]:
    up = Amounts(chart.y, [row[chart.y] for row in rows])
    most = max((abs(row[chart.size]) for row in rows if _is_figure(row.get(chart.size))), default=0)
    points = [
        {
            "x": across.at(row["_x"]),
            "y": 100 - up.at(row[chart.y]),
            "radius": _radius(row.get(chart.size), most, 11) if chart.mark == "circle" else 3,
            "colour": series.colour(row.get(chart.color)),
            "row": row,
        }
        for row in rows
    ]
    apart = _telling_apart(chart, rows) if chart.mark == "line" else []
    lines = _grouped(
        sorted(points, key=lambda point: point["x"]),
        lambda point: tuple(point["row"].get(name) for name in (chart.color, *apart)),
    )
    columns = dict.fromkeys(filter(None, ("title", chart.x, chart.y, chart.size, chart.color, *apart)))
    for point in points[:MOST_POINTS]:
        row = point["row"]
        tips = (
            f"{heading(name)}: {cell(name, row[name], drill.zone)[:80]}" for name in columns if name in row
        )
        point |= {"href": drill.of_row(row), "tip": "\n".join(tips)}
    notes = [f"A larger dot has more {heading(chart.size).lower()}."] * bool(most)
    if chart.mark == "circle" and len(points) > MOST_POINTS:
        notes.append(f"These are the first {MOST_POINTS:,} of {len(points):,} rows.")
    return up, {
        "points": points[:MOST_POINTS],
        "lines": list(lines.values()) if chart.mark == "line" else [],
        "note": " ".join(notes),
    }
