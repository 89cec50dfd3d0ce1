"""The plugin leaves other plugins' rules, other databases and the person's settings as they are."""

import sqlite3
from contextlib import closing

import pytest
from datasette import hookimpl
from datasette.plugins import pm

from support import serve

MANY = "with recursive n (i) as (select 1 union all select i + 1 from n where i < 1500) select i from n"


class Censor:
    __name__ = "censor"

    @hookimpl
    def prepare_connection(self, conn, database):
        def authorize(action, table, column, *_):
            if action == sqlite3.SQLITE_READ and (table, column) == ("threads", "project"):
                return sqlite3.SQLITE_IGNORE
            is_refused = action == sqlite3.SQLITE_ATTACH or (table, column) == ("items", "command_program")
            return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK

        if database == "history":
            conn.set_authorizer(authorize)


@pytest.fixture
def censor():
    pm.register(plugin := Censor(), name="censor")
    yield
    pm.unregister(plugin)


async def test_another_plugins_authorizer_holds_in_a_question_and_after_it(history, censor):
    session = history.claude.session(cwd="/work/zanzibar")
    session.prompt("Go")
    session.run("ls", "README.md")
    history.sync()
    client = (await history.serve(settings={"num_sql_threads": 1})).client

    for path in ("/history/cost_by_project.csv", "/history.json?sql=select project from threads"):
        page = await client.get(path, follow_redirects=True)
        assert page.status_code == 200 and "zanzibar" not in page.text
    refused = await client.get("/history/slowest_commands.csv")
    assert "items.command_program is prohibited" in refused.text


async def rows_of(datasette, database):
    page = await datasette.client.get(f"/{database}.json", params={"sql": MANY}, follow_redirects=True)
    return len(page.json()["rows"])


async def test_limits_are_raised_for_the_history_alone(demo, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table plants (name)")
    datasette = await serve(demo.db, tmp_path / "other.db")

    assert (await rows_of(datasette, "history"), await rows_of(datasette, "other")) == (1500, 1000)
    assert [datasette.get_database(name).ds.sql_time_limit_ms for name in ("history", "other")] == [
        15_000,
        1000,
    ]


@pytest.mark.parametrize("limit", [1000, 1200])
async def test_a_limit_that_the_person_set_holds_even_if_it_is_the_default(demo, limit):
    datasette = await demo.serve(settings={"max_returned_rows": limit, "sql_time_limit_ms": limit})

    assert (
        await rows_of(datasette, "history") == datasette.get_database("history").ds.sql_time_limit_ms == limit
    )


async def test_a_history_that_is_served_alone_has_long_table_pages(demo):
    assert (await (await demo.serve()).client.get("/history/turns.json?_size=5000")).status_code == 200


async def graphql(history, query, **limits):
    datasette = await history.serve(metadata={"plugins": {"datasette-graphql": limits}})
    return (await datasette.client.post("/graphql/history", json={"query": query})).json()


@pytest.mark.parametrize("field", ["cost_by_month { usd }", "tags { key }"])
async def test_our_fields_count_towards_graphqls_limit(history, session, field):
    history.sync()
    query = "{" + " ".join(f"a{number}: {field}" for number in range(20)) + "}"
    answer = await graphql(history, query, num_queries_limit=3, time_limit_ms=600_000)

    assert sum(rows is not None for rows in answer["data"].values()) == 3
    assert "num_queries_limit" in answer["errors"][0]["message"]


async def test_no_question_starts_after_graphqls_time_is_up(demo):
    answer = await graphql(demo, "{ cost_by_month { usd } }", time_limit_ms=-1)

    assert "time_limit_ms" in answer["errors"][0]["message"]


async def test_the_tags_of_any_number_of_rows_are_one_fetch(demo):
    query = "{ turns(first: 50) { nodes { a: tags b: tags } } }"
    answer = await graphql(demo, query, num_queries_limit=2, time_limit_ms=600_000)

    assert answer == {"data": {"turns": {"nodes": [{"a": {}, "b": {}}] * 50}}}


async def test_only_a_historys_pages_are_darkened(demo, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("create table things (name)")
    alone, beside = await serve(demo.db), await serve(demo.db, tmp_path / "other.db")

    for site, path, is_dark in [
        (alone, "/", True),
        (beside, "/", False),
        (beside, "/history/provenance", True),
        (beside, "/other/things", False),
    ]:
        assert ("datasette-dark.css" in (await site.client.get(path)).text) == is_dark, path
