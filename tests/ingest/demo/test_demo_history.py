import json
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

from agent_history_ingest.demo import write_demo_history

NOW = datetime(2026, 12, 10, 15, 30, tzinfo=UTC)


def contents(folder: Path) -> dict[Path, str]:
    return {path.relative_to(folder): path.read_text("utf-8") for path in folder.rglob("*.jsonl")}


def test_the_same_moment_gives_the_same_history(tmp_path):
    first, second = write_demo_history(tmp_path / "a", NOW), write_demo_history(tmp_path / "b", NOW)

    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert first.billed == second.billed
    assert first.billed.cached > 0.8 * first.billed.full_input
    assert list(first.claude.rglob(f"{first.flagship_id}.jsonl"))


@pytest.mark.parametrize(
    "now",
    [NOW, datetime(2026, 12, 8, 0, 5, tzinfo=timezone(timedelta(hours=9))), NOW + timedelta(days=3)],
    ids=["afternoon", "just after midnight", "sunday"],
)
def test_the_history_ends_just_before_now(tmp_path, now):
    write_demo_history(tmp_path, now)

    lines = [json.loads(line) for text in contents(tmp_path).values() for line in text.splitlines()]
    ages = [now - datetime.fromisoformat(line["timestamp"]) for line in lines if "timestamp" in line]
    assert timedelta(0) < min(ages) < timedelta(minutes=10)
    assert timedelta(weeks=5) < max(ages) < timedelta(weeks=7)
