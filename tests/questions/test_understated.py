"""A count that cannot be right is kept, and every total says what it leaves out."""

import pytest

MISSING = "select output_tokens, missing_output_tokens, round(missing_usd, 6) from {}"


@pytest.fixture
def session(history):
    session = history.claude.session()
    session.prompt("Write the guide")
    session.reply("word " * 640, output=2)
    return session


@pytest.mark.parametrize("table", ["usage_events", "turns", "usage_totals", "threads", "sessions"])
def test_the_estimate_is_in_every_total(history, session, table):
    history.sync()
    assert history.rows(MISSING.format(table)) == [(2, 998, 0.01497)]


async def test_each_surface_marks_it(history, session):
    history.sync()
    assert history.ask("understated_output")[0]["missing_output_tokens"] == 998
    for command in (["status"], ["show", session.id], ["export", session.id], ["lineage", session.id]):
        assert "about 998 more out ($0.01) not recorded" in " ".join(history.run(*command).stdout.split())
    assert "missing_usd" in history.run("recent").stdout
    assert "missing_output_tokens" in history.run("ask", "reasoning_share").stdout
    for question in (
        "cost_by_day",
        "cost_by_branch",
        "cost_by_project",
        "lineages",
        "models_and_effort",
        "spend_by_action",
    ):
        assert history.ask(question)[0]["missing_usd"] == pytest.approx(0.01497)
    client = (await history.serve()).client
    for page in ("?period=all", "sessions", f"session/{session.id}", f"lineage/{session.id}"):
        assert (
            "Too low: about 998"
            in (await client.get(f"/-/history/history/{page}", follow_redirects=True)).text
        )


def test_a_total_within_one_per_cent_is_not_marked(history, session):
    session.reply("And the rest.", output=200_000)
    history.sync()
    assert "not recorded" not in " ".join(history.run("status").stdout.split())
    assert "missing_usd" not in history.run("ask", "cost_by_day").stdout


def test_the_estimate_goes_when_the_final_count_comes(history, session):
    history.sync()
    last = next(line for line in reversed(session.lines) if line["type"] == "assistant")
    usage = last["message"]["usage"] | {"output_tokens": 900}
    session.chained(
        "assistant", requestId=last["requestId"], message=last["message"] | {"content": [], "usage": usage}
    )
    history.sync()
    assert history.rows(MISSING.format("sessions")) == [(900, None, None)]
