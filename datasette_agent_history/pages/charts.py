"""The geometry of the small charts. Horizontal positions are percentages, so that text keeps its size."""

import math
from collections import defaultdict
from datetime import date, timedelta

from ..base.records import Record

COLOURS = 6
_MOST_DAYS = 190


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= value)


def spend_bars(rows: list[Record], period: Record) -> Record:
    """Dollars stacked by runtime, for each day or, over a long period, each few weeks."""
    first, last = date.fromisoformat(period["since"]), date.fromisoformat(period["until"])
    days = (last - first).days + 1
    step = 1 if days <= _MOST_DAYS else 7 * math.ceil(days / 7 / _MOST_DAYS)
    count = math.ceil(days / step)
    stacks: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in rows:
        if row["day"] and row["usd"]:
            stacks[(date.fromisoformat(row["day"]) - first).days // step][row["runtime"]] += row["usd"]
    runtimes = sorted({runtime for stack in stacks.values() for runtime in stack})
    top = _round_up(max((sum(stack.values()) for stack in stacks.values()), default=0))
    bars = []
    for index, stack in sorted(stacks.items()):
        since, below, parts = first + timedelta(days=index * step), 0.0, []
        for runtime, usd in sorted(stack.items()):
            below += usd
            colour = runtimes.index(runtime) % COLOURS
            parts.append({"y": 100 - 100 * below / top, "height": 100 * usd / top, "colour": colour})
        until = min(since + timedelta(days=step - 1), last)
        x = 100 * (index + 0.12) / count
        bars.append({"x": x, "since": since, "until": until, "usd": below, "parts": parts})
    ticks = []
    for index in range(count // 12, count, math.ceil(count / 5)):
        label = (first + timedelta(days=index * step)).strftime("%b %Y" if step > 1 else "%d %b")
        ticks.append({"x": 100 * (index + 0.5) / count, "label": label.lstrip("0")})
    return {"bars": bars, "width": 76 / count, "top": top, "ticks": ticks, "runtimes": runtimes, "step": step}


def calendar_cells(calendar: Record) -> Record:
    first, last = date.fromisoformat(calendar["since"]), date.fromisoformat(calendar["until"])
    turns = {row["day"]: row["turns"] for row in calendar["days"]}
    most = max(turns.values(), default=1)
    cells, months = [], []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        count = turns.get(day.isoformat(), 0)
        level = math.ceil(4 * math.sqrt(count / most))
        cells.append({"week": offset // 7, "weekday": offset % 7, "day": day, "turns": count, "level": level})
        if offset % 7 == 0 and day.day <= 7 and (last - day).days > 6:
            months.append({"week": offset // 7, "label": f"{day:%b}"})
    return {"cells": cells, "months": months, "active_days": len(turns)}


def usage_lines(points: list[Record]) -> Record:
    """In a box of 100 by 100."""
    peak, usd = max(point["context_tokens"] for point in points), points[-1]["usd"]

    def line(name: str, top: float) -> str:
        heights = (100 - 96 * point[name] / (top or 1) for point in points)
        return " ".join(f"{100 * n / max(len(points) - 1, 1):.1f},{y:.1f}" for n, y in enumerate(heights))

    return {"context": line("context_tokens", peak), "cost": line("usd", usd), "peak": peak, "usd": usd}
