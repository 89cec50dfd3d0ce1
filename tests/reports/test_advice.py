"""Per million tokens, Sonnet costs $3 in, $15 out, $0.30 to read and $3.75 to write. Haiku costs a third."""

import pytest
from pytest import approx

from datasette_agent_history.reports import advice, overview

HAIKU = "claude-haiku-4-5-20251001"


@pytest.fixture
def saved(history, monkeypatch):
    """By kind, with the trifles."""
    monkeypatch.setattr(advice, "_LEAST_USD", 1e-9)
    monkeypatch.setattr(advice, "_LEAST_SHARE", 0)

    def by_kind(*flags):
        history.sync()
        return {each["kind"]: each["usd"] for each in history.json("advice", *flags)["results"]}

    return by_kind


def context(cached, added=0):
    return {"input": 0, "output": 100, "cached": cached, "cache_write": added}


def turn(session, cached, added=0, after=0):
    session.wait(after)
    session.prompt("Go on")
    session.reply("Done", **context(cached, added))


def paused(session, tokens):
    turn(session, 0, tokens)
    turn(session, 0, tokens, after=600)
    return session


def test_a_pause_costs_what_the_context_cost_beyond_a_cache_read(history):
    small, large = (paused(history.claude.session(), tokens) for tokens in (40_000, 100_000))
    history.sync()

    found = history.json("advice")
    (entry,) = found["results"]
    assert (entry["kind"], entry["count"], entry["usd"]) == ("expired_caches", 2, approx(140_000 * 3.45e-6))
    assert [(each["id"], each["usd"]) for each in entry["sessions"]] == [(large.id, 0.345), (small.id, 0.138)]
    assert (found["spent_usd"], found["saving_usd"]) == approx((1.056, 0.483))
    assert "1. $0.48  Caches expired" in history.run("advice").stdout
    assert history.json("advice", "--session", small.id)["saving_usd"] == 0.138


async def test_the_page_and_the_overview_show_the_largest_saving(history, monkeypatch):
    session = paused(history.claude.session(), 100_000)
    session.title("<b>Till</b>")
    history.sync()
    client = (await history.serve()).client

    async def text(address):
        return (await client.get(f"/-/history/history{address}")).text

    page = await text("/advice")
    assert "$0.34" in page and "&lt;b&gt;Till" in page and session.id in page
    assert f"<code>agent-history brief SESSION --db {history.db}</code>" in page
    assert "Caches expired" in await text("")
    monkeypatch.setattr(overview, "_FEW_RESPONSES", 1)
    later = await text("")
    assert "Caches expired" not in later and "advise=yes" in later
    assert "Caches expired" in await text("?advise=yes")


def test_trifles_are_left_out(history):
    paused(history.claude.session(cwd="/work/cheap"), 20_000)
    dear = paused(history.claude.session(cwd="/work/dear"), 40_000)
    dear.reply("At length", **context(40_000) | {"output": 1_000_000})
    history.sync()

    assert [history.json("advice", "--project", name)["results"] for name in ("cheap", "dear")] == [[], []]
    assert "no saving is worth" in history.run("advice", "--project", "dear").stdout


def test_a_huge_output_is_paid_for_until_the_context_is_compacted(history, saved):
    session = history.claude.session()
    session.prompt("Build it")
    call = session.run("make", "x" * 100_000, **context(0, 10_000))
    session.run("ls", **context(10_000, 30_000))
    session.reply("Built", **context(40_000))
    session.compact()
    turn(session, 0, 12_000)

    # 25,000 tokens, of which 5,000 are allowed. They are written once and read once.
    assert saved() == {"large_outputs": approx(20_000 * (3.75 + 0.3) / 1e6)}
    (entry,) = history.json("advice")["results"]
    assert entry["causes"] == [{"name": "make", "usd": entry["usd"]}]
    assert entry["sessions"][0]["place_id"].endswith(call)


def test_an_output_counts_only_as_far_as_the_model_was_given_it(history, saved):
    session = history.claude.session()
    session.prompt("Build it")
    session.run("make", "x" * 100_000, **context(0, 10_000))
    session.reply("Built", **context(10_000, 6000))

    assert saved() == {"large_outputs": approx(1000 * 3.75e-6)}


