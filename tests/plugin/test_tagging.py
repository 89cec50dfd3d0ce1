import pytest
from datasette import app

from support import serve

# Datasette 1.0 brings a fork of httpx.
httpx = getattr(app, "httpx2", None) or app.httpx

TAGS = "/-/history/history/tags"
TOKEN = {"Authorization": "Bearer sesame"}
PROXIED = {"X-Forwarded-For": "192.0.2.7"}


@pytest.fixture
def tag(history, monkeypatch):
    monkeypatch.setenv("AGENT_HISTORY_TOKEN", "sesame")
    session = history.claude.session()
    session.prompt("Fix the cart")
    session.reply("Done")
    history.sync()
    return {"subject_kind": "thread", "subject_id": session.id, "key": "outcome", "value": "good"}


async def post(datasette, peer="127.0.0.1", actor=None, headers=None, path=TAGS, **body):
    """In this process: `peer` is only what the application is told."""
    cookie = {"Cookie": f"ds_actor={datasette.sign({'a': {'id': actor}}, 'actor')}"} if actor else {}
    transport = httpx.ASGITransport(datasette.app(), client=(peer, 50_000))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        return await client.post(path, headers=cookie | (headers or {}), **body)


async def listed(datasette):
    return [(each["key"], each["value"]) for each in (await datasette.client.get(TAGS)).json()["results"]]


async def test_a_script_sets_lists_and_removes_a_tag(history, tag):
    datasette = await history.serve()

    assert (await post(datasette, json=tag)).json()["ok"]
    assert await listed(datasette) == [("outcome", "good")]
    assert (await datasette.client.get("/-/history/history/sessions.json?tag=outcome=good")).json()[
        "total"
    ] == 1
    assert (await post(datasette, json=tag | {"delete": True})).status_code == 200
    assert await listed(datasette) == []


async def test_a_form_renames_pins_and_tags_and_returns_to_the_subject(history, tag):
    datasette = await history.serve()
    turn, item = history.rows("select turn_id, item_id from items where kind = 'message'")[0]
    for changes, shown in [
        ({"key": "title", "value": "Café cart"}, "<h1>Café cart</h1>"),
        ({"key": "pin", "value": ""}, "Unpin"),
        ({"subject_kind": "turn", "subject_id": turn, "key": "slow"}, "slow=good"),
        ({"subject_kind": "item", "subject_id": item, "key": "neat"}, "neat=good"),
    ]:
        response = await post(datasette, data=tag | changes, headers={"Origin": "http://localhost"})
        assert response.status_code == 303
        assert shown in (await datasette.client.get(response.headers["location"])).text
    assert "Pinned" in (await datasette.client.get("/-/history/history/")).text


async def test_bad_input_is_refused_with_its_cause(history, tag):
    datasette = await history.serve()
    for body, status, cause in [
        ({"json": tag | {"key": ""}}, 400, "key"),
        ({"json": tag | {"key": "k" * 201}}, 400, "200"),
        ({"json": tag | {"value": "v" * 10_001}}, 400, "10,000"),
        ({"json": tag | {"value": 3}}, 400, "value"),
        ({"json": tag | {"delete": "yes"}}, 400, "delete"),
        ({"json": tag | {"subject_kind": "planet"}}, 400, "planet"),
        ({"json": tag | {"subject_id": "nothing"}}, 404, "nothing"),
        ({"json": [tag]}, 400, "object"),
        ({"content": b"{\xff"}, 400, "JSON"),
        ({"content": b" " * 200_001}, 413, "200,000"),
    ]:
        response = await post(datasette, **body)
        assert response.status_code == status and cause in response.json()["error"], cause
    assert await listed(datasette) == []


@pytest.mark.parametrize(
    ("settings", "sender", "status"),
    [
        ({}, {}, 200),
        ({}, {"peer": "::1"}, 200),
        ({}, {"peer": "192.0.2.7"}, 403),
        ({}, {"headers": PROXIED}, 403),
        ({}, {"headers": {"Forwarded": "for=192.0.2.7"}}, 403),
        ({}, {"headers": PROXIED | TOKEN}, 200),
        ({}, {"headers": PROXIED | {"Authorization": "Bearer wrong"}}, 403),
        ({}, {"headers": PROXIED, "actor": "root"}, 200),
        ({}, {"headers": PROXIED, "actor": "ada"}, 403),
        ({"writers": ["ada"]}, {"headers": PROXIED, "actor": "ada"}, 200),
        ({"allowed_hosts": ["laptop.example.com"]}, {}, 403),
        ({"allowed_hosts": ["laptop.example.com"]}, {"headers": TOKEN}, 200),
        ({}, {"headers": {"Host": "rebound.example.com"} | TOKEN}, 403),
        ({}, {"headers": {"Origin": "https://example.com"}}, 403),
        ({}, {"headers": {"Origin": "https://example.com"}, "actor": "root"}, 403),
        ({}, {"headers": {"Origin": "http://localhost:3000"}}, 403),
        ({}, {"headers": {"Origin": "null"}}, 403),
        ({}, {"headers": {"Sec-Fetch-Site": "cross-site"}}, 403),
    ],
)
async def test_who_may_write(history, tag, settings, sender, status):
    datasette = await history.serve(metadata={"plugins": {"datasette-agent-history": settings}})

    assert (await post(datasette, json=tag, **sender)).status_code == status
    assert len(await listed(datasette)) == (status == 200)


async def test_whoever_may_not_read_may_not_tag_without_the_token(history, tag):
    datasette = await history.serve(metadata={"allow": {"id": "ada"}})

    assert (await post(datasette, json=tag)).status_code == 403
    assert (await post(datasette, json=tag, headers=TOKEN)).status_code == 200
    assert (await datasette.client.get(TAGS, headers=TOKEN)).status_code == 403


@pytest.mark.parametrize("kind", ["immutable", "published"])
async def test_a_frozen_database_takes_no_writes_and_offers_none(history, tag, kind):
    if kind == "published":
        history.rows("insert into settings values ('published_level', 'full')")
    datasette = await (history.serve() if kind == "published" else serve(immutables=[str(history.db)]))

    assert (await post(datasette, json=tag, actor="root", headers=TOKEN)).status_code == 403
    page = await datasette.client.get(f"/-/history/history/session/{tag['subject_id']}")
    assert page.status_code == 200 and "data-tag" not in page.text


async def test_rules_follow_the_same_rules_for_writing_and_a_form_returns_only_to_our_pages(history, tag):
    datasette = await history.serve()
    rules, rule = TAGS.replace("tags", "playbook"), {"text": "Run the tests first", "tags": ["ci"]}

    for headers in (PROXIED, {"Origin": "http://elsewhere.example"}):
        assert (await post(datasette, path=rules, json=rule, headers=headers)).status_code == 403
    assert "text is required" in (await post(datasette, path=rules, json={})).json()["error"]
    added = (await post(datasette, path=rules, json=rule, headers=PROXIED | TOKEN)).json()["rule"]
    assert [each["tags"] for each in history.json("playbook", "list")["results"]] == [["ci"]]

    removal = {"id": added["id"], "delete": "true", "back": "//elsewhere.example/"}
    assert (await post(datasette, path=rules, data=removal)).headers["location"] == rules
    assert history.json("playbook", "list")["results"] == []
    assert (await post(datasette, json=tag | {"key": "  "})).status_code == 400
