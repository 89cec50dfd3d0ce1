from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from datasette_agent_history.base.capabilities import named
from datasette_agent_history.base.history import History
from datasette_agent_history.pages.drilling import Drill
from datasette_agent_history.pages.links import Links
from given.spending import HAIKU, SONNET

QUESTIONS = (
    "cost_by_day cost_by_month cost_by_project cost_by_branch models_and_effort spend_by_action lineages"
)
NAMED = [
    "2026-02",
    "2026-03",
    "2026-W10",
    "2026-03-08",
    "2026-03-01T04:40",
    "7d",
    "1y",
    "last-week",
    "this-month",
]
DAYS = st.dates(date(2026, 2, 26), date(2026, 4, 15)).map(str)
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati", "Pacific/Pago_Pago"]
VALUES = {
    "runtime": ["claude", "codex"],
    "project": ["shop", "acme/shop", "blog", "(none)"],
    "model": [SONNET, HAIKU, "gpt-5.5", "house-model"],
    "branch": ["main", "checkout", "(none)"],
    "role": ["main", "subagent"],
    "tag": ["outcome", "outcome=good"],
}
PERIODS = st.one_of(
    st.fixed_dictionaries({"since": st.sampled_from(NAMED) | DAYS}),
    st.fixed_dictionaries({"until": st.sampled_from(NAMED) | DAYS}),
    st.sampled_from(NAMED).map(lambda name: {"since": name, "until": name}),
    st.lists(DAYS, min_size=2, max_size=2).map(lambda days: {"since": min(days), "until": max(days)}),
)
NARROWINGS = st.lists(st.sampled_from([(name, each) for name in VALUES for each in VALUES[name]]), max_size=2)


def answer(history, name, **arguments):
    with History(history.db) as open_history:
        return named(name).answer(open_history, arguments, "web")


def dollars(rows, key="usd"):
    return pytest.approx(sum(row[key] or 0 for row in rows), abs=1e-6)


@settings(max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
@given(PERIODS, st.sampled_from(ZONES), NARROWINGS)
def test_overview_list_and_questions_agree_for_any_period_zone_and_filter(spread, period, tz, narrowing):
    filters = period | {"tz": tz} | dict(narrowing)
    overview, listed = answer(spread, "overview", **filters), answer(spread, "sessions", **filters)
    usd = overview["current"]["usd"] or 0

    assert listed["total"] == overview["current"]["sessions"]
    assert usd == dollars([listed], "period_usd") and usd == dollars(listed["results"], "period_usd")
    for name in [*QUESTIONS.split(), "cost_by_commit", "cost_by_pull_request"]:
        assert usd == dollars(spread.ask(name, **filters)), name
    drill = Drill(Links("/", "history"), filters)
    for part in ("by_day", "by_project", "by_model", "by_branch"):
        assert usd == dollars(overview[part]), part
        for row in overview[part]:
            behind = answer(spread, "sessions", **dict(parse_qsl(urlsplit(drill.of_row(row)).query)))
            assert behind["total"] and (row["usd"] or 0) == dollars([behind], "period_usd"), row


def test_a_session_has_its_whole_cost_and_that_of_the_period(spread):
    march = {"since": "2026-03", "until": "2026-03", "project": "shop"}
    (session,) = answer(spread, "sessions", **march)["results"]
    assert (session["usd"], session["period_usd"]) == (52.5, 7.5)
    assert answer(spread, "sessions", **march, tz="Europe/Paris")["period_usd"] == 49.5
    assert answer(spread, "sessions", **march, model=HAIKU)["period_usd"] == 1.5
    assert "$7.50" in spread.run("recent", "--since", "2026-03", "--until", "2026-03").stdout


def test_a_session_that_lay_idle_is_no_part_of_the_period(spread):
    assert answer(spread, "sessions", since="2026-03-15", until="2026-03-20")["total"] == 0


@pytest.mark.parametrize("period", ["7d", "1y", "this-week", "last-week", "last-month"])
def test_the_overviews_periods_are_those_of_every_other_page(spread, period):
    bounds = {"since": period} | ({"until": period} if period.startswith("last") else {})
    assert answer(spread, "overview", period=period)["_scope"] == bounds


def test_a_projects_name_means_an_owners_project_only_if_no_other_has_it(spread, history):
    history.codex.session(origin_url="https://github.com/acme/shop.git").prompt("Hello")
    history.sync()
    assert [row["project"] for row in answer(spread, "sessions", project="shop")["results"]] == ["shop"]
    assert [row["project"] for row in answer(history, "sessions", project="shop")["results"]] == ["acme/shop"]


def test_a_file_is_found_in_any_case(spread):
    assert answer(spread, "sessions", file="SRC/änderung")["total"] == 1
    assert len(spread.ask("file_history", path="SRC/änderung")) == 1


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("project", "blgo", "no project 'blgo'. Did you mean blog?"),
        ("runtime", "openai", "no agent 'openai'. Did you mean claude or codex?"),
        ("role", "sub-agent", "no role 'sub-agent'. Did you mean subagent"),
        ("model", "haiku", f"no model 'haiku'. Did you mean {HAIKU}?"),
        ("session", "zzzz", "no session 'zzzz'."),
    ],
)
def test_an_unknown_value_is_named_with_its_near_matches(spread, name, value, said):
    for command in (["recent"], ["ask", "cost_by_day"]):
        assert said in " ".join(spread.run(*command, f"--{name}", value).stderr.split())
