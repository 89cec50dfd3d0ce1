"""Per million tokens, Sonnet costs $3 in, $15 out, $0.30 to read and $3.75 or $6 to write."""

from pytest import approx

HAIKU = "claude-haiku-4-5-20251001"


def table(history, name, columns, **parameters):
    return [tuple(row[column] for column in columns.split()) for row in history.ask(name, **parameters)]


def turn(session, after=0, **response):
    session.wait(after)
    session.prompt("Go on")
    session.reply("Done", **{"input": 0} | response)


def test_cache_growth(history):
    session = history.claude.session()
    session.prompt("Go")
    session.run("ls")
    for _ in range(6):
        session.run("ls", cached=300)
    history.sync()
    assert table(history, "cache_growth", "from_position cache_share responses") == [
        (1, 0, 1),
        *((position, 0.75, 1) for position in (2, 3, 4, 5)),
        (6, 0.75, 2),
    ]


def test_cache_ttl_gives_the_same_alternatives_whichever_tier_was_used(history):
    short = history.claude.session(cwd="/work/short")
    turn(short, cache_write=10_000)
    turn(short, after=600, cache_write=12_000)
    turn(short, after=7200, cache_write=12_000)
    long = history.claude.session(cwd="/work/long")
    turn(long, cache_write_1h=10_000)
    turn(long, after=600, cached=10_000, cache_write_1h=2000)
    turn(long, after=7200, cache_write_1h=12_000)
    turn(history.codex.session(), input=100)
    history.sync()
    # Five minutes: 34,000 written. One hour: 24,000 written and 10,000 read.
    columns = "five_minute_usd one_hour_usd one_hour_saving_usd actual_usd pauses"
    assert table(history, "cache_ttl", columns, project="short") == [(0.1275, 0.147, -0.0195, 0.1275, 1)]
    assert table(history, "cache_ttl", columns, project="long") == [(0.1275, 0.147, -0.0195, 0.147, 1)]
    assert history.ask("cache_ttl", runtime="codex") == []


def test_cache_misses_name_their_causes(history):
    session = history.claude.session()
    session.request_shape()
    turn(session, cache_write=50_000)
    turn(session, cached=50_000)
    turn(session, after=600, cache_write=50_000)
    session.request_shape(tools=("Bash",))
    turn(session, cached=10_000, cache_write=40_000)
    session.compact()
    turn(session, cache_write=20_000)
    turn(session, cached=5000, cache_write=15_000)
    session.model = HAIKU
    turn(session, cache_write=20_000)
    history.sync()
    assert table(history, "cache_misses", "cause rebuilt_tokens extra_usd") == [
        ("idle gap", 50_000, 0.1725),
        ("request shape", 40_000, 0.138),
        ("compaction", 20_000, 0.069),
        ("new prompt", 15_000, 0.05175),
        ("model switch", 20_000, 0.023),
    ]
    assert len(history.ask("cache_misses", min_tokens=40_000)) == 2


def test_a_miss_after_a_long_gap_is_put_down_to_it_even_with_the_one_hour_cache(history):
    session = history.claude.session()
    turn(session, cache_write_1h=50_000)
    turn(session, after=41 * 60, cache_write_1h=50_000)
    history.sync()
    assert [row["cause"] for row in history.ask("cache_misses")] == ["idle gap"]


def test_a_miss_within_a_turn_is_put_down_to_a_skill_or_to_trimming(history):
    session = history.claude.session()
    session.prompt("Review it")
    session.skill("review", input=0, cache_write=90_000)
    session.run("ls", input=0, cached=10_000, cache_write=81_000)
    session.run("ls", input=0, cached=10_000, cache_write=50_000)
    session.reply("Done", input=0, cached=20_000, cache_write=41_000)
    history.sync()
    assert table(history, "cache_misses", "cause rebuilt_tokens") == [
        ("skill loaded", 80_000),
        ("context trimmed", 50_000),
        ("unknown", 40_000),
    ]


def test_context_peaks(history):
    session = history.claude.session()
    turn(session, input=50_000)
    turn(session, input=20_000)
    turn(history.codex.session(), input=25_840)
    turn(history.claude.session(model="mystery-1"), input=100)
    history.sync()
    assert table(history, "context_peaks", "peak_tokens window_tokens window_share") == [
        (50_000, 200_000, 0.25),
        (25_840, 258_400, 0.1),
        (100, None, None),
    ]


def test_compactions(history):
    session = history.claude.session()
    turn(session)
    session.compact(150_000, 20_000)
    turn(session)
    session.compact(50_000, 10_000, trigger="manual")
    turn(session)
    turn(session.fork())
    history.sync()
    columns = "thread_id compactions automatic before_tokens after_tokens kept_share"
    assert table(history, "compactions", columns) == [(session.id, 2, 1, 100_000, 15_000, 0.15)]


def test_handoff_threshold(history):
    session = history.claude.session()
    turn(session, cache_write=10_000, output=250)
    turn(session, cached=10_000, cache_write=1000)
    turn(session, cached=11_000, cache_write=3000)
    history.sync()
    # The handoff is 0.04125 + 0.015 + 0.01875, and sqrt(2 * 0.075 * 2000 / 0.0000003) is 31,623.
    columns = "startup_tokens growth_tokens startup_usd handoff_usd threshold_tokens"
    assert table(history, "handoff_threshold", columns, brief_tokens=1000, reread_tokens=4000) == [
        (10_000, 2000, 0.04125, approx(0.075), 46_623)
    ]


def test_an_unpriced_model_has_tokens_but_no_dollars(history):
    session = history.claude.session(model="mystery-1")
    turn(session, cache_write=10_000)
    turn(session, after=600, cache_write=11_000)
    history.sync()
    assert table(history, "cache_ttl", "one_hour_saving_usd pauses unpriced_share") == [(None, 1, 1)]
    assert table(history, "cache_misses", "extra_usd rebuilt_tokens unpriced_share") == [(None, 10_000, 1)]
    assert table(history, "handoff_threshold", "threshold_tokens growth_tokens") == [(None, 1000)]
