import html
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from support import SHARED, needs_shared, serve

HOME = "/-/history/history"
LISTS = [
    "",
    "sessions",
    "search",
    "questions",
    "health",
    "tags",
    "errors",
    "playbook",
    "report",
    "limits",
    "report",
    "advice",
]
BROWSER = {"Accept": "text/html"}


@pytest.fixture
def flagship(demo):
    return demo.value("select thread_id from threads where title like 'Stop double%' and relation is null")


def pages(thread_id):
    return [*LISTS, f"session/{thread_id}", f"lineage/{thread_id}", f"reflect/{thread_id}"]


def addresses(response):
    found = re.findall(r'(?:href|src|action)="(/[^"#]*)', response.text)
    return {html.unescape(address) for address in found}


async def get(datasette, path, **options):
    """As a server would receive it: Datasette's client would add `base_url` again."""
    return await datasette.client.request("GET", path, avoid_path_rewrites=True, headers=BROWSER, **options)


async def test_every_page_is_html_under_a_strict_policy_and_json(demo, flagship):
    datasette = await demo.serve()
    item = demo.value("select min(item_id) from items where kind = 'tool_call'")
    for name in [*pages(flagship[:8]), f"item/{item}"]:
        page, data = [await get(datasette, f"{HOME}/{name}{end}?") for end in ("", ".json")]
        assert (page.status_code, data.status_code) == (200, 200), name
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]
        assert isinstance(data.json(), dict)
        assert f"{HOME}/{name}.json" in addresses(page)


@pytest.mark.parametrize(
    ("name", "route", "base"),
    [("history", "history", "/"), ("work", "work", "/tools/"), ("my log.v2", "my+log~2Ev2", "/")],
)
async def test_every_kind_of_link_leads_somewhere(demo, flagship, tmp_path, name, route, base):
    shutil.copy(demo.db, tmp_path / f"{name}.db")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table threads (colour)")
    datasette = await serve(tmp_path / "other.db", tmp_path / f"{name}.db", settings={"base_url": base})
    kinds = {}
    for page in [*pages(flagship), "search?q=retry"]:
        response = await get(datasette, f"{base}-/history/{route}/{page}")
        assert response.status_code == 200, page
        for address in sorted(addresses(response)):
            assert address.startswith(base)
            if page not in ("questions", "health") and (name == "history" or "/-/" in address):
                kinds[re.sub(r"=[^&]*|[0-9a-f-]{16,}[\w:-]*", "", address)] = address
    for address in kinds.values():
        if "/export/" not in address:
            assert (await get(datasette, address, follow_redirects=True)).status_code == 200, address
    assert (await get(datasette, f"{base}-/history/other/sessions")).status_code == 404


async def test_the_overview_lets_a_long_name_wrap_between_its_words(history):
    for name in ("tide_tables.WebClient<b>", "my_shop"):
        session = history.claude.session(cwd=f"/work/{name}")
        session.prompt("Hello")
        session.reply("Hi")
    history.sync()

    page = (await get(await history.serve(), f"{HOME}/?period=all")).text

    assert "<span>tide_<wbr>tables.<wbr>Web<wbr>Client&lt;b&gt;</span>" in page
    assert "<span>my_shop</span>" in page


async def test_the_rest_of_a_ranking_is_not_free_for_lack_of_prices(history):
    for number in range(8):
        session = history.claude.session(model=f"home-made-{number}")
        session.prompt("Hello")
        session.reply("Hi")
    history.sync()

    page = (await get(await history.serve(), f"{HOME}/?period=all")).text

    rest = page.partition("and 2 more</span>")[2].partition("</li>")[0]
    assert re.sub("<.*?>", "", rest) == "–*"
    assert "Leaves out 2 responses with no known price" in rest


async def test_the_overview_compares_a_period_with_the_one_before(history):
    for day, output in (("03", 100), ("10", 300)):
        session = history.claude.session(at=f"2026-03-{day}T10:00:00Z")
        session.prompt("Hello")
        session.reply("Hi", output=output)
    history.sync()
    datasette = await history.serve()

    found = (await get(datasette, f"{HOME}/.json?since=2026-03-08&until=2026-03-14")).json()

    assert (found["current"]["output_tokens"], found["previous"]["output_tokens"]) == (300, 100)
    assert "▲ 200% from 100" in (await get(datasette, f"{HOME}/?since=2026-03-08&until=2026-03-14")).text


