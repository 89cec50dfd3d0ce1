"""A default response costs $0.00045 on Sonnet, $0.00015 on Haiku and $0.0008 on GPT-5.5."""

import pytest
from pytest import approx

SONNET, HAIKU, GPT = "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001", "gpt-5.5"
TOTALS = ("cost_by_day", "cost_by_month", "cost_by_project", "lineages")


def table(history, name, columns, **parameters):
    return [tuple(row[column] for column in columns.split()) for row in history.ask(name, **parameters)]


def exchange(home, **settings):
    session = home.session(**settings)
    session.prompt("Go")
    session.reply("Done")
    return session


def test_cost_by_day_and_month(history):
    for at in ("2026-11-30T10:00:00Z", "2026-12-01T10:00:00Z", "2026-12-02T10:00:00Z"):
        exchange(history.claude, at=at)
    exchange(history.codex, at="2026-12-02T10:00:00Z")
    history.sync()
    assert table(history, "cost_by_day", "day runtime usd", since="2026-12") == [
        ("2026-12-02", "claude", 0.00045),
        ("2026-12-02", "codex", 0.0008),
        ("2026-12-01", "claude", 0.00045),
    ]
    assert table(history, "cost_by_month", "month runtime input_tokens usd") == [
        ("2026-12", "claude", 200, 0.0009),
        ("2026-12", "codex", 100, 0.0008),
        ("2026-11", "claude", 100, 0.00045),
    ]


@pytest.mark.parametrize(
    ("tz", "before", "after", "days"),
    [
        ("-08:00", "2026-12-01T07:59", "2026-12-01T08:00", ("2026-11-30", "2026-12-01")),
        ("Asia/Kolkata", "2026-11-30T18:29", "2026-11-30T18:30", ("2026-11-30", "2026-12-01")),
        # 1 November lasts 25 hours there: it starts at UTC-7 and ends at UTC-8.
        ("America/Los_Angeles", "2026-11-01T06:59", "2026-11-01T07:00", ("2026-10-31", "2026-11-01")),
        ("America/Los_Angeles", "2026-11-02T07:59", "2026-11-02T08:00", ("2026-11-01", "2026-11-02")),
    ],
)
def test_days_and_months_turn_at_local_midnight(history, tz, before, after, days):
    exchange(history.claude, at=f"{before}:00Z")
    exchange(history.claude, at=f"{after}:00Z")
    history.sync()
    assert table(history, "cost_by_day", "day responses", tz=tz) == [(days[1], 1), (days[0], 1)]
    assert {row["month"] for row in history.ask("cost_by_month", tz=tz)} == {day[:7] for day in days}
    for day in days:
        assert table(history, "cost_by_day", "day responses", tz=tz, since=day, until=day) == [(day, 1)]


def test_cost_by_project(history):
    session = history.claude.session()
    session.prompt("Test it")
    session.run("pytest", exit_code=1)
    session.run("pytest")
    session.reply("Done")
    exchange(history.claude, branch="fix")
    history.sync()
    columns = "project branch usd threads failed_command_share"
    assert table(history, "cost_by_project", columns) == [("shop", None, 0.0018, 2, 0.5)]
    assert table(history, "cost_by_project", columns, split="branch") == [
        ("shop", "main", 0.00135, 1, 0.5),
        ("shop", "fix", 0.00045, 1, None),
    ]


def test_models_effort_and_reasoning(history):
    session = history.codex.session(effort="high")
    session.prompt("Think")
    session.run("ls", output=30, reasoning=20)
    session.reply("Done", cached=200)
    exchange(history.codex, effort="low")
    history.sync()
    assert table(history, "models_and_effort", "model reasoning_effort turns responses cache_share usd") == [
        (GPT, "high", 1, 2, 0.5, 0.0023),
        (GPT, "low", 1, 1, 0, 0.0008),
    ]
    assert table(history, "reasoning_share", "reasoning_effort reasoning_share") == [
        ("high", 0.5),
        ("low", 0),
    ]


@pytest.fixture
def family(history):
    """Three responses of a parent, two of its sub-agent, which takes a minute, and one of its fork."""
    parent = history.claude.session(at="2026-12-01T10:00:00Z")
    parent.prompt("Find it")
    parent.read("cart.py")
    child = parent.subagent("Look", agent_type="Explore", model=HAIKU)
    child.run("grep cart", seconds=56)
    child.reply("Here")
    child.finish()
    parent.reply("Found")
    parent.wait(86400)
    fork = parent.fork()
    fork.prompt("Again")
    fork.reply("Done")
    history.sync()
    return parent


