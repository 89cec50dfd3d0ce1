import pytest

from snapshots import snapshot


@pytest.fixture
def session(history):
    thread = history.claude.session()
    thread.prompt("Make the build pass")
    thread.run("make", "error: missing header", exit_code=2)
    thread.edit("/work/shop/main.c", "a", "b")
    thread.run("make", "ok")
    thread.run("git push --force", denied=True)
    thread.prompt("No, open a pull request instead")
    thread.pull_request(7)
    thread.reply("Opened it.")
    thread.prompt("Thanks")
    thread.reply("Any time.")
    history.sync()
    return thread


def test_rules_are_added_recalled_exported_and_removed(history, session):
    before = snapshot(history.db)
    first = history.json("playbook", "add", "Run the migrations before the tests", "--category", "Testing")[
        "rule"
    ]
    history.json(
        "playbook", "add", "Force-pushing to main", "--negative", "--tag", "git", "--session", session.id[:8]
    )
    near = history.json("playbook", "add", "Run migrations before the tests!", "--category", "Testing")

    assert [rule["id"] for rule in near["near_duplicates"]] == [first["id"]]
    assert history.run("playbook", "remove", near["rule"]["id"]).exit_code == 0
    assert [rule["id"] for rule in history.json("playbook", "recall", "a database migration")["results"]] == [
        first["id"]
    ]
    assert history.json("playbook", "recall", "git")["results"][0]["thread_id"] == session.id
    assert history.json("playbook", "recall", "(")["results"] == []
    assert history.json("playbook", "status")["rules"] == 2
    assert history.run("playbook", "export").stdout == (
        "## Playbook\n\n### Testing\n\n- Run the migrations before the tests\n\n"
        "### General\n\n- **Avoid:** Force-pushing to main\n"
    )
    assert snapshot(history.db) == before


@pytest.mark.parametrize(
    "arguments", [["add", " "], ["add", "Rule", "--session", "nothing"], ["remove", "nothing"]]
)
def test_what_cannot_be_done_is_refused(history, session, arguments):
    assert history.run("playbook", *arguments).exit_code in (1, 2)
    assert history.json("playbook", "list")["results"] == []


def test_a_diary_tells_the_session_and_applies_nothing(history, session):
    diary = history.json("playbook", "reflect", session.id)

    assert diary["goal"]["text"] == "Make the build pass"
    assert diary["tried"][0]["edited"] == ["/work/shop/main.c"]
    (failure,) = diary["failures"]
    assert (failure["line"], failure["what_worked_next"]["call_count"]) == ("error: missing header", 1)
    assert [each["text"] for each in diary["corrections"]] == [
        "git push --force",
        "No, open a pull request instead",
    ]
    assert diary["outcome"]["git_refs"][0]["number"] == 7
    assert (
        "## Corrections\n\n- git push --force (refused Bash)"
        in history.run("playbook", "reflect", session.id).stdout
    )
    assert not (history.folder / "history-notes.db").exists()


def test_a_diary_quotes_any_failure_but_no_call_that_was_cancelled_with_it(history):
    session = history.claude.session()
    session.prompt("Check it")
    session.run("shop check", "the lock file is stale", exit_code=1)
    cancelled = "<tool_use_error>Sibling tool call errored</tool_use_error>"
    session.tool("Read", {"file_path": "/work/shop/cart.py"}, cancelled, error=True)
    history.sync()

    failures = history.json("playbook", "reflect", session.id)["failures"]
    assert [each["line"] for each in failures] == ["the lock file is stale"]
    assert history.column("select status from items where tool = 'Read'") == ["aborted"]


async def test_the_page_lists_and_recalls(history, session):
    client = (await history.serve()).client
    assert "There are no rules yet" in (await client.get("/-/history/history/playbook")).text
    history.json("playbook", "add", "Never write <style> by hand")

    assert "&lt;style&gt;" in (await client.get("/-/history/history/playbook")).text
    assert len((await client.get("/-/history/history/playbook.json?about=writing")).json()["results"]) == 1