async def test_an_empty_history_says_how_to_fill_it(history):
    history.sync()
    datasette = await history.serve()
    for name in LISTS:
        assert (await get(datasette, f"{HOME}/{name}.json")).status_code == 200, name
        page = await get(datasette, f"{HOME}/{name}")
        assert page.status_code == 200, name
        assert "agent-history sync" in page.text or name in ("search", "questions", "tags", "playbook")


async def test_mistakes_get_a_page_that_names_them(demo, flagship):
    datasette = await demo.serve()
    for path, query, status, cause in [
        ("session/nothing", "", 404, "nothing"),
        ("lineage/nothing", "", 404, "nothing"),
        ("item/nothing", "", 404, "nothing"),
        ("reflect/nothing", "", 404, "nothing"),
        ("errors", "since=soon", 400, "soon"),
        (f"session/{flagship}", "page=99", 404, "no page 99"),
        (f"session/{flagship}", "only=jokes", 400, "only must be"),
        ("sessions", "page=0", 400, "page must be"),
        ("sessions", "sort=colour", 400, "colour"),
        ("sessions", "since=soon", 400, "soon"),
        ("search", "q=a&in=tea", 400, "tea"),
        ("search", f"q={'a' * 1001}", 400, "1,000"),
        ("", "period=ever", 400, "period must be"),
        ("", "tz=Mars", 400, "Mars"),
    ]:
        page, data = [await get(datasette, f"{HOME}/{path}{end}?{query}") for end in ("", ".json")]
        assert (page.status_code, data.status_code) == (status, status), (path, query)
        assert cause in page.text and cause in data.json()["error"]


async def test_extreme_arguments_break_nothing(demo, flagship):
    datasette = await demo.serve()
    for query in ["since=0001-01-01", "until=9999-12-31", "until=0001-01-02", "since=2030-01&until=2020-01"]:
        for name in ("", "sessions"):
            assert (await get(datasette, f"{HOME}/{name}?{query}")).status_code in (200, 400), query
    for query in ["q=%22", "q=%00", "page=999999999", "self=1&path=1&name=1", "tz=Mars"]:
        for name in pages(flagship):
            assert (await get(datasette, f"{HOME}/{name}?{query}")).status_code < 500, (name, query)


@pytest.mark.parametrize("scope", ["instance", "database"])
async def test_permissions_hold_on_pages_json_and_events(demo, flagship, monkeypatch, scope):
    monkeypatch.setattr("datasette_agent_history.plugin.following._STREAM_SECONDS", 0.1)
    rule = {"allow": {"id": "ada"}}
    datasette = await demo.serve(metadata=rule if scope == "instance" else {"databases": {"history": rule}})
    paths = [f"{name}{end}" for name in pages(flagship) for end in ("", ".json")]
    for actor, status in [(None, 403), ("eve", 403), ("ada", 200)]:
        cookie = {"Cookie": f"ds_actor={datasette.sign({'a': {'id': actor}}, 'actor')}"} if actor else {}
        for path in [*paths, "events"]:
            response = await datasette.client.get(f"{HOME}/{path}", headers=cookie)
            assert response.status_code == status, (actor, path)
        assert (HOME in (await datasette.client.get("/", headers=cookie)).text) == (status == 200)


async def test_datasettes_own_pages_lead_here_and_round_their_figures(demo, flagship):
    datasette = await demo.serve()
    front = (await get(datasette, "/")).text
    assert front.count(f'href="{HOME}/">Agent history: history') == 2, "once in the menu, once in the page"
    assert f"{HOME}/sessions" in addresses(await get(datasette, "/history"))
    for path in (f"/history/threads?thread_id={flagship}", f"/history/threads/{flagship}"):
        page = await get(datasette, path)
        assert f"{HOME}/session/{flagship}" in addresses(page)
        for figure in (r">\$\d\.\d\d<", r">\d\.\dM<", r">\d+m \d+s<"):
            assert re.search(figure, page.text), (path, figure)


@needs_shared
@pytest.mark.parametrize(
    ("runtime", "folder"),
    [("claude", "recordings/claude/home"), ("codex", "recordings/codex/home"), ("claude", "public/claude")],
)
async def test_every_real_thread_renders(history, runtime, folder):
    history.sync({runtime: SHARED / folder})
    datasette = await history.serve()
    for thread_id in history.column("select thread_id from threads"):
        count = (await get(datasette, f"{HOME}/session/{thread_id}.json")).json()["pages"]
        for path in [f"lineage/{thread_id}", *(f"session/{thread_id}?page={n + 1}" for n in range(count))]:
            page = await get(datasette, f"{HOME}/{path}")
            assert page.status_code == 200 and len(page.content) < 500_000, path
