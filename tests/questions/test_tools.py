import random

import pytest

from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import run_sql, values_for
from datasette_agent_history.questions.macros import SQLITE, WITHOUT_PLUGIN, expand
from datasette_agent_history.questions.registry import built_in, questions_in

TUESDAY = "2026-12-01T10:00:00Z"
NEXT_TUESDAY = "2026-12-08T10:00:00Z"


def picked(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


@pytest.fixture
def session(history):
    session = history.claude.session(at=TUESDAY)
    session.prompt("Fix the cart")
    return session


def test_tool_calls_leave_an_open_call_out_of_times_and_failures(history, session):
    for seconds in (1, 2, 2):
        session.run("ls", seconds=seconds)
    session.run("pytest", exit_code=1, seconds=10)
    session.mcp("linear", "get_issue", {}, seconds=3)
    session.skill("release")
    session.fork()
    session.run("sleep 99", None)
    history.sync()

    assert picked(
        history.ask("tool_calls"), "tool calls failure_share median_ms p95_ms mcp_server skill"
    ) == [
        ("Bash", 5, 0.25, 2000, 10_000, None, None),
        ("Skill", 1, 0, 1000, 1000, None, "release"),
        ("mcp__linear__get_issue", 1, 0, 3000, 3000, "linear", None),
    ]


@pytest.mark.parametrize(
    ("given", "calls", "median_ms", "repeats"),
    [({}, 25, 3000, 21), ({"since": "2026-12-01"}, 25, 3000, 21), ({"since": "2026-12-02"}, 13, 12_900, 10)],
)
def test_a_thread_of_many_calls_is_summed_once_and_cut_at_a_period(
    history, session, given, calls, median_ms, repeats
):
    for _ in range(12):
        session.run("make", seconds=2)
    history.sync()
    session.wait(86_400)
    session.prompt("Go on")
    for seconds in [12.1] * 10 + [12.9]:
        session.run("make", seconds=seconds)
    session.run("make lint", exit_code=1, seconds=3)
    session.fork().run("make docs", seconds=3)
    history.sync()

    assert history.rows("select thread_id, calls from call_totals") == [(session.id, 24)]
    assert picked(history.ask("tool_calls", **given), "calls errors median_ms") == [(calls, 1, median_ms)]
    assert picked(history.ask("command_patterns", **given), "runs repeats") == [(calls, repeats)]
    question = built_in()["tool_calls"]
    with reading(history.db) as db:
        plainly = run_sql(db, question.sql(WITHOUT_PLUGIN), values_for(db, question, given)).rows
    assert [row[4:6] for row in plainly] == [(median_ms, 12_900)]


@pytest.mark.parametrize(
    "given", [{}, {"since": "2026-12-01"}, {"until": "2026-12-01"}, {"branch": "main"}, {"model": "gpt-5.5"}]
)
def test_no_answer_depends_on_the_sums_that_are_stored(history, session, given):
    codex = history.codex.session(at=TUESDAY)
    for thread in (session, codex, session.fork()):
        for _ in range(2):
            thread.prompt("Once more")
            for number in range(12):
                thread.run("make", exit_code=number % 3, seconds=number + 1, cached=100 * number)
            thread.reply("Done.")
            thread.wait(86_400 * (thread is not codex))
            session.branch = "footer"
    history.sync()
    names = [question.name for question in questions_in(built_in()) if "summed_" in question.body]
    with_sums = [history.ask(name, **given) for name in names]

    for table in ("call_totals", "command_totals", "step_totals"):
        assert len(set(history.column(f"delete from {table} returning thread_id"))) == 3

    assert len(names) == 7
    for name, expected in zip(names, with_sums, strict=True):
        assert expected
        assert history.ask(name, **given) == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize("others", [0, 20], ids=["from its rows", "from stored sums"])
def test_a_command_that_another_tool_runs_again_is_a_repeat(history, session, others):
    session.run("make all")
    session.run("make all")
    session.tool("PowerShell", {"command": "make all"})
    for _ in range(others):
        session.read("cart.py")
    session.prompt("Once more")
    session.tool("PowerShell", {"command": "make all"})
    history.sync()

    assert picked(history.ask("command_patterns"), "program runs repeats") == [("make", 4, 2)]


@pytest.mark.parametrize("percent", [1, 50, 95, 100])
def test_a_percentile_is_the_same_with_the_plugin_and_without(history, session, percent):
    history.sync()
    draw, sql = random.Random(percent), "select percentile_ms(:times, :percent)"
    with reading(history.db) as db:
        for count in range(60):
            times = ",".join(str(int(10 ** draw.uniform(0, 5))) for _ in range(count)) or None
            quick, plain = (
                db.execute(expand(sql, dialect), {"times": times, "percent": percent}).fetchone()[0]
                for dialect in (SQLITE, WITHOUT_PLUGIN)
            )
            assert quick == plain
            assert (quick is None) == (count == 0)


def test_command_outcomes_know_zero_durations_only_where_reported(history, session):
    session.run("pytest", exit_code=2)
    codex = history.codex.session()
    codex.prompt("Look around")
    codex.run("ls", seconds=0)
    codex.run("pwd", seconds=2)
    history.sync()

    assert picked(history.ask("command_outcomes"), "runtime status exit_code commands zero_duration") == [
        ("codex", "ok", 0, 2, 1),
        ("claude", "failed", 2, 1, None),
    ]


def test_slowest_commands_link_to_their_place(history, session):
    session.run("ls", seconds=1)
    slow = session.run("make all", seconds=90)
    session.read("cart.py", seconds=500)
    history.sync()

    assert picked(history.ask("slowest_commands", limit=1), "command duration_ms item_id") == [
        ("make all", 90_000, f"{session.id}:{slow}")
    ]
    assert picked(history.ask("slowest_commands", program="ls"), "command") == [("ls",)]


def test_command_patterns_count_repeats_within_a_turn(history, session):
    for command in ("pytest", "pytest", "pytest -x", "ls"):
        session.run(command)
    session.reply("Done.")
    session.prompt("Again")
    session.run("pytest", "a\n\n... [900 lines truncated] ...\n\nz", exit_code=1)
    history.sync()

    assert picked(history.ask("command_patterns"), "program runs repeats truncated failure_share") == [
        ("pytest", 4, 1, 1, 0.25),
        ("ls", 1, 0, 0, 0),
    ]


def test_tool_errors_fall_on_local_days(history, session):
    session.run("rm -r build", denied=True)
    session.run("false", exit_code=1)
    session.run("false", exit_code=1)
    session.run("sleep 99", None)
    history.sync()

    assert picked(history.ask("tool_errors", tz="Pacific/Kiritimati"), "day error_class errors denials") == [
        ("2026-12-02", "non-zero exit", 2, 0),
        ("2026-12-02", "denied", 1, 1),
    ]


def test_tool_gaps_remember_a_first_week_before_the_period(history, session):
    session.run("git log --oneline | head -5")
    session.run("curl -s localhost | jq .a | sort")
    later = history.claude.session(at=NEXT_TUESDAY)
    later.prompt("What changed?")
    later.run("git log | head -20")
    history.sync()

    columns = "program filters uses first_seen_week"
    assert picked(history.ask("tool_gaps"), columns) == [
        ("git log", "head", 2, "2026-11-30"),
        ("curl", "jq | sort", 1, "2026-11-30"),
    ]
    assert picked(history.ask("tool_gaps", since="2026-12-07"), columns) == [
        ("git log", "head", 1, "2026-11-30")
    ]


def test_tool_adoption_matches_whole_words(history, session):
    for command in ("grep -r cart .", "ls|grep cart", "git merge main", "grep x y", "rg cart"):
        session.run(command)
    session.wait(7 * 86400)
    session.run("cd src && rg total")
    history.sync()

    assert picked(history.ask("tool_adoption"), "week pattern uses week_share") == [
        ("2026-12-07", "grep", 0, 0),
        ("2026-12-07", "rg", 1, 1),
        ("2026-11-30", "grep", 3, 0.75),
        ("2026-11-30", "rg", 1, 0.25),
    ]
    assert picked(history.ask("tool_adoption", pattern="git merge", against="%"), "pattern uses") == [
        ("%", 0),
        ("git merge", 1),
    ]


def test_edit_churn_lists_files_edited_three_times(history, session):
    session.write("cart.py", "a\nb\n")
    session.edit("cart.py", "a", "c")
    session.edit("cart.py", "b", "d\ne")
    session.write("notes.md", "x\n")
    history.sync()

    assert picked(history.ask("edit_churn"), "path edits lines_added lines_deleted thread_lines_added") == [
        ("/work/shop/cart.py", 3, 5, 2, 6)
    ]


def test_file_history_spans_runtimes(history, session):
    session.read("cart.py", "a\n")
    session.read("tax.py", "b\n")
    codex = history.codex.session(at=NEXT_TUESDAY)
    codex.prompt("Start over")
    codex.write("cart.py", "a\nb\n")
    history.sync()

    assert picked(history.ask("file_history", path="cart.py"), "thread_id reads edits lines_added") == [
        (codex.id, 0, 1, 2),
        (session.id, 1, 0, None),
    ]
    assert len(history.ask("file_history")) == 3
