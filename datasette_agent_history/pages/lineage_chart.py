"""A lineage as rows on a time axis from which the long pauses are cut out."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from ..base.records import Record

ROW_HEIGHT = 48
MOST_ROWS = 520
_MOST_SIBLINGS = 12
_SUMMED = ("unpriced_responses", "output_tokens", "missing_output_tokens", "missing_usd")
_PAUSE_SECONDS = 1800
_PAUSE_SHARE, _ALL_PAUSES_SHARE = 0.05, 0.4
_LEAST_TICK_GAP, _LEAST_WIDTH = 19, 0.5


def _seconds(ts: str) -> float:
    return datetime.fromisoformat(ts).timestamp()


class _Axis:
    def __init__(self, spans: list[list[str]]) -> None:
        self.busy: list[list[str]] = []
        for start, end in sorted(spans):
            if self.busy and _seconds(start) - _seconds(self.busy[-1][1]) < _PAUSE_SECONDS:
                self.busy[-1][1] = max(end, self.busy[-1][1])
            else:
                self.busy.append([start, max(start, end)])
        lengths = [max(_seconds(end) - _seconds(start), 1) for start, end in self.busy]
        pauses = max(len(lengths) - 1, 0)
        self.pause = 97 * min(_PAUSE_SHARE, _ALL_PAUSES_SHARE / (pauses or 1))
        scale = (97 - self.pause * pauses) / (sum(lengths) or 1)
        self._times: list[float] = []
        self._places: list[float] = []
        x = 1.5
        for (start, _), length in zip(self.busy, lengths, strict=True):
            self._times += [_seconds(start), _seconds(start) + length]
            self._places += [x, x + length * scale]
            x += length * scale + self.pause

    def x(self, ts: str | None) -> float:
        if not ts or not self._times:
            return 1.5
        moment = min(max(_seconds(ts), self._times[0]), self._times[-1])
        n = min(bisect_right(self._times, moment), len(self._times) - 1)
        share = (moment - self._times[n - 1]) / (self._times[n] - self._times[n - 1])
        return round(self._places[n - 1] + share * (self._places[n] - self._places[n - 1]), 2)

    def bars(self, spans: list[list[str]]) -> list[tuple[float, float]]:
        """The start and width of each, with those that would touch as one."""
        merged: list[list[float]] = []
        for start, end in sorted((self.x(start), self.x(end)) for start, end in spans):
            if merged and start <= merged[-1][1] + 0.2:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, max(end, start + _LEAST_WIDTH)])
        return [(start, round(end - start, 2)) for start, end in merged]

    def ticks(self) -> list[Record]:
        ticks: list[Record] = []
        for start, _ in self.busy:
            x = self.x(start)
            if x < 100 - _LEAST_TICK_GAP and (not ticks or x - ticks[-1]["x"] >= _LEAST_TICK_GAP):
                ticks.append({"x": x, "ts": start})
        if ticks and ticks[-1]["x"] < 100 - 2 * _LEAST_TICK_GAP:
            ticks.append({"x": 98.5, "ts": self.busy[-1][1], "is_end": True})
        return ticks


def lay_out(tree: Record, show_all: bool, most_rows: int | None = MOST_ROWS) -> Record:
    tree = _with_totals(tree)
    for thread in tree["threads"]:
        thread["spans"] = thread["spans"] or [[ts, ts] for ts in filter(None, [thread["started_at"]])]
    axis = _Axis([span for thread in tree["threads"] for span in thread["spans"]])
    threads = tree["threads"] if show_all else _folded(tree)
    rows, middles = [], {}
    for number, thread in enumerate(threads[:most_rows]):
        y = middles[thread["thread_id"]] = number * ROW_HEIGHT + ROW_HEIGHT // 2
        start, end, branch = (axis.x(thread[name]) for name in ("started_at", "updated_at", "branched_at"))
        across = {"start": start, "end": end, "branch": branch, "bars": axis.bars(thread["spans"])}
        rows.append(thread | across | {"y": y, "parent_y": middles.get(thread["under"])})
    pauses = [axis.x(end) for _, end in axis.busy[:-1]][:100]
    layout = {"rows": rows, "left_out": len(threads) - len(rows), "height": len(rows) * ROW_HEIGHT}
    return layout | {"ticks": axis.ticks(), "pauses": pauses, "pause_width": round(axis.pause, 2)}


def _folded(tree: Record) -> list[Record]:
    """Of many sub-agents under one parent, the costliest keep their rows. The rest, and all below them, share one."""
    branches = {thread["thread_id"]: [thread] for thread in tree["threads"]}
    for thread in reversed(tree["threads"]):
        if thread["under"]:
            branches[thread["under"]] += branches[thread["thread_id"]]
    foldable = defaultdict(list)
    for thread_id, branch in branches.items():
        if all(each["relation"] == "subagent" and each["thread_id"] != tree["thread_id"] for each in branch):
            foldable[branch[0]["under"]].append(thread_id)
    replacements: dict[str, Record | None] = {}
    for parent, siblings in foldable.items():
        rest = sorted(siblings, key=lambda each: -(branches[each][0]["total_usd"] or 0))[_MOST_SIBLINGS:]
        if len(rest) > 1 and parent not in replacements:
            hidden = [thread for each in rest for thread in branches[each]]
            first = min((branches[each][0] for each in rest), key=lambda thread: thread["started_at"] or "")
            replacements |= dict.fromkeys(thread["thread_id"] for thread in hidden)
            replacements[first["thread_id"]] = first | _together(hidden)
    return [shown for thread in tree["threads"] if (shown := replacements.get(thread["thread_id"], thread))]


def _with_totals(tree: Record) -> Record:
    """Each thread with `in_all`: the cost of it and its descendants, and what that leaves out."""
    totals = {
        thread["thread_id"]: {"usd": thread["total_usd"]} | {name: thread[name] or 0 for name in _SUMMED}
        for thread in tree["threads"]
    }
    for thread in reversed(tree["threads"]):
        for name in _SUMMED if thread["under"] else ():
            totals[thread["under"]][name] += totals[thread["thread_id"]][name]
    return tree | {"threads": [each | {"in_all": totals[each["thread_id"]]} for each in tree["threads"]]}


def _together(threads: list[Record]) -> Record:
    costs = [thread["usd"] for thread in threads if thread["usd"] is not None]
    spent = {"usd": sum(costs) if costs else None}
    spent |= {name: sum(thread[name] or 0 for thread in threads) for name in _SUMMED}
    return spent | {
        "folded": len(threads),
        "spans": [span for thread in threads for span in thread["spans"]],
        "updated_at": max(thread["updated_at"] or "" for thread in threads),
        "in_all": spent,
    }
