import sqlite3
from contextlib import closing

import pytest

from support import serve


async def test_every_table_and_view_has_a_described_page(demo):
    datasette = await demo.serve()
    for name in demo.column(
        "select name from sqlite_master where type in ('table', 'view') and name not like '%fts%'"
    ):
        assert (await datasette.client.get(f"/history/{name}")).status_code == 200, name
    page = (await datasette.client.get("/history/threads")).text
    assert "column-descriptions" in page and 'href="/-/history/history/sessions"' in page


async def test_the_search_box_on_items_finds_tool_output(history):
    thread = history.claude.session()
    thread.prompt("Build it")
    thread.run("make", "undefined reference to zeppelin")
    history.sync()

    response = await (await history.serve()).client.get("/history/items.json?_search=zeppelin&_shape=array")

    assert [row["command"] for row in response.json()] == ["make"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8001", 200),
        ("127.0.0.1", 200),
        ("[::1]:8001", 200),
        ("laptop.example.com:8001", 200),
        ("rebound.example.com", 403),
        ("localhost.example.com", 403),
        ("127.0.0.1.example.com", 403),
        ("localhost:80@example.com", 403),
    ],
)
async def test_only_loopback_and_allowed_hosts_are_answered(demo, tmp_path, monkeypatch, host, status):
    (tmp_path / "config.yaml").write_text("allowed_hosts: [Laptop.example.com]")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(tmp_path / "config.yaml"))
    datasette = await demo.serve()
    for path in ("/", "/history/threads.json", "/-/versions.json"):
        assert (await datasette.client.get(path, headers={"Host": host})).status_code == status


async def test_another_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table threads (colour)")
    datasette = await serve(tmp_path / "other.db")

    response = await datasette.client.get("/other/threads", headers={"Host": "example.com"})

    assert response.status_code == 200
    assert "column-descriptions" not in response.text


async def test_the_databases_page_does_not_link_the_notes(history, session):
    history.sync()
    history.json("tag", "thread", session.id, "seen")

    page = await (await history.serve()).client.get("/history")

    assert page.status_code == 200
    assert "databases are attached" not in page.text
    assert ">select * from threads</textarea>" in page.text
