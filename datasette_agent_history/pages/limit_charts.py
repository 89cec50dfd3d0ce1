"""Past windows of rate limits, laid out for `templates/charts.html`."""

from collections import defaultdict
from datetime import timedelta
from itertools import pairwise

from agent_history_ingest.model import times

from ..base.formatting import money
from ..base.records import Record
from ..reports import limit_wording as words
from ..reports.comparing import local
from ..reports.limit_windows import moment
from .drilling import Drill
from .scales import Amounts, Calendar

_SHORT, _LONG, _HIT, _ESTIMATE = 0, 1, 4, 5
_BOUNDS = ("started_at", "resets_at", "ends_at")
_MOST_CHARTS, _MOST_BARS = 8, 1000


def sessions_in(drill: Drill, row: Record) -> str:
    """The list counts by the quarter hour, so its end is rounded up."""
    end = moment(row.get("ends_at") or row["resets_at"]) + timedelta(minutes=14)
    since, until = (f"{ts[:16]}Z" for ts in (row["started_at"], times.stamp(end)))
    return drill.sessions(runtime=row["runtime"], since=since, until=until)


def past_windows(answer: Record, drill: Drill) -> list[Record]:
    """One chart for each agent and limit. A short window is a bar as high as its peak, and a long one a line."""
    rows = answer["_windows"] + answer["blocks"]
    groups = defaultdict(list)
    for row in rows:
        groups["is_estimate" in row, row["runtime"], row["user"] or "", row.get("limit_id") or ""].append(row)
    return [
        _chart(own, words.account_name(own[0] | {"plan": None}, rows), answer, drill)
        for _, own in sorted(groups.items())[:_MOST_CHARTS]
    ]


def _chart(rows: list[Record], name: str, answer: Record, drill: Drill) -> Record:
    is_estimate = "is_estimate" in rows[0]
    column, text = ("usd", money) if is_estimate else ("peak_share", words.share)
    since, until = answer["period"]["since"], answer["period"]["until"]
    since = max(since, times.stamp(moment(rows[-1]["started_at"]) - timedelta(days=30)))
    first, last = (local(ts, drill.filters).date() for ts in (since, until))
    across = Calendar(first, last, may_gather=False)
    up = Amounts(column, [row[column] for row in rows] + [1.0] * (not is_estimate))

    def x(ts: str) -> float:
        return across.at(local(min(max(ts, since), until), drill.filters))

    chart: Record = {"bars": [], "lines": [], "points": [], "legend": {}}
    hours = min((row.get("window_minutes", 300) for row in rows), default=300) / 60
    short_names, long_names = (
        " or ".join(sorted({row.get("window", "") for row in rows if ("points" in row) == is_long}))
        for is_long in (False, True)
    )
    for row in rows[:_MOST_BARS]:
        span = " to ".join(words.clock(row[key], drill.zone) for key in _BOUNDS if key in row)
        mark = {
            "href": sessions_in(drill, row),
            "tip": f"{span}: {text(row[column])} {row.get('plan') or ''}",
        }
        top = 100 - up.at(row[column])
        if curve := row.get("points"):
            points = [(ts, share) for ts, share in curve if since <= ts <= until]
            # In steps: between two samples, nothing is known but the earlier one.
            steps = [(ts, each) for (_, before), (ts, share) in pairwise(points) for each in (before, share)]
            line = [
                {"x": x(ts), "y": 100 - up.at(share), "colour": _LONG} for ts, share in points[:1] + steps
            ]
            chart["lines"] += [line] * bool(line)
            chart["points"] += [end | mark | {"radius": 3.5} for end in line[-1:]]
            chart["legend"][_LONG] = f"{long_names}, as it filled"
        else:
            colour = _ESTIMATE if is_estimate else _SHORT
            middle = (x(row["started_at"]) + x(row.get("ends_at") or row["resets_at"])) / 2
            chart["bars"].append(mark | {"x": middle, "parts": [(colour, top, 100 - top)]})
            chart["legend"][colour] = "Five-hour block" if is_estimate else f"{short_names}, at its peak"
        if row["hit_at"] and since <= row["hit_at"]:
            hit = {"x": x(row["hit_at"]) if curve else middle, "y": top, "radius": 5, "colour": _HIT}
            chart["points"].append(mark | hit | {"tip": f"Hit {words.clock(row['hit_at'], drill.zone)}"})
            chart["legend"][_HIT] = "Limit hit"
    width = 100 * min(hours, 24) / 24 / across.count
    return chart | {
        "title": f"{name}: {'estimated spend' if is_estimate else 'share used'}",
        "legend": dict(sorted(chart["legend"].items())),
        "slot": width,
        "width": max(0.9 * width, 0.2),
        "x_ticks": across.ticks,
        "y_labels": [tick.label for tick in reversed(up.ticks)],
        "rules": [100 - tick.at for tick in up.ticks],
        "note": f"These are the latest {_MOST_BARS:,} of {len(rows):,}." * (len(rows) > _MOST_BARS),
    }