def test_spend_by_action(history, family):
    assert table(history, "spend_by_action", "role action usd share_of_role") == [
        ("main", "talk", 0.0009, approx(0.5)),
        ("main", "delegate", 0.00045, approx(0.25)),
        ("main", "read", 0.00045, approx(0.25)),
        ("Explore", "run", 0.00015, approx(0.5)),
        ("Explore", "talk", 0.00015, approx(0.5)),
    ]


def test_subagent_economics(history, family):
    columns = "thread_id children child_token_share child_usd parent_usd wait_ms"
    assert table(history, "subagent_economics", columns) == [(family.id, 1, 0.4, 0.0003, 0.00135, 60_000)]


def test_parallel_subagents_are_waited_for_once(history):
    parent = history.claude.session()
    parent.prompt("Find it")
    children = [parent.subagent("Look here"), parent.subagent("Look there")]
    for child in children:
        child.wait(10)
        child.reply("Nothing")
    for child in children:
        child.finish()
    history.sync()
    # The first call is made at 1s, and the second is answered at 15s.
    assert table(history, "subagent_economics", "children wait_ms") == [(2, 14_000)]


def test_lineages(history, family):
    other = exchange(history.codex, at="2026-12-01T10:00:00Z")
    history.sync()
    columns = "lineage_id usd threads depth"
    assert table(history, "lineages", columns) == [(family.id, 0.0021, 3, 1), (other.id, 0.0008, 1, 0)]
    assert table(history, "lineages", "lineage_id", limit=1) == [(family.id,)]
    assert table(history, "lineages", "usd threads span_ms", since="2026-12-02") == [(0.00045, 1, 1000)]


def test_wake_economics(history):
    session = exchange(history.claude)
    session.task_notification()
    session.run("ls")
    session.reply("Seen")
    history.sync()
    assert table(history, "wake_economics", "started_by turns responses usd") == [
        ("task", 1, 2, 0.0009),
        ("person", 1, 1, 0.00045),
    ]


def test_rate_limits_do_not_count_a_top_up(history):
    session = history.codex.session(at="2026-12-01T10:00:00Z")
    for used, credits in ((40, 10), (100, 7), (5, 50), (10, 48)):
        session.rate_limits(used, 20, reached=used == 100, credits=credits)
        session.prompt("Go")
        session.reply("Done")
    exchange(history.claude)
    history.sync()
    columns = "day primary_peak_share primary_window_ms secondary_peak_share samples_at_limit credits_used"
    assert table(history, "rate_limits", columns) == [("2026-12-01", 1, 18_000_000, 0.2, 1, 5)]


def test_an_unpriced_model_is_unknown_rather_than_free(history):
    exchange(history.claude, model="mystery-1", at="2026-12-01T10:00:00Z")
    history.sync()
    for name in (*TOTALS, "models_and_effort", "spend_by_action", "wake_economics"):
        assert table(history, name, "usd unpriced_share input_tokens") == [(None, 1, 100)], name
    exchange(history.claude, at="2026-12-01T11:00:00Z")
    history.sync()
    assert table(history, "cost_by_day", "usd unpriced_share") == [(0.00045, 0.5)]


def test_totals_agree_under_every_filter(demo):
    ((lineage, project, day),) = demo.rows(
        "select lineage_id, project, substr(started_at, 1, 10) from sessions order by thread_count desc limit 1"
    )
    ((host, user),) = demo.rows("select distinct hostname, os_user from provenance")
    whole = "select usd, input_tokens, output_tokens from sessions"
    threads = "select usd, input_tokens, output_tokens from threads"
    responses = "select usd, input_tokens, output_tokens from usage_events"
    cases = [
        ({}, whole, ()),
        ({"runtime": "codex"}, f"{whole} where runtime = 'codex'", ()),
        ({"project": project}, f"{whole} where project = ?", (project,)),
        ({"session": lineage}, f"{whole} where lineage_id = ?", (lineage,)),
        ({"host": host}, whole, ()),
        ({"user": user}, whole, ()),
        ({"tz": "Asia/Kolkata"}, whole, ()),
        ({"tag": "absent"}, f"{whole} where false", ()),
        ({"label": "absent"}, f"{whole} where false", ()),
        # A row of sessions cannot be divided by role or time, so these are held against its parts.
        ({"role": "main"}, f"{threads} where role = 'main'", ()),
        ({"role": "subagent"}, f"{threads} where role <> 'main'", ()),
        ({"since": day}, f"{responses} where ts >= ?", (day,)),
        ({"until": day}, f"{responses} where substr(ts, 1, 10) <= ?", (day,)),
        ({"since": day, "tz": "-08:00"}, f"{responses} where ts >= ?", (f"{day}T08",)),
    ]

    def summed(rows):
        return [sum(row[place] or 0 for row in rows) for place in range(3)]

    for filters, sql, values in cases:
        expected = approx(summed(demo.rows(sql, *values)), abs=1e-6)
        for name in TOTALS:
            found = summed(table(demo, name, "usd input_tokens output_tokens", **filters))
            assert found == expected, (name, filters)


