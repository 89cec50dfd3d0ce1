import json
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent_history_ingest.model.errors import BadInputError, HistoryError
from agent_history_ingest.pricing import litellm
from agent_history_ingest.pricing.book import PriceBook
from agent_history_ingest.pricing.litellm import fetch_rates
from agent_history_ingest.pricing.rates import FIGURES, Rate, merge_rates, rates_from_config
from agent_history_ingest.pricing.snapshot import snapshot_rates
from support import ROOT

BOOK = PriceBook(snapshot_rates())
ACME = Rate(
    "acme",
    "test",
    input=2,
    output=10,
    cache_read=0.2,
    cache_write=2.5,
    cache_write_1h=4,
    long_context_above=200_000,
    long_input=4,
    long_output=15,
    long_cache_read=0.5,
    fast_multiplier=6,
    priority_multiplier=2,
    flex_multiplier=0.5,
    batch_multiplier=0.25,
    us_multiplier=1.1,
    web_search=0.01,
    context_window=1_000_000,
)
TABLE = {"acme": {"input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5}}


def cost(
    rate,
    input=None,
    read=None,
    write=None,
    write_1h=None,
    output=None,
    speed=None,
    tier=None,
    geo=None,
    searches=None,
):
    return PriceBook([rate]).cost(
        rate.model, input, read, write, write_1h, output, speed, tier, geo, searches
    )


def test_each_kind_of_token_has_its_own_rate():
    # 10k uncached 0.02, 60k read 0.012, 20k five-minute 0.05, 10k one-hour 0.04, 1k output 0.01
    assert cost(ACME, 100_000, 60_000, 30_000, 10_000, 1_000) == pytest.approx(0.132)


def test_long_context_reprices_the_whole_response_only_above_the_threshold():
    assert cost(ACME, 200_000, output=1_000) == pytest.approx(0.41)
    # 100k uncached 0.4, 100k read 0.05, 100k one-hour at twice the usual 0.8, 1k output 0.015
    assert cost(ACME, 300_000, 100_000, 100_000, 100_000, 1_000) == pytest.approx(1.265)


@pytest.mark.parametrize(
    ("options", "dollars"),
    [
        ({"speed": "standard", "tier": "default", "geo": "not_available"}, 10),
        ({"speed": "fast"}, 60),
        ({"tier": "priority"}, 20),
        ({"tier": "fast"}, 20),
        ({"tier": "flex"}, 5),
        ({"tier": "batch"}, 2.5),
        ({"speed": "fast", "geo": "us", "searches": 3}, 66.03),
    ],
)
def test_multipliers_apply_to_tokens_and_not_to_searches(options, dollars):
    assert cost(ACME, output=1_000_000, **options) == pytest.approx(dollars)


def test_cache_tokens_without_a_rate_are_not_free():
    assert cost(Rate("plain", "test", 2, 10), 1_000_000, 500_000, 500_000, 250_000) == 2
    assert cost(Rate("claude-old", "test", 2, 10), 1_000_000, 0, 1_000_000, 1_000_000) == 4


def test_counts_that_disagree_never_give_a_negative_or_phantom_cost():
    assert cost(ACME, 0, 0, 0, 5_000, 0) == 0
    assert cost(ACME, 10, 100_000) == pytest.approx(0.02)


def test_unknown_usage_or_half_a_rate_is_unpriced():
    assert cost(ACME) is None
    assert cost(Rate("half", "test", input=2), 10, output=10) is None


def test_a_used_book_survives_pickling_and_the_later_rate_wins():
    book = PriceBook([ACME, Rate("ACME", "config", 1, 1)])
    assert book.rate("acme").source == "config"
    assert pickle.loads(pickle.dumps(book)).rate("acme").source == "config"


@pytest.mark.parametrize(
    ("spelling", "model"),
    [
        ("Claude-Opus-5-6[1m]", "claude-opus-5-6"),
        ("claude-opus-5-6-20261201", "claude-opus-5-6"),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("claude-4.5-sonnet", "claude-sonnet-4-5"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-20250514"),
        ("global.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-7", "claude-opus-4-7"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022"),
        ("claude-sonnet-4", "claude-sonnet-4-20250514"),
        ("claude-opus-4-0", "claude-opus-4-20250514"),
        ("openai/gpt-5.5-2026-12-01", "gpt-5.5"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-05-13"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("MiniMax-M2", "minimax-m2"),
    ],
)
def test_spellings_of_one_model_share_its_rate(spelling, model):
    assert BOOK.rate(spelling).model == model


@pytest.mark.parametrize(
    "model",
    [
        None,
        "",
        "/",
        "<synthetic>",
        "opus",
        "claude-opus-5-7",
        "claude-opus-4-20990101",
        "gpt-5.5-turbo",
        "ollama/deepseek-r1",
        "deepseek/deepseek-r1:free",
    ],
)
def test_a_similar_name_is_unpriced(model):
    assert BOOK.cost(model, 10, 0, 0, 0, 10, None, None, None, 0) is None


def test_every_snapshot_rate_has_a_source_and_a_price():
    rates = snapshot_rates()
    assert len({rate.model for rate in rates}) == len(rates)
    for rate in rates:
        assert rate.source.startswith(("litellm 1.", "claude-code 2."))
        assert rate.input or rate.output
        assert BOOK.rate(rate.model) == rate


def test_the_snapshot_keeps_retired_options():
    assert BOOK.rate("claude-opus-4-6").fast_multiplier == 6
    assert BOOK.rate("claude-sonnet-4-5").long_input == 6


def test_the_snapshot_date_is_cheap_to_import():
    code = "import sys, agent_history_ingest.pricing.snapshot; sys.exit('msgspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_figure_is_documented():
    manual = (ROOT / "docs" / "prices.md").read_text(encoding="utf-8")
    assert [name for name in FIGURES if f"`{name}`" not in manual] == []


def test_an_update_removes_no_model_and_no_figure():
    older = [Rate("gone", "a", 1, 2), Rate("same", "a", 1, 2, cache_read=0.1)]
    newer = [Rate("same", "b", 1, 2), Rate("new", "b", 3, 4)]
    merged = merge_rates(older, newer)
    assert merged == [
        Rate("gone", "a", 1, 2),
        Rate("new", "b", 3, 4),
        Rate("same", "b + a", 1, 2, cache_read=0.1),
    ]
    assert merge_rates(merged, newer) == merged


def test_a_price_change_keeps_multipliers_but_not_the_old_token_prices():
    older = Rate("acme", "a", 10, 20, cache_read=1, fast_multiplier=2)
    assert merge_rates([older], [Rate("acme", "b", 1, 2)]) == [Rate("acme", "b + a", 1, 2, fast_multiplier=2)]


def test_config_overrides_one_figure_or_adds_a_model():
    known = {"acme": Rate("acme", "test", 2, 10, cache_read=0.2)}
    prices = {"Acme": {"output": 8}, "gateway/acme": {"input": 3}, "local": {"input": 0, "output": 0}}
    rates = rates_from_config(prices, known)
    assert rates == [
        Rate("acme", "config", 2, 8, cache_read=0.2),
        Rate("gateway/acme", "config", 3, 10, cache_read=0.2),
        Rate("local", "config", 0, 0),
    ]
    assert cost(rates[2], 10, output=10) == 0


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"acme": {"inptu": 1}}, "prices.acme.inptu is not a rate"),
        ({"acme": {"source": "me"}}, "prices.acme.source is not a rate"),
        *[
            ({"acme": {"input": bad}}, "prices.acme.input must be a number")
            for bad in (-1, float("nan"), float("inf"), 10**400, True, "3", None)
        ],
        ({"acme": {"long_context_above": 1.5}}, "whole number"),
        ({"acme": {"context_window": 1.5}}, "context_window must be a whole number"),
        ({"acme": 3}, "prices.acme must be a mapping"),
        ({4.5: {}}, "4.5 is not a model name"),
        ({"new": {"input": 1}}, "prices.new.output is missing"),
        ({"new": {"input": 1, "output": 1, "long_input": 2}}, "Also set long_context_above"),
    ],
)
def test_a_bad_override_is_named(prices, message):
    with pytest.raises(BadInputError, match=message):
        rates_from_config(prices, {"acme": ACME})


def fetch_table(tmp_path, table, encoding="utf-8"):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(table), encoding=encoding)
    return fetch_rates(str(path))


