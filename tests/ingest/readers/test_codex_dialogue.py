"""What the person and Codex say to each other besides prompts and answers."""

import json

import pytest

FORMS = "select form, text from items where form is not null order by seq"


@pytest.fixture(params=[False, True], ids=["paginated", "legacy"])
def session(request, history):
    session = history.codex.session(legacy=request.param)
    session.prompt("Draw a bird")
    return session


def test_the_persons_words_within_a_turn(history, session):
    asked = {
        "questions": [
            {"id": "q", "question": "Which?", "options": [{"label": "Heron", "description": "Grey"}]}
        ]
    }
    session.tool(
        "request_user_input", asked, json.dumps({"answers": {"q": {"answers": ["Heron", "user_note: tall"]}}})
    )
    session.queued_prompt("In ink")
    session.context(
        "<user_shell_command>\n<command>\nls art\n</command>\n<result>a.png</result>\n</user_shell_command>"
    )
    session.reply("<proposed_plan>\n# Draw it\n</proposed_plan>")
    history.sync()

    assert history.rows(FORMS) == [
        ("question", "Which?\n- Heron: Grey"),
        ("answer", "> Which?\n\nHeron, tall"),
        ("queued", "In ink"),
        ("shell", "! ls art"),
        ("plan", "# Draw it"),
    ]
    assert history.value("select prompts from threads") == 2
    assert history.ask("unaccounted_records") == []


def test_a_plan_is_a_checklist(history, session):
    steps = [{"step": "Sketch", "status": "completed"}, {"step": "Ink", "status": "pending"}]
    session.tool("update_plan", {"explanation": "Nearly there", "plan": steps})
    history.sync()
    assert (
        history.value("select text from items where action = 'plan'")
        == "Nearly there\n- [x] Sketch\n- [ ] Ink"
    )


def test_a_commands_own_time_is_read_from_its_header(history, session):
    session.tool(
        "exec_command", {"cmd": "make"}, "Wall time: 2.5100 seconds\nProcess exited with code 0\nOutput:\nok"
    )
    history.sync()
    assert history.value("select reported_duration_ms from items where command = 'make'") == 2510


def test_a_local_providers_model_is_unpriced(history, session):
    session.lines[0]["payload"]["model_provider"] = "ollama"
    session.reply("Done.")
    history.sync()
    assert history.rows("select model like 'ollama/%', usd from usage_events") == [(1, None)]


def test_opening_a_page_is_no_search(history, session):
    session.web_search("herons")
    session.web_search("storks")
    calls = [line["payload"] for line in session.lines if line["payload"].get("type") == "web_search_call"]
    calls[1]["action"] = {"type": "open_page", "url": "https://example.com"}
    session.reply("Done.")
    history.sync()
    assert history.value("select sum(web_searches) from usage_events") == 1


def test_spend_follows_the_branch_that_the_agent_checks_out(history, session):
    session.run("git status")
    session.run("cd ../other && git switch far", "Switched to branch 'far'")
    session.reply("Still here.")
    session.prompt("Now on a branch")
    session.run("git switch -c ink", "Switched to a new branch 'ink'")
    session.reply("Done.")
    history.sync()

    branches = history.column("select git_branch from usage_events order by ts")
    assert (branches[:3], branches[-1]) == (["main"] * 3, "ink")
