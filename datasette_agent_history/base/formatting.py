"""Figures as people read them. A column's name says what its values are, on every surface."""

import re
from calendar import monthrange
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any

from .uncounted import uncounted_by

UNKNOWN = "–"
_LABELS = ("exit_code", "number", "hour", "id", "seq", "line", "offset", "position")
_HEADINGS = {
    "after_tokens": "Tokens after",
    "basis": "Counted from",
    "before_tokens": "Tokens before",
    "cache_rate": "Cache share",
    "cannot_say": "Does not record",
    "child_token_share": "Sub-agents' share of tokens",
    "child_tokens": "Sub-agents' tokens",
    "child_usd": "Sub-agents' cost",
    "children": "Sub-agents",
    "counted_only": "Passed over",
    "error_class": "Kind of error",
    "extra_usd": "Extra cost",
    "failure_rate": "Failure share",
    "first_token_ms": "Time to first token",
    "follow_ups": "Follow-ups",
    "from_position": "Response in the turn",
    "gone": "Since deleted",
    "hostname": "Machine",
    "item_id": "Call",
    "limit_id": "Limit",
    "longest_to_merge_ms": "Longest time to merge",
    "mean_to_merge_ms": "Mean time to merge",
    "missing_usd": "Not recorded",
    "p95_ms": "95th percentile",
    "responses_from": "Responses (at least)",
    "responses_to": "Responses (at most)",
    "plan_usd": "Plan's price",
    "value_share": "Value for money",
    "root": "Folder",
    "runtime_share": "Share within the agent",
    "sha": "Commit",
    "source_group": "Group",
    "spawned": "Sub-agents started",
    "started_by": "Who started it",
    "with_usage_share": "Share with recorded usage",
}
_WORDS = {
    "usd": "cost",
    "lineage": "session",
    "runtime": "agent",
    "ms": "time",
    "mcp": "MCP",
    "units": "files",
}


def money(usd: float | None) -> str:
    if usd is None:
        return UNKNOWN
    # Two sums of the same costs differ in their last bits, which must not tip half a cent.
    sign, usd = "−" * (usd < 0), round(abs(usd), 10)
    if 0 < usd < 0.005:
        return f"{sign}<$0.01"
    return f"{sign}${usd:,.0f}" if usd >= 1000 else f"{sign}${usd:.2f}"


def to_the_cent(usd: float | None) -> str:
    """For a bill, where thousands keep their cents."""
    return f"${usd:,.2f}" if usd and usd >= 1000 else money(usd)


def compact(number: float | None) -> str:
    if number is None:
        return UNKNOWN
    for size, letter in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "K")):
        if abs(number) >= size * 0.9995:
            scaled = number / size
            return f"{scaled:.{0 if abs(scaled) >= 99.95 else 1}f}{letter}"
    return f"{number:.0f}"


def size(count: float | None) -> str:
    if count is None:
        return UNKNOWN
    text = compact(count).replace("B", "G")
    return f"{text} B" if text[-1].isdigit() else f"{text[:-1]} {text[-1]}B"


def duration(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN
    if ms < 999.5:
        return f"{ms:.0f}ms"
    if ms < 9950:
        return f"{ms / 1000:.1f}s"
    seconds = round(ms / 1000)
    for large, small, units in ((86400, 3600, "dh"), (3600, 60, "hm"), (60, 1, "ms")):
        if seconds >= large:
            return f"{seconds // large}{units[0]} {seconds % large // small}{units[1]}"
    return f"{seconds}s"


def in_minutes(ms: float) -> str:
    """A wait or an age, of which the seconds do not matter."""
    return re.sub(r" 0[hms]$", "", duration(max(round(ms / 60_000), 1) * 60_000))


def hours(ms: float) -> str:
    """Time worked, which is counted in hours however many there are."""
    whole, minutes = divmod(round(ms / 60_000), 60)
    return f"{whole:,}h {minutes}m" if whole else f"{minutes}m" if minutes or not ms else "<1m"


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    return f"{share:.1%}" if 0 < abs(share) < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def local_time(ts: str | None, zone: tzinfo | None = None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    if not ts:
        return UNKNOWN
    try:
        return datetime.fromisoformat(ts).astimezone(zone).strftime(pattern)
    except (ValueError, OverflowError, OSError):
        return ts


def relative(text: str, cwd: str | None) -> str:
    """A path within the session's folder, from there."""
    return text[len(cwd) + 1 :] if cwd and text.startswith((f"{cwd}/", f"{cwd}\\")) else text


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def period_name(first: date | None, last: date | None) -> str:
    """Such as `March 2026`, or `2 Feb – 8 Mar 2026`."""
    if not first or not last or last <= first:
        return f"{first.day} {first:%b %Y}" if first else ""
    if first.day == 1 and last == first.replace(day=monthrange(first.year, first.month)[1]):
        return f"{first:%B %Y}"
    return f"{first.day} {first:%b}{f' {first.year}' * (first.year != last.year)} – {last.day} {last:%b %Y}"


def heading(column: str) -> str:
    """A column's name in plain words."""
    name = re.sub(r"(duration|wait|gap|span|window|saving)_(?:ms|usd)$", r"\1", column).removesuffix("_id")
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return _HEADINGS.get(column) or words[:1].upper() + words[1:]


def cell(column: str, value: object, zone: tzinfo | None = None) -> str:
    words = column.split("_")
    if value is None:
        return UNKNOWN
    if isinstance(value, str):
        return local_time(value, zone) if words[-1] in ("at", "ts") and value.endswith("Z") else value
    if isinstance(value, bytes):
        return f"<{size(len(value))}>"
    if not isinstance(value, int | float) or column in _LABELS or abs(value) == float("inf"):
        return str(value)
    if column in ("failure_rate", "cache_rate"):
        return percent(value)
    for word, render in (("share", percent), ("usd", money), ("tokens", compact)):
        if word in words:
            return render(value)
    if words[-1] == "ms":
        return duration(value)
    if words[-1] == "bytes":
        return size(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{1 if abs(value) >= 10 else 2}f}"


def as_given(value: object) -> str:
    """A value of the person's own SQL, whose names say nothing of what a number is."""
    return f"{value:.12g}" if isinstance(value, float) else cell("id", value)


def shortfall(row: Mapping[str, Any]) -> str:
    """What to say of a total that lacks a kind of token, or is more than 1% too low. Otherwise empty."""
    tokens, dollars, said = row.get("missing_output_tokens") or 0, row.get("missing_usd") or 0, []
    if tokens * 100 > (row.get("output_tokens") or 0) or dollars * 100 > (row.get("usd") or 0):
        said.append(f"about {compact(tokens)} more out{f' ({money(dollars)})' if dollars else ''}")
    if row.get("usd") and row.get("input_tokens", 0) is None:
        said.append("input")
    elif sessions := row.get("sessions_without_input"):
        said.append(f"the input of {counted(sessions, 'session')}")
    if "uncounted" in row:
        said += row["uncounted"]
    elif row.get("runtime") and row.get("output_tokens"):
        said += uncounted_by([row["runtime"]], has_caveat=True)
    return f"{' and '.join(said)} not recorded" if said else ""