def test_a_litellm_entry_becomes_a_rate(tmp_path):
    entry = {
        "litellm_provider": "xai",
        "mode": "chat",
        "max_input_tokens": 1_000_000,
        "input_cost_per_token": 2e-6,
        "output_cost_per_token": 1e-5,
        "cache_read_input_token_cost": 2e-7,
        "cache_creation_input_token_cost": 2.5e-6,
        "cache_creation_input_token_cost_above_1hr": 4e-6,
        "input_cost_per_token_above_200k_tokens": 4e-6,
        "output_cost_per_token_above_200k_tokens": 1.5e-5,
        "cache_read_input_token_cost_above_200k_tokens": 5e-7,
        "output_cost_per_token_priority": 2e-5,
        "output_cost_per_token_flex": 5e-6,
        "output_cost_per_token_batches": 2.5e-6,
        "provider_specific_entry": {"fast": 6, "us": 1.1},
        "search_context_cost_per_query": {"search_context_size_medium": 0.01},
    }
    resold = TABLE["acme"] | {"litellm_provider": "dashscope"}
    [rate] = fetch_table(tmp_path, {"dashscope/acme": resold, "xai/acme": entry})
    assert (rate.model, rate.source) == ("acme", "litellm table.json")
    assert [getattr(rate, name) for name in FIGURES] == [getattr(ACME, name) for name in FIGURES]


