"""What worked next must be true, and safe to copy."""

import pytest

from datasette_agent_history.lessons.commands import discards_work

FAILURE = "error: the schema is out of date"


def fail(history, at="2026-12-01T10:00:00Z"):
    session = history.claude.session(at=at)
    session.prompt("Build it")
    session.run("make", FAILURE, exit_code=2)
    return session


def test_only_trying_again_is_said_only_when_nothing_came_between(history):
    sessions = _, meanwhile, by_hand, retyped = [fail(history) for _ in range(4)]
    helper = meanwhile.subagent("Mend the schema", background=True)
    meanwhile.run("make", FAILURE, exit_code=2)
    meanwhile.wait(10)
    helper.wait(5)
    helper.edit("schema.sql", "old", "new")
    by_hand.prompt("I have mended it")
    retyped.edit("schema.sql", "old", "new")
    for session in sessions:
        session.run("make", "built")
    history.sync()

    fixes = [
        history.json("playbook", "reflect", each.id)["failures"][-1]["what_worked_next"] for each in sessions
    ]

    assert [(fix["how"], [call["tool"] for call in fix["calls"]]) for fix in fixes] == [
        ("after only trying again", []),
        ("after 1 call", ["Edit"]),
        ("after a message from you", []),
        ("after 1 call", ["Edit"]),
    ]


def test_what_discards_work_is_never_offered(history):
    safe, reckless = fail(history), fail(history, at="2026-12-02T10:00:00Z")
    safe.run("make schema")
    reckless.run("git fetch && git reset --hard origin/main")
    for session in (safe, reckless):
        session.run("make", "built")
    history.sync()

    (error,) = history.json("errors")["results"]
    (failure,) = history.json("playbook", "reflect", reckless.id)["failures"]

    assert [call["summary"] for fix in error["what_worked_next"] for call in fix["calls"]] == ["make schema"]
    assert (failure["what_worked_next"]["discards_work"], failure["what_worked_next"]["calls"]) == (True, [])


@pytest.mark.parametrize(
    ("discards", "commands"),
    [
        (True, ["git -C app reset --hard", "git clean -fd", "git checkout -- .", "git checkout src/cart.py"]),
        (
            True,
            ["git restore cart.py", "git push -f", "git stash drop", "git branch -D old", "git rm -f a.py"],
        ),
        (True, ["sudo rm -rf src", "rm -rf dist/../src", "ls | xargs rm", "psql -c 'DROP TABLE orders'"]),
        (True, ["rsync -a --delete a/ b/", "git checkout HEAD~1 cart.py", "find . -name '*.py' -delete"]),
        (
            False,
            [
                "git reset HEAD~1",
                "git checkout -b fix/v1.2",
                "git restore --staged a.py",
                "git push -u origin x",
            ],
        ),
        (
            False,
            ["rm -rf node_modules && npm ci", "docker run --rm app", "git stash", "git checkout release-1.2"],
        ),
    ],
)
def test_commands_that_can_discard_work(discards, commands):
    assert {command: discards_work(command) for command in commands} == dict.fromkeys(commands, discards)


def test_errors_come_in_pages_that_say_how_many_there_are(history):
    session = history.claude.session()
    session.prompt("Try everything")
    for length in range(1, 24):
        session.run("make", "error: " + "no " * length, exit_code=1)
    history.sync()

    first, second = history.json("errors"), history.json("errors", "--page", "2")

    assert (first["total"], len(first["results"]), len(second["results"])) == (23, 20, 3)
    assert "20 of 23 errors. --page 2 shows more." in history.run("errors").stderr
    assert "the last is 2" in history.run("errors", "--page", "3").stderr
