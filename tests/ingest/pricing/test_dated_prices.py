"""A response keeps the price of its day."""

import json

import pytest

from agent_history_ingest.pricing.book import PriceBook
from agent_history_ingest.pricing.snapshot import snapshot_past, snapshot_rates
from support import History

BOOK = PriceBook([*snapshot_past(), *snapshot_rates()])
DOLLARS = "select round(usd, 6) from usage_events order by ts"


def cost(model, day=None, tokens=100_000, searches=None):
    return BOOK.cost(model, tokens, None, None, None, 0, None, None, None, searches, day)


@pytest.mark.parametrize(
    ("model", "day", "dollars"),
    [
        ("gpt-5.6-sol", "2026-08-20T23:59:59.999Z", 0.5),
        ("gpt-5.6-sol", "2026-08-21T00:00:00.000Z", 0.4),
        ("gpt-5.6-sol", "2026-12-01T00:00:00.000Z", 0.5),
        ("gpt-5.6-luna", None, 0.02),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", None, 0.33),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", None, 0.3),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", None, 0.3),
        ("claude-opus-5-fast", None, 1.0),
        ("gpt-5.5-fast", None, 1.25),
        ("claude-haiku-4-5-fast", None, None),
    ],
)
def test_the_rate_of_a_day_a_region_and_a_mode(model, day, dollars):
    assert cost(model, day) == pytest.approx(dollars)


def test_a_search_costs_a_cent_though_the_table_omits_it():
    assert cost("claude-haiku-4-5", tokens=0, searches=3) == pytest.approx(0.03)


@pytest.fixture
def monthly(history):
    for month in (1, 3, 5):
        session = history.claude.session(at=f"2026-0{month}-10T10:00:00Z", model="acme")
        session.prompt(f"Month {month}")
        session.reply("Done.", input=1_000_000, output=0)
    history.sync()
    return history


def update(history, dollars, *options):
    table = history.folder / "table.json"
    table.write_text(
        json.dumps({"acme": {"input_cost_per_token": dollars / 1e6, "output_cost_per_token": 1e-5}})
    )
    history.json("prices", "update", table, *options)
    return history.column(DOLLARS)


def test_an_update_does_not_rewrite_the_past(monthly):
    assert update(monthly, 2) == [2, 2, 2]
    assert update(monthly, 3, "--since", "2026-04-01") == [2, 2, 3]
    assert update(monthly, 4, "--since", "2026-02-01") == [2, 4, 4]
    assert update(monthly, 5) == [2, 4, 4]
    (config := monthly.folder / "config.yaml").write_text("prices: {acme: {web_search: 1}}")
    monthly.sync(full=True, config=config)
    assert monthly.column(DOLLARS) == [2, 4, 4]
    assert update(monthly, 6, "--since", "2020-01-01") == [6, 6, 6]


def test_a_merge_keeps_the_days_that_an_input_knew(monthly, tmp_path):
    update(monthly, 2)
    update(monthly, 3, "--since", "2026-04-01")
    merged = History(tmp_path / "merged")
    merged.folder.mkdir()
    merged.json("merge", monthly.db)
    assert merged.column(DOLLARS) == [2, 2, 3]