def test_two_context_tiers_become_long_context(tmp_path):
    tiers = [
        TABLE["acme"],
        {"input_cost_per_token": 4e-6, "output_cost_per_token": 2e-5, "range": [1000, 9000]},
    ]
    assert fetch_table(
        tmp_path, {"two": {"tiered_pricing": tiers}, "four": {"tiered_pricing": tiers * 2}}
    ) == [Rate("two", "litellm table.json", 2, 10, long_context_above=1000, long_input=4, long_output=20)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_odd_entries_are_skipped_in_any_encoding(tmp_path, encoding):
    good = TABLE["acme"]
    odd = {
        "sample_spec": good,
        "list": [],
        "zero": {"input_cost_per_token": 0, "output_cost_per_token": 0},
        "nan": good | {"input_cost_per_token": float("nan")},
        "negative": good | {"input_cost_per_token": -1},
        "text": good | {"output_cost_per_token": "1"},
        "embedding": good | {"mode": "embedding"},
        "azure/resold": good | {"litellm_provider": "azure"},
    }
    assert fetch_table(tmp_path, odd | TABLE, encoding) == [Rate("acme", "litellm table.json", 2, 10)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"<html>", "is not JSON"),
        (b"\x80\x81", "is not JSON"),
        (b"[]", "holds no model prices"),
        (b" " * 101, "is larger than"),
    ],
)
def test_an_unusable_file_says_why(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(litellm, "MAX_BYTES", 100)
    path = tmp_path / "table.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(HistoryError, match=message):
        fetch_rates(str(path))


@pytest.fixture
def host(monkeypatch):
    """A loopback server that gives the table to ann:s3cret."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/silent"):
                finished.wait()
            elif self.headers["Authorization"] == "Basic YW5uOnMzY3JldA==":
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(TABLE).encode())
            else:
                self.send_error(401)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        finished.set()
        server.shutdown()


def test_a_url_is_fetched_and_its_credentials_are_not_stored(host):
    assert fetch_rates(f"http://ann:s3cret@{host}/s3cret/table.json?token=s3cret") == [
        Rate("acme", "litellm 127.0.0.1/table.json", 2, 10)
    ]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://bob:s3cret@{}/table.json?token=s3cret", "HTTP 401"),
        ("http://ann:s3cret@{}/silent", "timed out"),
        ("http://{}/table.json?token=s3cret\x01", "InvalidURL"),
        ("http://ann:s3cret/x@{}/table.json", "not a valid"),
        ("ftp://ann:s3cret@{}/table.json", "not a valid"),
    ],
)
def test_a_failed_download_says_why_without_credentials(host, monkeypatch, url, message):
    if "silent" in url:
        monkeypatch.setattr(litellm, "SILENCE_SECONDS", 0.1)
    with pytest.raises(HistoryError, match=message) as caught:
        fetch_rates(url.format(host))
    assert "s3cret" not in str(caught.value)
