"""The geometry of the small charts. Horizontal positions are percentages, so that text keeps its size."""

import math
from datetime import date, timedelta

from ..base.records import Record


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
