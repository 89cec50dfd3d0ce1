"""Claude Code showing its figures to the status line, at a time of the test's choosing."""

import json
from datetime import datetime

import pytest


def epoch(ts):
    return datetime.fromisoformat(ts).timestamp()


def status_input(session_id, five_hours=None, week=None, **cost):
    """A window is its percentage and when it resets."""
    windows = {"five_hour": five_hours, "seven_day": week}
    limits = {
        name: {"used_percentage": each[0], "resets_at": epoch(each[1])}
        for name, each in windows.items()
        if each
    }
    return json.dumps({"session_id": session_id, "cost": cost, "rate_limits": limits})


@pytest.fixture
def show():
    def at(history, ts, session_id, *windows, **cost):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("agent_history_ingest.model.times.now", lambda: f"{ts[:16]}:00.000Z")
            given = status_input(session_id, *windows, **cost)
            return history.run("statusline", input=given).stdout.strip()

    return at
