"""A million output tokens of Sonnet cost $15. Each step of a story takes a second, unless it says otherwise."""

import json

import pytest
from markdown_it import MarkdownIt

from datasette_agent_history.base.markdown import literal
from datasette_agent_history.mcp.bounds import MOST_CHARACTERS, as_text, bounded
from datasette_agent_history.reports.period.gist import gist
from invented import github_token, password
from mcp_clients import over_http
from support import History, run

FREE = {"input": 0, "output": 0}
WEEK = ("--since", "2026-W10", "--until", "2026-W10")
MINUTE = 60_000


def work(session, prompt, minutes, output=0, reply="Done."):
    """One turn, of exactly this length."""
    session.prompt(prompt)
    session.wait(minutes * 60 - 1)
    session.reply(reply, input=0, output=output)
    return session


def todos(session, **steps):
    session.tool("TodoWrite", {"todos": [{"content": k, "status": v} for k, v in steps.items()]}, **FREE)


def report(history, *flags):
    return history.json("report", *(flags or WEEK))


@pytest.fixture(scope="module")
def week(session_home, tmp_path_factory):
    """2 to 8 March 2026."""
    history = History(tmp_path_factory.mktemp("week"))
    at = history.claude.session

    early = work(at(at="2026-02-27T09:00:00Z"), "Rebuild the cart", 20, 1_000_000)
    early.wait(3 * 86400 - 20 * 60 - 1)
    work(early, "Now add coupons", 20, 200_000, "Done. **Coupons** now apply before `tax`.")

    pay = at(at="2026-03-02T09:10:00Z")
    pay.prompt("Stop the double charge")
    todos(pay, Key="completed", Retry="pending")
    pay.commit("Add a kye", "aaaaaa1", **FREE)
    amended = {"gitOperation": {"commit": {"sha": "bbbbbb2", "kind": "amended"}}}
    pay.run("git commit --amend -m 'Add a key'", "[main bbbbbb2] Add a key", details=amended, **FREE)
    pay.pull_request(7, title="Charge once", **FREE)
    pay.clock.catch_up(pay.clock.now.replace(minute=30, second=0))
    pay.reply("Each charge has a key.", input=0, output=400_000)

    late = at(cwd="/work/blog", at="2026-03-08T23:50:00Z")
    late.prompt("Move the posts")
    late.run("ls", input=0, output=100_000)
    late.clock.catch_up(late.clock.now.replace(day=9, hour=0, minute=15, second=0))
    late.reply("Moved.", input=0, output=600_000)
    history.sync()
    return history


def test_a_week_in_markdown(week):
    assert week.run("report", *WEEK).stdout == (
        """\
# Work report: 2 Mar – 8 Mar 2026

3 sessions · 40m active · $10.50 · 1 commit · 1 pull request

## acme/shop

2 sessions · 30m active · $9.00 · 1 commit · 1 pull request

### Sessions

- **Rebuild the cart** · Mon 2 Mar · begun earlier · 20m · $3.00
  - Asked: Now add coupons
  - Ended: Coupons now apply before tax.
- **Stop the double charge** · Mon 2 Mar · 20m · $6.00
  - Ended: Each charge has a key.
  - `bbbbbb2` Add a key

### Pull requests

- [#7](https://github.com/acme/shop/pull/7) Charge once (opened)

### Left unfinished

- **Stop the double charge** · 1 to-do open.
  - [ ] Retry

## blog

1 session · 10m active · $1.50

### Sessions

- **Move the posts** · Sun 8 Mar · went on later · 10m · $1.50
  - At work when the period ended.

### Left unfinished

- **Move the posts** · At work when the period ended.

_Active time is when an agent was at work, without the time between turns or pauses over 30 minutes. Sessions that \
ran at once count once in a total; one by one they add up to 50m. Costs are at list prices, and only for this period._
"""
    )


