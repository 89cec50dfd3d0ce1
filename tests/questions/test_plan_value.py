"""A million output tokens cost $15."""

import pytest

from given.spending import spend

COLUMNS = ("first_day", "renews_on", "state", "usd", "saving_usd")


@pytest.fixture
def plans(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config := tmp_path / "config.yaml"))
    config.touch()
    return lambda text: config.write_text(f"plans: {text}")


def months(history, *arguments, now="2026-05-10T00:00Z"):
    found = history.json("ask", "plan_value", "-p", "now", now, *arguments)["results"]
    return [tuple(row[name] for name in COLUMNS) for row in found]


def spent(history, *amounts):
    for ts, millions in amounts:
        session = history.claude.session(at=ts)
        session.prompt(f"Work at {ts}")
        spend(session, millions * 1_000_000)
    history.sync()


def test_a_month_that_starts_on_the_31st(history, plans, tmp_path):
    plans("{claude: {monthly_usd: 20, billing_day: 31}, codex: 200}")
    spent(history, ("2026-01-30T23:00Z", 1), ("2026-01-31T00:00Z", 2), ("2026-02-27T23:00Z", 4))
    spent(history, ("2026-02-28T00:00Z", 8), ("2026-04-30T00:00Z", 1))
    expected = [
        ("2026-04-30", "2026-05-31", "so far", 15, -5),
        ("2026-03-31", "2026-04-30", "ended", 0, -20),
        ("2026-02-28", "2026-03-31", "ended", 120, 100),
        ("2026-01-31", "2026-02-28", "ended", 90, 70),
        ("2025-12-31", "2026-01-31", "ended", 15, -5),
    ]

    assert months(history) == expected
    assert months(history, "--since", "2026-02-20", "--until", "2026-02-27") == expected[3:4]
    assert months(history, "--since", "2028-03-01", now="2028-03-01T00:00Z")[0][:2] == (
        "2028-02-29",
        "2028-03-31",
    )
    history.json("push", tmp_path / "team.duckdb")
    assert months(history, "--from", tmp_path / "team.duckdb") == expected


def test_a_billing_day_starts_at_local_midnight_on_either_side_of_a_change_of_clocks(history, plans):
    """New York is five hours behind until 8 March, and then four."""
    plans("{claude: {monthly_usd: 16.5, billing_day: 5}}")
    spent(history, ("2026-03-05T04:30Z", 1), ("2026-03-05T05:00Z", 2), ("2026-04-05T04:30Z", 4))

    found = months(history, "--tz", "America/New_York", now="2026-04-06T00:00Z")
    assert [row[3:] for row in found] == [(60, 43.5), (30, 13.5), (15, -1.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{claude: $200}", "plans.claude.monthly_usd must be a number of dollars"),
        ("{claude: -1}", "plans.claude.monthly_usd must be a number of dollars"),
        ("{claude: {billing_day: 3}}", "plans.claude must be like {monthly_usd"),
        ("{claude: {monthly_usd: 20, billing_day: 32}}", "billing_day must be a whole number from 1 to 31"),
        ("{claude-code: 200}", "names 'claude-code', which is no agent"),
    ],
)
def test_a_plan_that_is_wrong_is_named(spread, plans, text, message):
    plans(text)

    assert message in spread.run("ask", "plan_value").stderr
