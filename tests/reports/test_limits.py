"""A million output tokens cost $15 from Claude's Sonnet. Times are on 3 March 2026 unless they say otherwise."""

import pytest

from datasette_agent_history.base.history import reading
from datasette_agent_history.sessions.activity import revision
from given.spending import spend
from given.status_lines import epoch
from support import History

WEEK_A, WEEK_B = "2026-03-08T10:00Z", "2026-03-05T00:00Z"


def at(clock):
    return clock if "T" in clock else f"2026-03-03T{clock}Z"


def stored(clock):
    return f"{at(clock)[:16]}:00.000Z"


def table(rows, columns):
    return [tuple(row[name] for name in columns.split()) for row in rows]


def worked(history, clock, output, title="Work"):
    session = history.claude.session(at=at(clock))
    session.prompt(f"{title} at {clock}")
    spend(session, output)
    return session


def codex_reports(history, clock, *windows, plan="pro", reached=False):
    """One session with one sample. A window is its percentage, and what Codex says of its reset."""
    session = history.codex.session(at=at(clock))
    session.prompt(f"Work at {clock}")
    session.rate_limits(0, plan=plan, reached=reached)
    session.reply("Done.")
    for line in session.lines:
        if limits := line["payload"].get("rate_limits"):
            line["timestamp"] = stored(clock)
            for name, (used, reset) in zip(("primary", "secondary"), windows, strict=False):
                minutes = limits[name]["window_minutes"]
                limits[name] = {"used_percent": used, "window_minutes": minutes} | reset
            limits["secondary"] = limits["secondary"] if windows[1:] else None
    return session


def resets(clock, late=0):
    return {"resets_at": int(epoch(at(clock))) + late}


@pytest.fixture
def day(history, show):
    """The window from 08:00 is used up at 11:30. The next runs from 13:00 to 18:00."""
    for clock, output, used, reset, week in (
        ("09:00", 1_000_000, 40, "13:00", 20),
        ("11:30", 2_000_000, 100, "13:00", 26),
        ("13:20", 200_000, 10, "18:00", 27),
        ("15:00", 600_000, 50, "18:00", 30),
    ):
        session = worked(history, clock, output, "<b>\x1b[31mWork")
        show(history, at(clock), session.id, (used, at(reset)), (week, WEEK_A))
    history.sync()
    return history


def test_a_window_that_resets(day):
    def five_hours(clock, columns):
        return table(day.json("limits", "--now", at(clock))["results"][:1], columns)[0]

    assert five_hours("12:00", "state used_share hit_at usd") == ("reached", 1, stored("11:30"), 45)
    assert five_hours("13:10", "state used_share sample_age_ms") == ("reset", None, 100 * 60_000)
    # Half in two hours is a quarter an hour. From 15:30, the other half lasts until 17:30.
    assert five_hours(
        "15:30", "state used_share pace_share_per_hour runs_out_at resets_at sample_age_ms"
    ) == (("runs out", 0.5, 0.25, stored("17:30"), stored("18:00"), 30 * 60_000))
    assert five_hours("17:00", "state projected_share runs_out_at") == ("lasts", 0.75, None)

    found = day.json("limits", "--now", at("15:30"))
    five, week = found["results"]
    assert table(five["sessions"], "usd cost_share") == [(9, 0.75), (3, 0.25)]
    # 30% in 53 hours, with 114.5 to go.
    assert (week["usd"], week["projected_share"]) == (57, pytest.approx(0.3 + 0.3 / 53 * 114.5, abs=1e-6))
    assert table(found["windows"], "window peak_share") == [("5 hours", 0.5), ("5 hours", 1), ("Week", 0.3)]
    assert table(found["hits"], "hit_at resets_at") == [(stored("11:30"), stored("13:00"))]
    assert found["estimates"] == found["blocks"] == []
    assert day.json("limits", "--now", at("15:30"), "--since", at("13:00"))["hits"] == []


async def test_the_command_and_the_page_say_the_same(day):
    printed = day.run("limits", "--now", at("15:30")).stdout
    client = (await day.serve()).client
    page = (await client.get(f"/-/history/history/limits?now={at('15:30')}")).text

    for text in (printed, page):
        assert "runs out in 2h, which is 30m before it resets" in text
        assert "ampled" in text and "30m ago" in text and "Tue 3 Mar 11:30" in text
    assert "\x1b" not in printed and "<b>\x1b" not in page and "&lt;b&gt;" in page
    narrowed = (await client.get(f"/-/history/history/limits.json?now={at('15:30')}&project=x")).json()
    assert len(narrowed["results"]) == 2 and "project was ignored" in narrowed["warnings"][-1]
    assert "since must be like" in (await client.get("/-/history/history/limits?since=soon")).text
    assert "now must be a UTC time" in day.run("limits", "--now", "2026-02-31").stderr