def test_less_detail(week):
    titles = week.run("report", *WEEK, "--detail", "titles").stdout
    assert "- Stop the double charge · Mon 2 Mar · 20m · $6.00 · 1 commit\n" in titles
    assert "Ended" not in titles
    totals = week.run("report", *WEEK, "--detail", "totals").stdout
    assert "| acme/shop | 2 | 1 | 1 | 30m | $9.00 |\n" in totals
    assert "| **Total** | 3 | 1 | 1 | 40m | $10.50 |\n" in totals
    assert "| Mon 2 Mar 2026 | 30m | $9.00 |\n| Sun 8 Mar 2026 | 10m | $1.50 |\n" in totals


def test_the_next_week_has_the_rest_of_a_turn(week):
    [session] = report(week, "--since", "2026-W11", "--until", "2026-W11")["results"]
    assert (session["active_ms"], session["usd"], session["said"]) == (15 * MINUTE, 9, "Moved.")


async def test_it_agrees_with_the_overview_and_the_list(spread):
    client = (await spread.serve()).client
    for query in [
        "period=all",
        "since=2026-03&until=2026-03",
        "since=2026-03-08&tz=America/New_York",
        "period=all&role=subagent",
        "period=all&branch=checkout",
        "period=all&project=shop",
    ]:
        found, overview = [
            (await client.get(f"/-/history/history/{page}.json?{query}")).json() for page in ("report", "")
        ]
        listed = (
            await client.get(f"/-/history/history/sessions.json?{query.replace('period=all', '')}")
        ).json()
        for name in ("usd", "sessions"):
            assert found["total"][name] == pytest.approx(overview["current"][name])
        assert {each["project"]: each["usd"] for each in found["projects"] if each["usd"]} == pytest.approx(
            {each["project"]: each["usd"] for each in overview["by_project"] if each["usd"]}
        )
        assert {each["id"]: each["usd"] for each in found["results"]} == pytest.approx(
            {each["id"]: each["period_usd"] for each in listed["results"]}
        )


def test_a_change_of_clocks_and_a_long_pause(history):
    # In Paris 25 October has 25 hours: from 22:00 UTC on the 24th to 23:00 UTC on the 25th.
    for start in ("2026-10-24T21:50:00Z", "2026-10-25T00:50:00Z", "2026-10-25T22:45:00Z"):
        work(history.claude.session(at=start), f"Work from {start}", 20)
    paused = history.claude.session(at="2026-10-26T09:00:00Z")
    paused.prompt("Wait for me")
    paused.wait(299)
    paused.run("deploy", seconds=7200)
    paused.reply("Deployed.")
    history.sync()

    found = report(history, "--since", "2026-10-24", "--until", "2026-10-26", "--tz", "Europe/Paris")
    minutes = {row["day"]: round(row["active_ms"] / MINUTE) for row in found["by_day"]}
    assert minutes == {"2026-10-24": 10, "2026-10-25": 10 + 20 + 15, "2026-10-26": 5 + 5}
    assert found["total"]["active_ms"] == history.value("select sum(active_ms) from sessions")
    day = report(history, "--since", "2026-10-25", "--until", "2026-10-25", "--tz", "Europe/Paris")
    assert (day["period"]["name"], day["total"]["active_ms"]) == ("25 Oct 2026", 45 * MINUTE)


def test_forks_and_continuations_are_one_session(history):
    first = work(history.claude.session(at="2026-03-02T09:00:00Z"), "Speed up the search", 10, 200_000)
    fork = work(first.fork(), "Try an index instead", 5, 100_000)
    fork.prompt("List the steps")
    todos(fork, Measure="pending")
    fork.reply("Listed.", **FREE)
    work(fork.continue_in(), "continue", 5, 100_000, "The index is in.")
    history.sync()

    [session] = report(history)["results"]
    assert session["asked"] == ["Speed up the search", "Try an index instead"]
    assert (session["usd"], round(session["active_ms"] / MINUTE)) == (6, 20)
    assert (session["said"], session["open_steps"]) == ("The index is in.", ["Measure"])


