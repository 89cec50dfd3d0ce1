"""A session reads like the conversation it was, and notes work where they are shown."""

import re
from types import SimpleNamespace

import pytest

from agent_history_ingest.demo.transcripts.claude_thread import REJECTED
from support import History

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)

TYPED = "Is __init__.py wrong? 2*3*4 <b>is</b> 24\n\n# not a heading\n@@ -1 +1 @@\n-old\n+new"
PHONE = {"width": 390, "height": 700}


def converse(session):
    session.prompt(TYPED)
    session.reply(" ")
    choices = [
        {"label": "Keep it", "description": "As it is"},
        {"label": "Drop it", "description": "For good"},
    ]
    asked = {"questions": [{"question": "And the cache?", "options": choices}]}
    session.tool("AskUserQuestion", asked, details={"answers": {"And the cache?": "Drop it"}})
    session.tool("ExitPlanMode", {"plan": "# Mend the import\n\n1. Move it"})
    steps = [{"content": "Move it", "status": "completed"}, {"content": "Test it", "status": "in_progress"}]
    session.tool("TodoWrite", {"todos": steps})
    session.tool(
        "Bash", {"command": "make deploy"}, f"{REJECTED} the user said:\nNot on a Friday", error=True
    )
    lead = session.subagent("You are a careful reviewer. " * 20, description="Review the import")
    helper = lead.subagent("Count the callers")
    helper.run("make count", "error: no such target", exit_code=2)
    helper.reply("Three")
    helper.finish()
    lead.reply("Fine")
    lead.finish()
    session.interrupt()
    session.prompt("No, the other module")
    for number in range(45):
        session.write(f"part_{number}.py", "pass\n")
    session.reply("Done")
    advice = {"type": "advisor_message", "input_tokens": 50_000, "output_tokens": 0}
    session.lines[-1]["message"]["usage"]["iterations"] = [advice]
    session.prompt("<bash-input>git status</bash-input>")


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("told"))
    converse(talk := history.claude.session())
    long = history.claude.session()
    for number in range(1, 13):
        long.prompt(f"Step {number}")
        long.run(f"make part-{number}", "compiling")
        long.reply("It builds. " * 600)
    root = history.codex.session()
    root.prompt("Price the cart " + "and its lines " * 40)
    root.reply("Priced", input=94_000, output=1000)
    root.compact(before=194_000, output=1000)
    fork = root.fork()
    fork.prompt("Try it in euros")
    fork.reply("Tried", input=94_000, output=1000)
    twig = fork.fork()
    twig.prompt("Now in yen")
    twig.reply("Tried", input=194_000, output=1000)
    history.sync()
    history.ids = {"talk": talk.id, "long": long.id, "root": root.id, "fork": fork.id}
    return history


@pytest.fixture
def told(site, synced):
    return SimpleNamespace(site=site, home=f"{site}/-/history/history", **synced.ids)


def test_each_part_of_a_conversation_is_drawn_as_what_it_is(page, told):
    page.goto(f"{told.home}/session/{told.talk}")

    assert page.locator(".typed").first.inner_text() == TYPED
    assert page.locator(".message.prompt .who > span:first-child").all_inner_texts() == [
        *("You", "Your answer", "You, refusing", "You, after interrupting", "You, in the shell")
    ]
    tints = page.locator(".message.prompt").evaluate_all(
        "all => all.map(e => getComputedStyle(e).background)"
    )
    assert tints[0] not in tints[1:]
    expect(page.locator(".choices .chosen b")).to_have_text("Drop it")
    expect(page.locator(".plan .prose li")).to_have_text("Move it")
    expect(page.locator(".checklist .in_progress")).to_contain_text("Test it")
    assert all(text.strip() for text in page.locator(".message > :nth-child(2)").all_text_contents())
    expect(page.locator(".side_request")).to_have_text(
        "Side request: 50.0K in, $0.15, part of this turn's cost"
    )
    expect(page.locator("#files h2")).to_have_text("Files changed (45)")
    page.get_by_text("33 more files").click()
    expect(page.locator("#files li:visible")).to_have_count(45)
    assert page.request.get(f"{page.url}?files=all").text().count("<li>") == 45

    outer, inner = page.locator(".subagent").first, page.locator(".subagent .subagent")
    expect(outer.locator(".what")).to_have_text("Review the import")
    outer.locator("summary").click()
    inner.locator("summary").click()
    expect(inner.get_by_text("Three")).to_be_visible()
    inner.locator("summary").first.click()
    expect(inner.get_by_text("Three")).to_be_hidden()
    expect(inner).to_be_visible()


