"""Each response is counted once and priced by its own model."""

import copy

import pytest

USAGE = "select count(*), sum(input_tokens), sum(output_tokens) from usage_events"


@pytest.mark.parametrize("request_id", [True, False])
def test_three_lines_with_one_message_id_are_one_response(history, request_id):
    session = history.claude.session()
    session.prompt("Test it")
    session.run("pytest", thinking="Hm.", say="Running.", output=150)
    parts = [line for line in session.lines if line["type"] == "assistant"]
    for line, output in zip(parts, (2, 2, 150), strict=True):
        line["message"]["usage"] = line["message"]["usage"] | {"output_tokens": output}
        if not request_id:
            del line["requestId"]
    history.sync()

    assert history.rows(USAGE) == [(1, 100, 150)]


def test_a_repeated_counter_adds_nothing_but_an_equal_turn_counts(history):
    session = history.codex.session(legacy=True)
    for _ in range(2):
        session.prompt("Again")
        session.reply("Again.")
        counters = [line for line in session.lines if line["payload"].get("type") == "token_count"]
        session.raw(copy.deepcopy(counters[-1]))
    history.sync()

    assert history.rows(USAGE) == [(2, 200, 20)]
    assert history.column("select distinct basis from usage_events") == ["counter"]


def test_replayed_history_is_counted_on_the_parents_day(history):
    parent = history.codex.session(legacy=True, at="2026-12-01T10:00:00Z")
    parent.prompt("First")
    parent.reply("One.", output=40)
    parent.wait(86_400)
    fork = parent.fork()
    fork.prompt("Second")
    fork.reply("Two.", output=7)
    history.sync()

    assert history.rows("select date(ts), thread_id, output_tokens from usage_events order by 1") == [
        ("2026-12-01", parent.id, 40),
        ("2026-12-02", fork.id, 7),
    ]


def test_each_cache_tier_has_its_own_rate(history):
    session = history.claude.session(model="claude-opus-5-6")
    session.prompt("Go")
    session.reply("Short.", input=0, output=0, cache_write=100_000)
    session.reply("Long.", input=0, output=0, cache_write_1h=100_000)
    history.sync()

    assert history.column("select usd from usage_events order by ts") == pytest.approx([0.5, 0.8])


def test_a_failed_request_is_no_response(history):
    session = history.claude.session()
    session.prompt("Go")
    session.api_error(retried=True)
    session.api_error()
    history.sync()

    assert history.rows(USAGE) == [(0, None, None)]
    assert history.column("select status from turns") == ["failed"]


def test_a_new_model_is_unpriced_until_the_config_file_prices_it(history, agent):
    session = agent.session(model="oracle-9")
    session.prompt("Go")
    session.reply("Gone.", input=100_000, output=10_000)
    totals = "select usd, unpriced_responses from sessions"
    history.sync()
    assert history.rows(totals) == [(None, 1)]
    unpriced_by = history.value("select pricing_version from responses")

    config = history.folder / "config.yaml"
    config.write_text("prices:\n  oracle-9: {input: 2, output: 30}\n")
    assert history.sync(config=config).units_read == 0
    assert history.rows(totals) == [(pytest.approx(0.5), 0)]
    assert history.value("select pricing_version from responses") != unpriced_by

    history.sync()
    assert history.rows(totals) == [(None, 1)]


def test_a_time_with_an_offset_is_stored_in_utc(history, session):
    for line in session.lines:
        line["timestamp"] = "2026-11-30T20:00:00-08:00"
    history.sync()

    assert history.column("select distinct ts from usage_events") == ["2026-12-01T04:00:00.000Z"]