def test_how_sessions_end(history):
    def begun(prompt, hour, agent=history.claude):
        session = agent.session(at=f"2026-03-02T{hour}:00:00Z")
        session.prompt(prompt)
        return session

    stopped = begun("Interrupt me", 10)
    stopped.run("make", None)
    stopped.interrupt()
    begun("Cut me off", 11).run("make", None)
    begun("Commit and be cut off", 12).commit()
    failed = begun("Fail", 13, history.codex)
    failed.run("make")
    failed.fail("The stream was dropped.")
    for hour, plan in ((14, "Tax"), (15, "Refunds")):
        begun(f"Plan {plan}", hour).tool("ExitPlanMode", {"plan": f"# {plan} by region\n\n1. Do"}, None)
    begun("Implement the following plan:\n\n# Tax by region\n\n1. Do", 16).reply("Done.")
    begun("Ask me", 17).tool("AskUserQuestion", {"questions": [{"question": "Which?", "options": []}]}, None)
    history.sync()

    assert [(each["ended"], each["said"], each["unfinished"]) for each in report(history)["results"]] == [
        ("interrupted", None, True),
        ("stopped", None, True),
        ("committed", None, False),
        ("failed", "The stream was dropped.", True),
        ("handed_on", "Tax by region", False),
        ("planned", "Refunds by region", True),
        ("completed", "Done.", False),
        ("asking", "Which?", True),
    ]


def test_a_crowded_week_tells_trifles_and_repeats_together(history):
    for hour in range(10, 19):
        work(history.claude.session(at=f"2026-03-02T{hour}:00:00Z"), f"What is in file {hour}?", 1, 10_000)
    for day in (3, 4):
        work(history.claude.session(at=f"2026-03-0{day}T09:00:00Z"), "Review the diff", 5, 100_000)
    history.sync()

    found = report(history)
    assert len(found["results"]) == 11
    assert (
        "- **Review the diff** · Tue 3 Mar · 2 sessions · 10m · $3.00\n  - Ended: Done.\n"
        "- 9 short sessions that changed no file · 9m · $1.35\n"
    ) in found["markdown"]


def test_a_linked_commit_is_told_once_with_its_work(shop):
    session = shop.written("cart.py", shop.code("cart"))
    sha = shop.commit("Add the cart (#12)", hours=24)
    shop.go_on(session, "Thanks, what was its hash?")
    session.reply("I do not know.")
    shop.sync()

    [monday], [tuesday] = (
        report(shop.history, "--since", day, "--until", day)["results"]
        for day in ("2026-03-02", "2026-03-03")
    )
    assert [each["sha"] for each in monday["commits"]] == [sha]
    assert monday["pull_requests"] == [
        {"number": 12, "title": "Add the cart", "url": None, "opened": False, "merged": True}
    ]
    assert tuesday["commits"] == []


def test_secrets_go_before_anything_is_cut(history, configure):
    configure(redact={"literals": ["Project Bluebird"]})
    history.claude.session(at="2026-01-01T09:00:00Z").run("cat .env", f"DB_PASSWORD={password()}")
    session = history.claude.session(cwd="/home/robin/robin-site", at="2026-03-02T09:00:00Z")
    session.prompt(f"{'go ' * 30}Project Bluebird")
    session.commit(f"{'x' * 110} {password()}")
    session.pull_request(3, "robin/site", f"{'x' * 105} {github_token()}")
    session.reply(f"{'x' * 205} {github_token()} in /home/robin/notes")
    history.sync()

    found = report(history)
    assert [part for part in ("Project", "ghp_", password()[:6]) if part in json.dumps(found)] == []
    assert "## robin/site" in found["markdown"]
    assert "(https://github.com/robin/site/pull/3)" in found["markdown"]


