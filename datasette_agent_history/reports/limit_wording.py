"""What the command, the page and the overview all say of a limit."""

from datetime import date, tzinfo

from agent_history_ingest.model import times
from agent_history_ingest.readers import all_readers
from agent_history_ingest.readers.claude import ClaudeReader

from ..base.formatting import in_minutes, local_time, percent
from ..base.records import Record

TONES = {"reached": "bad", "runs out": "warn", "lasts": "good"}
ESTIMATES = (
    "Without samples, the limit and its share are unknown. These are estimates: spend at list prices, in five-hour "
    "blocks that open on the hour of their first response."
)
SAMPLING = "`agent-history statusline --install` keeps the real limits of Claude Code from now on."
OVERLAPS = (
    "Agents do not name the account. Windows that overlap are listed apart: they belong to another account or to a "
    "model with limits of its own, or the provider reset one early."
)


def agent_name(runtime: str) -> str:
    return reader.label if (reader := all_readers().get(runtime)) else runtime


def account_name(row: Record, among: list[Record]) -> str:
    """With no more than tells it from the others."""
    alike = [each for each in among if each["runtime"] == row["runtime"]]
    user = row["user"] if len({each["user"] for each in alike}) > 1 else None
    key, which = (row["user"], row.get("limit_id")), None
    rivals = [each for each in alike if "account" in each and (each["user"], each["limit_id"]) == key]
    models = {each["account"]: each["model"] for each in rivals}
    if "account" in row and len(models) > 1:
        which = row["model"] if len(set(models.values())) == len(models) else f"account {row['account']}"
    parts = [agent_name(row["runtime"]), row.get("plan"), row.get("limit_id"), user, which]
    return " · ".join(filter(None, parts))


def advice_on(estimates: list[Record]) -> str:
    return SAMPLING * any(row["runtime"] == ClaudeReader.runtime for row in estimates)


def share(used: float | None) -> str:
    """Agents report whole percentages."""
    return percent(used).replace(".0%", "%")


def day(text: str) -> str:
    return f"{date.fromisoformat(text):%d %b}".lstrip("0")


def between(start: str, end: str) -> str:
    return in_minutes(times.ms_between(start, end) or 0)


def clock(ts: str, zone: tzinfo | None) -> str:
    day, _, rest = local_time(ts, zone, "%a %d %b %H:%M").partition(" ")
    return f"{day} {rest.lstrip('0')}"


def from_now(ts: str, now: str) -> str:
    if ahead := times.ms_between(now, ts):
        return f"in {in_minutes(ahead)}"
    behind = times.ms_between(ts, now) or 0
    return f"{in_minutes(behind)} ago" if behind >= 60_000 else "just now"


def pace(row: Record) -> str:
    if not (hourly := row["pace_share_per_hour"]):
        return ""
    is_slow = row["window_minutes"] > 1440 and hourly * 24 <= 1
    return f"{hourly * 24:.0%} a day" if is_slow else f"{hourly:.0%} an hour"
