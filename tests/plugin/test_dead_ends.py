"""A page with nothing to show leads on, and a figure that is incomplete says so."""

import re

from datasette_agent_history.base.formatting import money
from given.spending import spend
from support import serve

HOME = "/-/history/history"


async def test_any_month_can_be_chosen_and_an_empty_period_leads_on(spread):
    client = (await spread.serve()).client
    page = (await client.get(f"{HOME}/?period=this-week&tz=UTC")).text
    months = re.findall(r'since=(\d+-\d+)&amp;until=\1" aria-label="\w+ \d{4}">(.*?)<', page)
    assert len(months) == 36 + 1 and ("2023-05", "May") in months
    assert months[-1] == ("2026-04", "April 2026")

    for path in (f"{HOME}/sessions", f"{HOME}/errors", "/history/cost_by_day"):
        page = (await client.get(f"{path}?since=2024-01&until=2024-01&project=shop")).text
        assert f'href="{path}?project=shop">Look at all dates' in page


async def test_a_figure_that_did_not_change_has_no_arrow(spread):
    page = await (await spread.serve()).client.get(f"{HOME}/?since=2026-04&until=2026-04&project=shop&tz=UTC")
    assert "<span>Sessions</span><b>1</b> <small>as before </small>" in " ".join(page.text.split())


async def test_a_total_is_marked_if_a_subagent_has_no_price_and_the_pages_use_plain_words(history):
    session = history.claude.session()
    session.prompt("Look around")
    helper = session.subagent(
        "Count the tests", model="house-model", input=0, cached=0, cache_write=0, output=0
    )
    helper.run("make", "error: 3 rows in src/cart.py are <b>bad</b>", exit_code=1)
    spend(helper, 1000)
    helper.finish()
    session.write(
        "/home/pat/code/worktrees/checkout/packages/cart/total.py",
        "pass",
        input=0,
        cached=0,
        cache_write=0,
        output=0,
    )
    spend(session, 100_000)
    history.sync()
    client = (await history.serve()).client

    async def text(path):
        return re.sub(r"<[^>]+>", "", (await client.get(f"{HOME}/{path}")).text)

    shown = await text(f"session/{session.id}")
    assert "$1.50* with sub-agents and forks" in shown and "All 2 threads: $1.50*" in shown
    assert "1 call · –*" in shown
    assert "total.py …/checkout/packages/cart" in shown
    tree = await text(f"lineage/{session.id}")
    assert "$1.50* in all" in tree and "$1.50$1.50*" in tree
    assert "error: number rows in path are &lt;b&gt;bad" in await text("errors")
    assert "The last turn was completed." in await text(f"reflect/{session.id}")


async def test_a_page_without_a_form_names_a_bad_value_and_stays(history):
    session = history.claude.session()
    session.prompt("Count the tests")
    session.run("make", "error: no rule", exit_code=1)
    history.sync()
    client = (await history.serve()).client
    for path, name in [
        (f"session/{session.id}?only=edit", "only"),
        (f"session/{session.id}?page=last", "page"),
        ("sessions?limit=500", "limit"),
        (f"lineage/{session.id}?tz=Mars", "tz"),
        (f"reflect/{session.id}?tz=Mars", "tz"),
    ]:
        page = await client.get(f"{HOME}/{path}")
        assert page.status_code == 400 and "Count the tests" in page.text
        assert len(re.findall(rf'role="alert">{name} must be .* It was not applied', page.text)) == 1
    assert '"true">Everything' in (await client.get(f"{HOME}/session/{session.id}?only=edit")).text
    for path, kept in [(f"session/{session.id}", "Count the tests"), ("errors", "error: no rule")]:
        page = await client.get(f"{HOME}/{path}?page=2")
        assert page.status_code == 404 and "no page 2" in page.text and kept in page.text
    assert (await client.get(f"{HOME}/session/{session.id}.json?only=edit")).json()["ok"] is False

    for path in (f"{HOME}/sessions?", f"{HOME}/errors?", f"{HOME}/search?q=rule&", "/history/tool_errors?"):
        page = (await client.get(f"{path}tool=Bsh")).text
        assert "This history has no tool" in page and 'tool=Bash">Bash</a>?' in page
        page = (await client.get(f"{path}tool=bash")).text
        assert "This history has no" not in page and "panel empty" not in page


async def test_a_published_copy_says_what_it_lacks_and_asks_nothing_of_its_reader(history, tmp_path):
    session = history.claude.session(model="house-model")
    session.prompt("Build it")
    session.run("make", "error: no rule\n" * 2000, exit_code=1)
    history.sync()
    history.json("publish", tmp_path / "copy")
    client = (await serve(immutables=[str(tmp_path / "copy/history.db")])).client

    errors = (await client.get(f"{HOME}/errors")).text
    assert "published without tool output" in errors and "No call has failed" not in errors
    health = (await client.get(f"{HOME}/health")).text
    assert "1 model without a price" in health
    assert "config file" not in health and "input: 0" not in health and "Unreadable" not in health


async def test_a_mistyped_id_or_project_leads_to_what_was_meant(history):
    session = history.claude.session()
    session.prompt("Count the tests")
    session.write("cart.py", "pass")
    history.sync()
    client = (await history.serve()).client

    for name in ("session", "lineage"):
        page = await client.get(f"{HOME}/{name}/{session.id[:4]}z{session.id[5:]}")
        assert page.status_code == 404 and f'href="{HOME}/session/{session.id}"' in page.text
    page = (await client.get(f"{HOME}/file?path=cart.py&project=shpo")).text
    assert "This history has no project" in page and 'project=shop">shop</a>?' in page


def test_half_a_cent_is_rounded_alike_however_it_was_summed():
    assert money(0.585 - 1e-15) == money(0.585 + 1e-15)