def test_two_accounts_on_one_machine_and_one_plan(history):
    """Their five hours even end together. Only the weeks differ."""
    first = codex_reports(history, "09:00", (20, resets("13:00")), (50, resets(WEEK_A)))
    other = codex_reports(history, "10:00", (5, resets("13:00")), (80, resets(WEEK_B)))
    again = codex_reports(history, "11:00", (30, resets("13:00", 16)), (52, resets(WEEK_A, -1)))
    codex_reports(
        history, "2026-03-06T09:00Z", (1, resets("2026-03-06T14:00Z")), (1, resets("2026-03-12T00:00Z"))
    )
    history.sync()
    found = history.json("limits", "--now", at("11:01"))["results"]

    assert table(found, "account window used_share") == [
        *((1, "5 hours", 0.3), (1, "Week", 0.52)),
        *((2, "5 hours", 0.05), (2, "Week", 0.8)),
    ]
    assert [{each["id"] for each in row["sessions"]} for row in found[::2]] == [
        {first.id, again.id},
        {other.id},
    ]
    assert "Codex · pro · account 2" in history.run("limits", "--now", at("11:01")).stdout
    # The second account's next week takes the place of its last.
    later = history.json("limits", "--now", "2026-03-06T09:01Z")["results"]
    assert table(later, "account state used_share") == [
        *((1, "unknown", 0.01), (1, "lasts", 0.01)),
        *((2, "reset", None), (2, "runs out", 0.52)),
    ]


def test_plans_are_kept_apart_and_an_unused_window_is_no_second_account(history):
    codex_reports(history, "09:00", (0, resets("14:00")))
    codex_reports(history, "09:30", (0, resets("14:30")))
    codex_reports(history, "10:00", (99, resets("14:30")), plan="plus", reached=True)
    history.sync()
    found = history.json("limits", "--now", at("10:00"))["results"]

    assert table(found, "plan state resets_at") == [
        ("plus", "reached", stored("14:30")),
        ("pro", "unknown", stored("14:30")),
    ]


@pytest.mark.parametrize(
    ("reset", "expected"),
    [
        ({"resets_in_seconds": 3600}, ("lasts", 0.4, stored("10:00"))),
        ({"resets_at": at("10:00")}, ("lasts", 0.4, stored("10:00"))),
        ({"resets_at": 1e300}, ("unknown", 0.4, None)),
    ],
)
def test_the_resets_of_earlier_codex_releases(history, reset, expected):
    codex_reports(history, "09:00", (40, reset))
    history.sync()

    assert table(history.json("limits", "--now", at("09:00"))["results"], "state used_share resets_at") == [
        expected
    ]


def test_five_hours_are_five_hours_on_the_night_that_the_clocks_change(history):
    """New York's go from 02:00 to 03:00. The window is from 00:00 to 06:00 there, and the sample is at 03:00."""
    codex_reports(history, "2026-03-08T07:00Z", (50, resets("2026-03-08T10:00Z")))
    history.sync()
    printed = history.run("limits", "--now", "2026-03-08T07:00Z", "--tz", "America/New_York").stdout

    assert "resets in 3h, Sun 8 Mar 06:00" in printed and "25% an hour" in printed


def test_without_samples_there_are_blocks_and_no_percentage(history):
    worked(history, "08:40", 1_000_000)
    worked(history, "12:50", 200_000).api_error(429, "You've hit your limit · resets 1pm")
    worked(history, "13:30", 100_000).api_error(429, "Too many requests")
    history.sync()
    history.rows("update responses set ts = substr(ts, 1, 17) || '00.000Z'")
    found = history.json("limits", "--now", at("14:00"))

    assert found["results"] == []
    assert table(found["blocks"], "started_at usd") == [(stored("13:00"), 1.5), (stored("08:00"), 18)]
    assert [hit["hit_at"][11:16] for hit in found["hits"]] == ["12:50"]
    # $1.50 in half an hour, with four hours to go.
    assert table(found["estimates"], "is_estimate usd_per_hour projected_usd largest_usd") == [
        (True, 3, 13.5, 18)
    ]
    printed = history.run("limits").stdout
    assert "(estimate)" in printed and "statusline --install" in printed and "%" not in printed


async def test_the_overview_has_the_open_limits_and_the_plans(demo, tmp_path, monkeypatch):
    (config := tmp_path / "config.yaml").write_text("plans: {claude: 100}")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(config))
    client = (await demo.serve()).client
    found = (await client.get("/-/history/history/.json?project=infra")).json()
    page = (await client.get("/-/history/history/")).text

    assert {row["runtime"] for row in found["limits"]} <= {"codex"}
    assert table(found["plans"], "runtime plan_usd state") == [("claude", 100, "so far")]
    assert "on a $100 plan" in page and ('id="limits"' in page) == bool(found["limits"])


def test_an_empty_history_says_how_to_fill_it(tmp_path):
    (history := History(tmp_path)).sync({"claude": tmp_path})

    assert "statusline --install" in history.run("limits").stdout


def test_much_used_early_in_a_window_has_a_pace(history, show):
    show(history, at("08:10"), worked(history, "08:10", 1000).id, (40, at("13:00")))
    history.sync()

    # 40% in ten minutes leaves fifteen.
    found = history.json("limits", "--now", at("08:10"))
    assert table(found["results"], "state runs_out_at") == [("runs out", stored("08:25"))]
    assert found["warnings"] == []


def test_samples_of_a_session_that_is_not_in_the_history_are_owned_up_to(history, show):
    show(history, at("09:00"), "kept-in-another-folder", (40, at("13:00")))
    history.sync()

    assert "not in the history" in history.run("limits", "--now", at("09:30")).stderr


def test_a_sample_alone_makes_an_open_overview_catch_up(history, show):
    session, revisions = worked(history, "09:00", 1000), set()
    for clock, used in (("09:00", 30), ("09:01", 40)):
        show(history, at(clock), session.id, (used, at("13:00")))
        history.sync()
        with reading(history.db) as db:
            revisions.add(revision(db))

    assert len(revisions) == 2