@pytest.mark.parametrize("name", TOTALS[:3])
def test_costs_can_be_grouped_by_source(history, name):
    exchange(history.claude)
    history.sync()
    host = history.value("select hostname from provenance where runtime = 'claude'")
    assert table(history, name, "source_group usd", by="host") == [(host, 0.00045)]


def test_spend_belongs_to_the_branch_of_its_response(history):
    session = history.claude.session(branch="menu")
    session.prompt("Fix the menu")
    session.run("make", output=100)
    session.branch = "footer"
    session.run("make", exit_code=1, output=300)
    history.sync()

    assert table(history, "cost_by_branch", "branch output_tokens") == [("footer", 300), ("menu", 100)]
    rows = history.ask("cost_by_project", split="branch")
    assert [(row["branch"], row["failed_command_share"]) for row in rows] == [("footer", 1), ("menu", 0)]


@pytest.mark.parametrize("name", ["cost_by_commit", "cost_by_project", "spend_by_action"])
@pytest.mark.parametrize(
    ("given", "usd"),
    [
        ({}, 21 * 0.00045 + 2 * 0.00015),
        ({"since": "2026-12-01"}, 21 * 0.00045 + 2 * 0.00015),
        ({"until": "2026-12-01"}, 21 * 0.00045),
        ({"since": "2026-12-02"}, 2 * 0.00015),
        ({"model": HAIKU}, 2 * 0.00015),
        ({"branch": "main"}, 21 * 0.00045 + 0.00015),
        ({"branch": "footer"}, 0.00015),
    ],
)
def test_a_filter_takes_only_its_part_of_a_turn(history, name, given, usd):
    exchange(history.claude, at="2026-12-01T10:00:00Z", branch="main")
    session = history.claude.session(at="2026-12-01T10:00:00Z", branch="main")
    session.prompt("Go")
    for _ in range(20):
        session.run("make")
    session.wait(86_400)
    session.model = HAIKU
    session.run("make")
    session.branch = "footer"
    session.reply("Done")
    history.sync()

    assert sum(row["usd"] or 0 for row in history.ask(name, **given)) == approx(usd)


def test_a_command_counts_in_the_period_in_which_its_turn_started(history):
    session = history.claude.session(at="2026-11-30T10:00:00Z")
    session.prompt("Go")
    session.run("make")
    session.wait(86_400)
    session.run("make", exit_code=1)
    history.sync()

    columns = "month failed_command_share"
    assert table(history, "cost_by_project", columns, until="2026-11") == [("2026-11", 0.5)]
    assert table(history, "cost_by_project", columns, since="2026-12") == [("2026-12", None)]


@pytest.mark.parametrize("until", ["", "2026-11"], ids=["a whole turn", "one that the period cuts"])
@pytest.mark.parametrize("first_branch", ["menu", "main"])
def test_a_command_with_no_response_is_on_its_threads_branch(history, until, first_branch):
    session = history.claude.session(at="2026-11-30T10:00:00Z", branch=first_branch)
    session.prompt("Go")
    session.reply("On it.")
    session.branch = "menu"
    session.run("make")
    session.wait(86_400)
    session.run("make", exit_code=1)
    history.sync()
    assert history.column("update items set response_id = null where status = 'failed' returning command")

    assert table(history, "cost_by_project", "failed_command_share", branch="menu", until=until)[-1] == (0.5,)


def test_rate_limits_keep_plans_apart(history):
    for plan, used in (("plus", 90), ("pro", 10)):
        session = history.codex.session()
        session.rate_limits(used, 20)
        session.prompt(f"On {plan}")
        session.reply("Done.")
        for line in session.lines:
            (line["payload"].get("rate_limits") or {})["plan_type"] = plan
    history.sync()

    assert table(history, "rate_limits", "plan primary_peak_share") == [("plus", 0.9), ("pro", 0.1)]


def test_web_searches_are_billed_where_only_their_text_was_kept(history):
    session = history.claude.session()
    session.prompt("When is high tide?")
    found = 'Web search results for query: "tide"\n\nLinks: [{"title":"Tides"}]\n\nNo links found.\n\nSee Links: [1].'
    session.tool("WebSearch", {"query": "tide"}, found)
    session.tool("WebSearch", {"query": "ebb"}, "The request failed.", error=True)
    for line in session.lines:
        line.pop("toolUseResult", None)
    history.sync()

    assert history.rows("select web_searches, usd from responses order by ts") == [
        (2, approx(0.02045)),
        (None, 0.00045),
    ]
