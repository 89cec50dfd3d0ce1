import pytest

from given.spending import HAIKU

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)

HOME = "/-/history/history"


@pytest.fixture(scope="module")
def synced(spread):
    return spread


def test_a_figure_of_the_overview_leads_to_sessions_with_that_total(page, site):
    page.goto(f"{site}{HOME}/?since=2026-04&until=2026-04&project=shop")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator(".period b")).to_have_text("March 2026")
    expect(page.locator(".figure b").first).to_have_text("$7.50")
    expect(page.locator("#recent li > span")).to_have_text("$7.50of $52.50")

    for link, total in [
        (page.locator("#rankings").get_by_role("link", name="checkout"), "$7.50"),
        (page.locator("#spend a.mark"), "$7.50"),
        (page.locator("#rankings").get_by_role("link", name=HAIKU), "$1.50"),
    ]:
        link.click()
        expect(page.locator("p.total")).to_have_text(f"1 session · {total} in this period")
        expect(page.locator("table.sessions td").last).to_have_text(f"{total}of $52.50")
        page.go_back()


def test_filters_are_stated_removed_and_kept_on_going_back(page, site):
    titles, model = page.locator("table.sessions a.title"), page.get_by_role("combobox", name="Model")
    page.goto(f"{site}{HOME}/sessions")
    page.get_by_role("link", name="outcome=good").click()
    expect(titles).to_have_text(["Rebuild the cart"])

    page.wait_for_load_state()
    page.evaluate("document.addEventListener('submit', () => { window.sent = true; })")
    model.focus()
    page.keyboard.press("ArrowDown")
    chosen = model.input_value()
    assert chosen and not page.evaluate("window.sent")
    page.keyboard.press("Enter")
    expect(page.locator(".in-force .chip")).to_have_text([f"Model: {chosen} ✕", "Tag: outcome=good ✕"])

    page.get_by_role("link", name="Remove the filter Model").click()
    expect(model).to_have_value("")
    page.go_back()
    expect(model).to_have_value(chosen)
    page.go_back()
    expect(model).to_have_value("")
    expect(page.locator(".in-force .chip")).to_have_text(["Tag: outcome=good ✕"])


def test_on_a_phone_a_title_has_the_whole_width_and_a_mark_is_explained(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}{HOME}/sessions")
    assert page.locator("td.name").first.bounding_box()["width"] > 350
    assert page.locator("footer p:visible").all_inner_texts() == [
        "A cost with * leaves out models without a price."
    ]


def test_a_bad_value_keeps_the_page_and_an_unknown_one_offers_a_match(window, site):
    # Not the usual page, since Chromium logs the status 400 as an error.
    with window.new_page() as page:
        for path in (f"{HOME}/sessions", "/history/cost_by_day"):
            assert page.goto(f"{site}{path}?since=soonish&project=atic").status == 400
            expect(page.locator("label:has([name=since]) [role=alert]")).to_contain_text("not 'soonish'")
            expect(page.locator("[name=since]")).to_have_value("soonish")
            expect(page.locator(".unknown")).to_contain_text("This history has no project 'atic'.")
            expect(page.get_by_text("No rows match")).to_have_count(0)
        page.locator(".unknown").get_by_role("link", name="attic").click()
        expect(page.locator("a.total")).to_have_text("$1.50")


def test_a_chart_fills_its_panel_from_one_row_to_three_years(page, site):
    for query, title, bars, width in [
        ("project=attic", "Cost by day", 1, 1280),
        ("since=2025-05-01&until=2026-04-30", "Cost by week", 3, 1280),
        ("", "Cost by month", 4, 390),
    ]:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{site}/history/cost_by_day?{query}")
        expect(page.locator(".chart h2")).to_have_text(title)
        expect(page.locator(".plot a.mark")).to_have_count(bars)
        plot, panel = (page.locator(each).bounding_box() for each in (".plot > svg", ".chart"))
        assert plot["width"] > 0.7 * panel["width"] and plot["height"] > 150
        boxes = page.locator(".plot rect:not(.slot)").evaluate_all(
            "all => all.map(bar => bar.getBBox().height)"
        )
        assert max(boxes) > plot["height"] / 2
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_one_can_still_make_ones_own_chart(page, site):
    page.goto(f"{site}/history/cost_by_day")
    with page.expect_request("**/cost_by_day.rows.json*"):
        page.get_by_role("link", name="Make your own chart").click()
    expect(page.locator(".answer canvas")).to_be_visible()


def test_a_tables_rows_come_before_its_glossary(page, site):
    page.goto(f"{site}/history/session_metrics?failure_rate__gt=0.1")
    expect(page.locator("td.col-failure_rate")).to_have_text(["50%"])
    page.goto(f"{site}/history/threads")
    expect(page.locator("table.rows-and-columns tbody tr").first).to_be_in_viewport()
    page.get_by_text("What the columns mean").click()
    expect(page.locator(".column-descriptions")).to_be_visible()


def test_the_starter_sql_leads_to_a_session(page, site):
    page.goto(f"{site}{HOME}/questions")
    page.get_by_role("link", name="write your own").click()
    page.locator("td.col-lineage_id a").first.click()
    expect(page.locator("h1")).to_have_text("Rebuild the cart")


def test_on_a_phone_a_reports_large_cost_stays_in_its_box(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site}{HOME}/report?period=all")
    figure = page.locator(".figure", has_text="Cost")
    figure.locator("b").evaluate("cost => { cost.textContent = '$1,234.56*+'; }")
    assert figure.evaluate("box => box.scrollWidth <= box.clientWidth")