def test_every_dollar_has_a_place_also_on_a_phone(page, told):
    page.set_viewport_size(PHONE)
    page.goto(f"{told.home}/session/{told.root}")

    assert page.locator(".turn .totals b").all_inner_texts() == ["$0.50", "$1.00"]
    expect(page.locator(".turn").last).to_contain_text("Context compacted")
    assert len(page.locator("h1").inner_text()) <= 141

    page.get_by_role("link", name="with sub-agents and forks").click()
    totals = page.locator(".tree li > span:last-child")
    expect(totals).to_have_text(["$3.00", "$1.50", "$1.00"])
    expect(totals.last).to_be_in_viewport(ratio=1)
    assert page.locator(".tree").evaluate("tree => tree.scrollWidth <= tree.clientWidth")
    for ending in ("md", "html"):
        exported = page.request.get(f"{told.home}/export/{told.fork}.{ending}").text()
        assert re.search(r"Forked from “Price the cart.* It inherited that conversation", exported)


def test_keys_follow_the_screen_and_cross_pages(page, told):
    page.goto(f"{told.home}/session/{told.long}")
    turns = page.locator("#turns > .turn")
    last = turns.count()
    turns.nth(last - 2).evaluate("turn => turn.scrollIntoView()")

    page.keyboard.type("o")
    expect(page.locator(".step[open] .what")).to_have_text([f"make part-{last - 1}"])
    page.keyboard.type("jj")
    expect(page.locator(".turn:focus .typed")).to_have_text(f"Step {last + 1}")
    assert page.url.endswith("?page=2")
    page.keyboard.type("k")
    expect(page.locator(".turn:focus .typed")).to_have_text(f"Step {last}")


def test_a_fork_is_tagged_on_a_phone_and_shows_in_the_list(page, told):
    page.set_viewport_size(PHONE)
    page.goto(here := f"{told.home}/session/{told.fork}?only=dialogue&tz=Asia%2FTokyo")
    dialog, actions = page.locator("dialog"), page.locator(".actions")

    def open_dialog(name):
        page.wait_for_load_state()
        actions.get_by_role("link", name=name).click()
        expect(dialog).to_be_in_viewport(ratio=1)

    open_dialog("Tag")
    page.keyboard.type("  \n")
    expect(dialog.locator("[name=key]:invalid")).to_be_visible()
    page.keyboard.type("keeper \n")
    expect(page.locator("#head .chip.tag")).to_have_text(["keeper"])
    open_dialog("Rename")
    page.keyboard.type("In euros\n")
    expect(page.locator("h1")).to_have_text("In euros")
    actions.get_by_role("button", name="Pin").click()
    expect(actions.get_by_role("button", name="Unpin")).to_be_visible()
    assert page.url == here

    page.goto(f"{told.home}/sessions")
    expect(page.locator(".of-thread a")).to_have_text(["In euros", "keeper", "pinned"])

    page.goto(here)
    open_dialog("Tag")
    dialog.get_by_role("button", name="keeper", exact=True).click()
    expect(dialog.locator("[name=key]")).to_have_value("keeper")
    dialog.get_by_role("button", name="Remove keeper").click()
    expect(page.locator("#head .chip.tag")).to_have_text(["pinned"])


def test_from_the_front_page_to_a_rule_and_its_removal(page, told):
    page.goto(told.site)
    expect(page.locator(".agent-history .figures a", has_text="Sessions").locator("b")).to_have_text("3")
    assert page.locator(".agent-history").bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
    page.get_by_role("searchbox").fill("Friday")
    page.keyboard.press("Enter")
    page.locator(".results h2 a").first.click()
    page.get_by_role("link", name="Diary").click()
    expect(page.locator("#failures h2")).to_have_text("Failures (1, of which 1 in sub-agents)")

    page.get_by_label("A rule that this session taught you").fill("Deploying on a <Friday>")
    page.get_by_label("It is something to").select_option("avoid")
    page.get_by_role("button", name="Add rule").click()
    expect(page.locator(".rule p")).to_have_text("Avoid: Deploying on a <Friday>")
    page.locator(".rule summary").click()
    page.get_by_role("button", name="Remove this rule for good").click()
    expect(page.get_by_text("There are no rules yet")).to_be_visible()
