import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_history_ingest.demo.transcripts.claude_thread import REJECTED
from datasette_agent_history.sharing.fitting import Entry, Section, fitted, size

KEY = "ghp_" + "R8x2Kq7LmN4pZw9Tb6Vc3Yd5Hf1Js0Ga8Ue2"


def sections(markdown):
    return dict(each.strip().split("\n\n", 1) for each in markdown.split("\n## ")[1:])


@pytest.fixture
def work(history):
    session = history.claude.session(cwd="/work/shop")
    session.prompt("hi")
    session.reply("Hello.")
    session.prompt("Stop the checkout from charging twice")
    session.tool("ExitPlanMode", {"plan": "# Charge once\n\n1. Add a key"})
    steps = [("Add a key", "completed"), ("Test the retry", "in_progress"), ("Tell support", "pending")]
    session.tool("TodoWrite", {"todos": [{"content": text, "status": status} for text, status in steps]})
    session.edit("/work/shop/pay.py", "charge()", "charge(key)")
    session.run("ls -la")
    session.run("git reset --hard")
    session.run("make lint")
    session.run("pytest -q 2>&1 | tail -5", "2 passed")
    session.run("make check 2>&1 | head -30", "--- FAIL: TestRetry")
    session.run("make lint", "error: unused import os", exit_code=1)
    session.tool(
        "Bash", {"command": "make deploy"}, f"{REJECTED} the user said:\nNot on a Friday", error=True
    )
    session.reply("Then I will wait.")
    session.prompt("yes")
    session.commit("Charge once", sha="9f53c1a")
    helper = session.subagent("Write the test")
    helper.write("/work/shop/test_pay.py", "assert True\n")
    helper.reply("Written")
    helper.finish()
    session.prompt("No, keep the old endpoint too")
    session.reply("Both endpoints charge once now.")
    return session


def test_it_holds_what_is_needed_to_carry_on(history, work):
    history.sync()

    assert sections(history.run("brief", work.id[:8]).stdout) == {
        "Goal": "> Stop the checkout from charging twice",
        "The person's corrections and decisions": (
            "- Refused `make deploy`, saying: Not on a Friday\n- Corrected: No, keep the old endpoint too"
        ),
        "Plan": "> # Charge once\n>\n> 1. Add a key",
        "Still open": "- Test the retry (begun)\n- Tell support",
        "Files changed": "- `pay.py` +1 -1\n- `test_pay.py` +1 -0",
        "Commands that worked": "- `pytest -q`",
        "Last failure": (
            "- Bash `make lint`\n- It said `error: unused import os`\n"
            "- It was not tried again in that form. 2 later calls succeeded."
        ),
        "Commits": "- `9f53c1a` Charge once",
        "Where it stopped": (
            "- The last of 4 turns was completed.\n- Last asked: No, keep the old endpoint too\n\n"
            "> Both endpoints charge once now."
        ),
    }


async def test_a_query_and_the_page_give_the_same_brief(history, work, said):
    said("Paint the fence")
    history.sync()

    by_id = history.json("brief", work.id)
    assert history.json("brief", "checkout", "charged", "twice") == by_id
    client = (await history.serve()).client
    assert (await client.get(f"/-/history/history/brief/{work.id}.json")).json()["markdown"] == by_id[
        "markdown"
    ]
    assert "Tell support" in (await client.get(f"/-/history/history/brief/{work.id}")).text
    assert history.json("brief", work.id[:13].upper()) == by_id
    assert "No session has the id" in history.run("brief", f"{'0' * 8}{work.id[8:]}").stderr
    assert "a search for it finds none" in history.run("brief", "zebra").stderr


def test_it_ends_where_the_continuation_did(history, work):
    later = work.continue_in()
    later.prompt("Now write the release note")
    later.reply("The note is written.")
    history.sync()

    for thread in (work, later):
        found = sections(history.json("brief", thread.id)["markdown"])
        assert found["Goal"] == "> Stop the checkout from charging twice"
        assert found["Where it stopped"].endswith("> The note is written.")


def test_a_long_session_keeps_its_corrections_and_no_piece_of_a_secret(history, work):
    for number in range(60):
        work.prompt(f"{'Please do step ' * 19}{'x' * (number % 30)} {KEY} and then {number}")
        work.reply(f"Used {KEY}. " + "So much more to say. " * 200)
    history.sync()

    for tokens in (300, 2000):
        markdown = history.json("brief", work.id, "--tokens", tokens)["markdown"]
        assert tokens * 2.5 < len(markdown.encode()) <= tokens * 3.4
        assert "ghp_R" not in markdown
    assert "Not on a Friday" in markdown


TEXT = st.text("ab <!\n`连[]:(", max_size=400)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.lists(TEXT, max_size=5), TEXT), max_size=4), st.integers(20, 900))
def test_sections_never_pass_the_size(parts, most):
    made = [Section(str(n), n + 1, [*map(Entry, lines)], text) for n, (lines, text) in enumerate(parts)]
    assert size(fitted("# Title", made, most)) <= most