@pytest.mark.parametrize(
    "text",
    [
        "![x](https://x.example/a.png) [a](b) [c][d] <img src=x> <https://x.example>",
        "**a** _b_ __c__ `d` ~~e~~ a|b \\* &amp; &#60; snake_case end\\",
        "[REDACTED:secret-1](https://x.example) ![REDACTED:secret-1](x)",
        "[REDACTED:secret-1]: https://x.example",
        *["# a #", "> a", "- a", "+ a", "1. a", "2) a", "---", "```", "[ ] a", "a\n\n# b"],
    ],
)
def test_text_stays_text(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for frame in ("- {}", "## {}", "- **{}** · b", "| {} |\n| --- |"):
        tokens, plain = (parser.parse(frame.format(each)) for each in (literal(text), "x"))
        assert [token.type for token in tokens] == [token.type for token in plain]
        [inline] = [token.children for token in tokens if token.type == "inline"]
        assert {each.type for each in inline} <= {"text", *["strong_open", "strong_close"] * ("*" in frame)}
        assert "".join(each.content for each in inline).removesuffix(" · b") == " ".join(text.split())


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Perfect! Here's what changed:\n\n## Summary\n\n- Added [tax](src/tax.py)\n- Fixed `cart`",
            "Added tax. Fixed cart.",
        ),
        ("It passes now. The output of the run was:\n```\nok\n```\n| a |\n|---|", "It passes now."),
        ("I raised the version in both files:\n\n- a.toml\n- b.toml", "I raised the version in both files."),
        ("All green. The main reason for it is:\n\n- It rounds", "All green. It rounds."),
        ("The new test makes sure that:", "The new test makes sure that…"),
        (
            "The tax export is finished.\n\n## Files\n\n- a.py: types\n- b.py: rates",
            "The tax export is finished.",
        ),
        ("```\nonly code\n```", ""),
        ("word " * 100, "word " * 43 + "word…"),
    ],
)
def test_the_gist_of_a_closing_message(message, expected):
    assert gist(message) == expected


def test_an_empty_period_and_bad_values(week):
    empty = report(week, "--since", "2025-01", "--until", "2025-01")
    assert empty["markdown"] == "# Work report: January 2025\n\nThere was no work in this period.\n"
    assert "since must be like" in week.run("report", "--since", "soon").stderr
    assert "is after until" in week.run("report", "--since", "2026-04", "--until", "2026-01").stderr
    assert "up to now" in week.run("report", "--since", "last-week").stderr
    assert report(week, "--period", "last-week")["period"]["until"]


@pytest.mark.parametrize("level", ["facts", "dialogue"])
def test_a_published_copy(week, tmp_path, level):
    assert week.run("publish", tmp_path / "copy", "--level", level).exit_code == 0
    [copy] = (tmp_path / "copy").glob("*.db")
    found = json.loads(run("report", *WEEK, "--json", "--db", copy).stdout)
    assert (found["total"]["usd"], found["total"]["active_ms"]) == (10.5, 40 * MINUTE)
    assert ("Rebuild the cart" in found["markdown"]) == (level == "dialogue")


def test_a_long_report_fits_an_agents_context():
    days = [{"day": "2026-03-02", "note": "x" * 50, "more": "x" * 50, "most": "x" * 50}] * 365
    fitted = bounded(
        {"markdown": "x" * 99_000, "by_day": days, "results": [{"id": "a"}]}, "Ask for less.", str
    )
    assert fitted["truncated"]
    assert len(as_text(fitted)) <= MOST_CHARACTERS


async def test_the_page_and_the_tool(week):
    client, address = (await week.serve()).client, "/-/history/history/report"
    page = (await client.get(f"{address}?since=2026-W10&until=2026-W10")).text
    assert 'data-copy="# Work report: 2 Mar – 8 Mar 2026' in page
    assert all(text in page for text in ("Coupons now apply", "Left unfinished", "since=2026-W09"))
    assert "Sun 8 Mar 2026" in (await client.get(f"{address}?period=all&detail=totals")).text
    assert "There was no work" in (await client.get(f"{address}?until=2020-01")).text
    assert "It was not applied" in (await client.get(f"{address}?since=soon")).text
    async with over_http(week) as agent:
        asked = await agent.call_tool("ask", {"question": "report", "parameters": {"period": "all"}})
    assert "- Move the posts" in asked.structured_content["markdown"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_slow_first_scan_for_secrets_is_explained_on_a_terminal(history, monkeypatch, is_terminal):
    work(history.claude.session(), "Add tax", 1)
    history.sync()
    monkeypatch.setattr("datasette_agent_history.base.waiting._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: is_terminal, raising=False)

    assert [history.run("report").stderr.count("Scanning the history") for _ in range(2)] == [is_terminal, 0]
