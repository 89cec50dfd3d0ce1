from importlib.resources import files

import pytest

from hostile import write_hostile_session

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)

HOME = "/-/history/history"
TITLE = "Stop double charges when checkout is retried"


@pytest.fixture
def flagship(demo):
    return demo.value("select thread_id from threads where title = ? and relation is null", TITLE)


def test_search_read_tag_and_walk_the_lineage(page, site):
    page.goto(site)
    page.locator("h2").get_by_role("link", name="Agent history: history").click()
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("duplicate_charges\n")
    page.locator(".results li", has=page.locator("h2", has_text=TITLE)).locator(".excerpt").click()
    expect(page.locator(".target mark").first).to_be_in_viewport()

    call = page.locator(".step", has=page.get_by_text("Read", exact=True)).first
    expect(call.locator(".inside")).to_be_hidden()
    call.locator("summary").click()
    expect(call.locator("pre.output")).to_be_visible()
    page.locator(".subagent > summary").first.click()
    expect(page.locator(".subagent .message.brief")).to_be_visible()
    page.get_by_role("link", name="Open this sub-agent's own page").click()
    expect(page.locator("h1")).to_have_text("Find every retry of checkout")

    page.wait_for_load_state()
    page.locator(".actions").get_by_role("link", name="Tag").click()
    page.keyboard.type("keeper\n")
    page.get_by_role("link", name="keeper").click()
    expect(page.locator("table.sessions a.title")).to_have_text([TITLE])

    page.get_by_role("link", name="7 threads").click()
    page.get_by_role("link", name="Try an advisory lock").click()
    expect(page.locator(".inherited")).to_contain_text("Forked from")
    page.locator(".inherited a").click()
    expect(page.locator("h1")).to_have_text(TITLE)


def test_keys_move_between_turns_and_unfold_one(page, site, flagship):
    page.goto(f"{site}{HOME}/session/{flagship}")
    page.keyboard.type("jjjko")
    second = page.locator("#turns > .turn:not(.before)").nth(1)
    expect(second).to_be_focused()
    expect(second.locator(".diff ins").first).to_be_visible()


def test_axe_finds_nothing_serious_and_nothing_overflows_a_phone(page, site, flagship):
    axe = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
    names = [
        "",
        "sessions?limit=8",
        "search?q=retry&limit=4",
        "questions",
        "health",
        "tags",
        "limits",
        "report",
    ]
    names += ["errors?limit=3", "errors?like=connection+refused", "playbook", f"reflect/{flagship}"]
    paths = [f"{HOME}/{name}" for name in [*names, f"session/{flagship}", f"lineage/{flagship}"]]
    found = []
    for path in [*paths, "/history/cost_by_month"]:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(site + path)
        page.evaluate(
            "document.querySelectorAll('.run, .step:has(.diff), .failed').forEach(fold => fold.open = true)"
        )
        # The content security policy would refuse a script tag.
        page.evaluate(axe)
        for scheme, options in [
            ("light", {}),
            ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}),
        ]:
            page.emulate_media(color_scheme=scheme)
            run = "options => axe.run({...options, resultTypes: ['violations']}).then(all => all.violations)"
            found += [
                (path, scheme, each["id"], each["nodes"][0]["html"])
                for each in page.evaluate(run, options)
                if each["impact"] in ("serious", "critical")
            ]
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
    assert not found, "\n".join(map(str, found))


def test_a_phone_shows_every_link_of_the_top_bar_and_never_scrolls_sideways(page, start, shop):
    page.set_viewport_size({"width": 360, "height": 800})
    path = f"src/{'trolley_' * 12}.py"
    session = shop.written(path, shop.code("cart"), f"Write {path}")
    sha = shop.commit(f"Add {path}")
    shop.sync()
    site = start(shop.history.db)
    for name in (f"commit/{sha}", f"file?path={path}", f"brief/{session.id}", f"search?q={path}"):
        page.goto(f"{site}{HOME}/{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    boxes = [link.bounding_box() for link in page.locator(".top nav a").all()]
    assert len({box["y"] for box in boxes}) == 2 and max(box["x"] + box["width"] for box in boxes) <= 360


def test_hostile_markup_stays_inert(page, start, history):
    _, paths = write_hostile_session(history)
    site = start(history.db)
    for path in paths:
        page.goto(site + path)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        expect(page.locator("[open] > [data-load], [open] > .inside > [data-load]")).to_have_count(0)
        expect(page.locator("footer")).to_be_visible()
        assert page.locator("main img, main script, main style, [href^=javascript]").count() == 0
        assert page.evaluate("window.ran") is None


def test_open_pages_follow_a_sync_and_keep_the_readers_place(page, start, history):
    session = history.claude.session()
    for number in range(12):
        session.prompt(f"Step {number}")
        session.run(f"make part-{number:02}x", "compiling\n" * 200)
    history.sync()
    site = start(history.db)
    page.goto(f"{site}{HOME}/session/{session.id}")
    call = page.locator(".step", has_text="make part-11x")
    call.locator("summary").click()
    expect(call.locator("pre.output")).to_be_visible()
    top = call.bounding_box()["y"]

    # Enough calls to be grouped as a run, which must not hide the one being read.
    for number in range(4):
        session.run(f"make extra-{number}")
    session.prompt("One more thing")
    history.sync()

    expect(page.locator(".message", has_text="One more thing")).to_be_attached()
    expect(call.locator("pre.output")).to_be_visible()
    assert page.evaluate("scrollY") > 0 and call.bounding_box()["y"] == pytest.approx(top, abs=2)

    page.goto(f"{site}{HOME}/")
    page.evaluate("scrollTo(0, 60)")
    top = page.locator("#spend").bounding_box()["y"]
    history.claude.session().prompt("A second session")
    history.sync()
    expect(page.locator("#recent")).to_contain_text("A second session")
    assert page.locator("#spend").bounding_box()["y"] == pytest.approx(top, abs=2)
