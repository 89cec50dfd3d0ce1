import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_result_opens_with_its_passage_in_view(history, page, start):
    filler = "\n\n".join(f"Paragraph {number} is of no interest." for number in range(150))
    for number, place in enumerate(("prompt", "reply", "output")):
        text = f"A stray walrus.\n\n{filler}\n\nThe walruses were feeding at the pier.\n\n{filler}"
        session = history.claude.session()
        session.prompt(text if place == "prompt" else f"Visit {number}")
        session.run("cat notes", text if place == "output" else "")
        session.reply(text if place == "reply" else "Done.")
    history.sync()
    search = f"{start(history.db)}/-/history/history/search?q=where+do+we+feed+the+walrus+pier&limit=1"

    for number in (1, 2, 3):
        page.goto(f"{search}&page={number}")
        expect(page.locator(".count")).to_contain_text("3 sessions")
        expect(page.locator(".excerpt")).to_contain_text("at the pier")
        page.locator(".excerpt").click()
        expect(page.locator(".target mark", has_text="pier")).to_be_in_viewport()
