"""Every figure that a level keeps equals the original's, and what a level empties says why."""

import random
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from agent_history_ingest.machine.config import LEVELS
from datasette_agent_history.base import omissions
from datasette_agent_history.base.capabilities import INDEX
from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.registry import built_in, questions_in
from invented import survivors
from support import History

TIME = re.compile(r"\d{4}-\d\d-\d\d")
# At `facts`, these lack only words.
SAME_FIGURES = ("cost_by_commit", "cost_by_pull_request", "edit_churn", "slowest_commands", "tool_gaps")


def figures(rows):
    """Numbers and times, in an order that does not depend on any name."""

    def of(row):
        numbers = [round(cell, 6) for cell in row if isinstance(cell, int | float)]
        return [numbers, [cell for cell in row if isinstance(cell, str) and TIME.match(cell)]]

    return sorted(map(of, rows))


def all_figures(history, names):
    tables = ("threads", "sessions", "usage_totals")
    found = {table: figures(history.rows(f"select * from {table}")) for table in tables}
    with reading(history.db) as db:
        return found | {name: figures(ask(db, built_in()[name]).rows) for name in names}


def work_at_random(history, chance):
    for number in range(4):
        home = chance.choice([history.claude, history.codex])
        session = home.session(at=f"2026-03-{chance.randint(10, 28)}T23:40:00Z", cwd=f"/work/p{number % 2}")
        for _ in range(chance.randint(1, 4)):
            session.prompt("Go on")
            for _ in range(chance.randint(0, 4)):
                command = chance.choice(["make all", "make test", "git status | head", "A=1"])
                session.run(command, "Out", exit_code=chance.randint(0, 1), output=chance.randint(1, 9000))
                session.edit(chance.choice(["a.py", "b.py"]), "one", "two")
            if chance.random() < 0.4:
                child = session.subagent("Look")
                child.reply("Seen.")
                child.finish()
            session.reply("Done.")
            session.wait(chance.randint(1, 20_000))
            if chance.random() < 0.3:
                session = session.fork()
        session.context("Said hours after the last turn")
    history.sync()
    # A file may go on after its last turn, with lines of which no row is kept.
    later = "updated_at = strftime('%Y-%m-%dT%H:%M:%fZ', updated_at, '+5 hours')"
    history.rows(f"update threads set {later}")
    history.rows(f"update session_totals set {later}")


@pytest.mark.parametrize("seed", range(2))
def test_totals_and_times_equal_the_originals_at_each_level(history, publish, seed):
    work_at_random(history, random.Random(seed))
    names = [question.name for question in questions_in(built_in())]
    original = all_figures(history, names)

    for level in LEVELS:
        kept = [name for name in names if name in SAME_FIGURES or not omissions.omissions(name, level)]
        found = all_figures(publish(history, "--level", level), kept)

        assert found == {name: original[name] for name in found}, level


@pytest.fixture(scope="module")
def facts(spread, tmp_path_factory):
    copy = History(tmp_path_factory.mktemp("facts"))
    spread.json("publish", copy.folder, "--level", "facts")
    return copy


def test_commands_are_numbered_at_the_level_of_facts(facts):
    assert facts.column("select distinct command from items where command not null") == ["pytest # command-1"]


def test_the_agents_share_is_of_all_the_commits_of_a_project(history, publish, said):
    hidden, _ = said("One"), said("Two")
    history.sync()
    history.rows(
        "insert into commits (sha, subject, project, authored_at, state, lines_added) "
        "select 'abc', 'subjectword', project, started_at, 'main', 40 from threads limit 1"
    )

    whole = publish(history)
    assert [row["lines_added"] for row in whole.ask("agent_share")] == [40]
    assert survivors(whole.folder, ["subjectword"]) == []
    part = publish(history, "--session", hidden.id)
    assert part.rows("select * from commits") == []
    assert "only some sessions" in part.json("ask", "agent_share")["warnings"][0]


def test_each_omission_is_of_a_page_or_question_that_exists():
    named = {name for names, _, _ in omissions._OMISSIONS for name in names.split(", ")}

    assert named <= {*INDEX, *built_in()}


async def test_an_emptied_page_says_why_and_asks_for_nothing(facts):
    client = (await facts.serve()).client
    thread = facts.value("select min(thread_id) from threads")
    reasons = {
        "/history/term_usage": "no prompts, replies or tool output",
        "/history/check_bad_lines": "no record of the files",
        "/-/history/history/?period=all": "no branch names",
        "/-/history/history/errors": "without tool output",
        "/-/history/history/search?q=cart": "no prompts, replies or tool output",
        f"/-/history/history/reflect/{thread}": "no prompts, replies or tool output",
        "/-/history/history/playbook": "stay private",
        "/-/history/history/tags": "that its publisher chose",
        "/-/history/history/limits": "copy",
    }
    untrue = "Add one|add a line|playbook add|Put what you learn|No call has failed|finds nothing|Nothing was asked"

    for page, reason in reasons.items():
        text = (await client.get(page, headers={"accept": "text/html"})).text.partition("<footer")[0]
        assert reason in text, page
        assert not re.search(untrue, text), page


def test_without_the_plugin_a_period_works_or_says_why_not(history, publish, said):
    days = [datetime.now(UTC) - timedelta(days=count) for count in (100, 10)]
    for day in days:
        said("Hello", at=f"{day:%Y-%m-%d}T12:00:00Z")
    history.sync()
    copy = publish(history)
    described = yaml.load(
        (copy.folder / "metadata.yaml").read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )
    query = described["databases"]["history"]["queries"]["cost_by_day"]
    old, new = (f"{day:%Y-%m-%d}" for day in days)

    def asked(**given):
        with closing(sqlite3.connect(copy.db)) as db:
            rows = db.execute(query["sql"], dict.fromkeys(query["params"], "") | given)
            return sorted(row[0] for row in rows)

    for since in ("30d", "2W", "720h", "2mo", new, new[:7], f"{new} 11:00", f"{new}T11:00:00Z"):
        assert asked(since=since) == [new], since
    for until in ("30d", old, old[:7], f"{new}T11:00"):
        assert asked(until=until) == [old], until
    assert asked() == asked(since="1y", until="today") == [old, new]
    for wrong in ("last-week", "30", "2026-W14", "2026-13-01", "2026-03-01T10:00+02:00"):
        with pytest.raises(sqlite3.OperationalError, match="since must be like 30d"):
            asked(since=wrong)


def test_a_copy_does_not_tell_its_reader_to_change_their_ways_or_their_config(history, publish):
    session = history.claude.session()
    session.prompt("Go on")
    session.reply("Done.", input=10, cache_write=400_000)
    session.wait(7200)
    session.prompt("And again")
    session.reply("Done.", input=10, cache_write=400_000)
    history.sync()
    copy = publish(history)

    assert "To do: Finish" in history.run("advice", "--period", "all").output
    assert "config file" in history.json("ask", "plan_value")["warnings"][0]
    told = copy.run("advice", "--period", "all").output
    assert "would have helped" in told and not re.search(r"To do|\byou\b", told)
    assert copy.json("ask", "plan_value")["warnings"] == ["This copy does not say what its publisher pays."]
