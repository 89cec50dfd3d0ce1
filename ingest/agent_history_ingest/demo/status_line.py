"""The developer's Claude plan, as the status line would have kept it."""

import json
import sqlite3
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from ..machine import limit_spool, locations

FIVE_HOURS, WEEK = 5 * 3600, 7 * 86400
PLANS = "plans: {claude: {monthly_usd: 20, billing_day: 3}, codex: {monthly_usd: 20, billing_day: 12}}\n"
# So that the page has something to warn of, the latest five hours began with a long chat, which no transcript has.
CHAT_SECONDS, CHAT_PERCENT = 2 * 3600, 44
INTO_THE_WEEK = 5.9 * 86400
_RESPONSES = """
    select lineage_id, ts, usage_events.usd from usage_events join threads using (thread_id)
    where runtime = 'claude' and usage_events.usd is not null order by ts
"""


def write_samples(db: sqlite3.Connection, folder: Path) -> None:
    """One for each response in the history. The dearest five hours use just all of their limit."""
    responses = [(*row, datetime.fromisoformat(row[1]).timestamp()) for row in db.execute(_RESPONSES)]
    last = responses[-1][3]
    last_reset, week_reset = int(last - CHAT_SECONDS + FIVE_HOURS), int(last - INTO_THE_WEEK + WEEK)
    spent: dict[int, float] = defaultdict(float)
    weeks: dict[int, float] = defaultdict(float)
    samples, reset = [], 0
    for session_id, ts, usd, at in responses:
        if at >= last_reset - FIVE_HOURS:
            reset = last_reset
        elif at >= reset:
            reset = min(int(at) + FIVE_HOURS, last_reset - FIVE_HOURS)
        week = week_reset - int((week_reset - at) // WEEK) * WEEK
        spent[reset] += usd
        weeks[week] += usd
        samples.append((session_id, ts, reset, spent[reset], week, weeks[week]))
    lines = []
    for session_id, ts, reset, in_five_hours, week, in_week in samples:
        used = int(100 * in_five_hours / max(spent.values()))
        limits = {
            "five_hour": {
                "used_percentage": CHAT_PERCENT + used // 2 if reset == last_reset else used,
                "resets_at": reset,
            },
            "seven_day": {"used_percentage": int(88 * in_week / max(weeks.values())), "resets_at": week},
        }
        lines.append(json.dumps({"session_id": session_id, "timestamp": ts, "rate_limits": limits}) + "\n")
    locations.write_private_file(folder / limit_spool.FILE, "".join(lines).encode(), durable=False)