def test_a_file_that_is_read_again_is_a_repeat_and_not_also_a_huge_output(history, saved):
    session, text = history.claude.session(), "x" * 39_998
    session.prompt("Look")
    session.read("till.py", text, **context(0, 1000))
    session.read("till.py", text, **context(1000, 10_000))
    session.read("till.py", "x" * 3998, **context(11_000, 10_000))
    session.reply("Seen", **context(21_000, 1000))

    assert saved() == approx(
        {"large_outputs": 5000 * (3.75 + 0.6) / 1e6, "repeated_reads": 10_000 * (3.75 + 0.3) / 1e6}
    )


def test_a_file_may_be_read_again_after_a_compaction(history, saved):
    session = history.claude.session()
    for _ in range(2):
        session.prompt("Look")
        session.read("till.py", "x" * 3998, **context(0, 1000))
        session.reply("Seen", **context(1000, 1000))
        session.compact()

    assert saved() == {}


def long_session(history, output=""):
    session = history.claude.session()
    session.prompt("Begin")
    session.run("make", output, **context(0, 10_000))
    session.reply("Begun", **context(10_000, 140_000))
    session.prompt("Something else")
    for _ in range(20):
        session.run("ls", **context(150_000))


# Start-up, a brief of 2,000 tokens, and 22,000 tokens written anew.
FRESH_START = 0.039 + 0.03 + 0.0825


def test_a_fresh_start_saves_reads_less_its_own_cost(history, saved):
    long_session(history)

    assert saved() == {"long_sessions": approx((150_000 - 32_000) * 20 * 0.3e-6 - FRESH_START)}


def test_a_fresh_start_does_not_claim_what_a_shorter_output_saved(history, saved):
    long_session(history, "x" * 40_000)

    assert saved() == approx(
        {
            "large_outputs": 5000 * (3.75 + 20 * 0.3) / 1e6,
            "long_sessions": (145_000 - 32_000) * 20 * 0.3e-6 - FRESH_START,
        }
    )


def test_tools_that_nobody_called_cost_a_read_with_every_response(history, saved):
    session = history.claude.session()
    session.request_shape(tools=("Bash", "Read", "mcp__till__open", "mcp__till__shut"))
    session.prompt("Look")
    session.run("ls", **context(0, 1000))
    session.reply("Seen", **context(1000))
    history.claude.session().read("till.py")

    # {"name": "mcp__till__open", "input_schema": {"type": "object"}} has 63 characters.
    assert saved() == {"unused_tools": approx(2 * 63 / 4 * 2 * 0.3e-6, abs=1e-8)}
    assert [each["name"] for each in history.json("advice")["results"][0]["causes"]] == ["mcp__till"]


def test_a_sub_agent_that_only_read_is_priced_on_the_cheapest_model_and_claimed_once(history, saved):
    session = history.claude.session()
    session.prompt("Delegate")
    reader, writer = session.subagent("Find the till"), session.subagent("Mend the till")
    reader.read("till.py", "x" * 100_000, **context(0, 30_000))
    reader.wait(600)
    reader.reply("Here", **context(0, 60_000))
    writer.write("till.py", "pass", **context(0, 30_000))
    assert saved().keys() == {"expired_caches", "large_outputs"}

    turn(history.claude.session(model=HAIKU), 0, 1000)
    assert saved() == {"dear_subagents": approx((90_000 * 3.75 + 200 * 15) / 1e6 * 2 / 3)}


def test_only_the_period_counts_and_a_fork_adds_nothing(history, saved):
    paused(history.claude.session(at="2025-03-10T09:00:00Z"), 100_000).fork()
    paused(history.claude.session(at="2025-04-10T09:00:00Z"), 40_000)

    assert saved("--since", "2025-03", "--until", "2025-03") == {"expired_caches": 0.345}
    assert "Nothing with a known price was spent" in history.run("advice", "--since", "2025-05").stdout
