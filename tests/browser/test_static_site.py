"""A static site as its recipient meets it: under some folder of a plain file server, or on disk."""

import pytest

from benchmarks.file_server import serving_files

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def front(with_site):
    with serving_files(with_site.folder) as (address, _):
        yield f"{address}/out/site/"


def search(page, words):
    page.locator("#search").fill(words)
    page.keyboard.press("Enter")


def test_searching_opening_the_hit_and_walking_the_lineage(page, front):
    page.goto(front)
    search(page, "how were we rounding marmalades")
    expect(page.locator(".excerpt mark")).to_have_text(["rounding", "marmalade"])
    page.locator(".excerpt").click()
    expect(page.locator(".target mark").last).to_be_in_viewport()
    expect(page.locator(".pager").first).to_contain_text("Page 2 of 2")

    page.get_by_role("link", name="All 2 threads").click()
    page.locator(".tree .subagent a").click()
    expect(page.locator("#turns")).to_contain_text("The coupon had expired")
    page.locator(".inherited a").click()
    expect(page.locator(".step.target")).to_be_in_viewport()

    page.locator("#turns").focus()
    page.keyboard.press("o")
    expect(page.locator(".subagent")).to_contain_text("The coupon had expired")
    expect(page.locator("#turns")).to_contain_text("The last line of the log")
    page.locator("#more-files summary").click()
    expect(page.locator("#files li")).to_have_count(14)


def test_markup_in_a_hit_stays_text(page, front):
    page.goto(f"{front}search.html?q=zeppelin")

    expect(page.locator(".excerpt").first).to_contain_text("<script>window.ran=1</script>")
    assert page.locator(".results :is(img, script, style)").count() == 0


def test_from_disk_everything_works_but_search_which_says_why(window, with_site):
    page, faults = window.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.goto((with_site.site / "sessions.html").as_uri())
    page.get_by_role("link", name="Why does the cart test fail?").click()
    page.locator(".subagent > summary").click()
    page.get_by_role("link", name="Open this sub-agent").click()
    expect(page.locator("#turns")).to_contain_text("The coupon had expired")
    expect(page.locator(".top")).to_have_css("position", "sticky")

    search(page, "marmalade")
    expect(page.get_by_text("opened from disk")).to_be_visible()
    page.close()
    assert faults == []
