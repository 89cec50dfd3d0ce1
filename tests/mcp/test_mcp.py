"""The official client, over both transports."""

import pytest

from datasette_agent_history.plugin.compat import IS_1_0
from datasette_agent_history.questions.registry import built_in, questions_in
from mcp_clients import over_http, over_stdio
from support import run


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert len(result.content[0].text) < 25_000
    assert "quoted history" in result.structured_content["notice"]
    assert result.structured_content["more"]
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


@pytest.mark.parametrize("connect", [over_stdio, over_http])
async def test_tools_are_listed_called_bounded_and_read_only(demo, connect, tmp_path):
    questions = {question.name for question in questions_in(built_in())}
    async with connect(demo) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() >= {"search", "recent", "show", "brief", "ask", "sql"}
        assert len(tools) <= 12
        assert not tools.keys() & questions
        assert (
            sum(len(tool.model_dump_json(by_alias=True, exclude_none=True)) for tool in tools.values()) < 8000
        )

        listed = await call(client, "ask")
        assert {row["question"] for row in listed["results"]} == {
            "lineage",
            "check",
            "limits",
            "report",
            "advice",
            *questions,
        }
        asked = await call(client, "ask", question="cost_by_month", parameters={"runtime": "codex"})
        assert asked["results"] == demo.json("ask", "cost_by_month", "--runtime", "codex")["results"] != []
        assert "does not take 'projct'" in await refusal(
            client, "ask", question="cost_by_day", parameters={"projct": 1}
        )
        assert "does not take 'since'" in await refusal(client, "ask", question="cost_by_day", since="7d")
        assert "No question is called 'cost'" in await refusal(client, "ask", question="cost")
        assert not any(
            {"db", "probes", "output"} & each.input_schema["properties"].keys() for each in tools.values()
        )

        results = (await call(client, "search", query="pydantic"))["results"]
        assert results == demo.json("search", "pydantic")["results"]
        assert (await call(client, "search", query="pydantc"))["ranked"][0]["id"] == results[0]["id"]
        found = results[0]["id"]
        shown = await call(client, "show", id=found, query="pydantic")
        assert shown["messages"] == demo.json("show", found, "--query", "pydantic")["messages"]
        assert (await call(client, "lineage", id=found))["lineage_id"] == found
        assert len((await call(client, "recent", limit=2))["results"]) == 2
        assert (await call(client, "check"))["ok"]
        limits = await call(client, "ask", question="limits")
        assert limits["results"][0]["runtime"] == "codex" and len(limits["blocks"]) <= 12
        assert (await call(client, "cost_by_month"))["results"] == demo.ask("cost_by_month")

        wide = "select id, printf('%.5000c', 'x') as filler from items order by id"
        page = await call(client, "sql", sql=wide)
        following = await call(client, "sql", sql=wide, offset=page["next_offset"])
        assert page["truncated"]
        ids = [row["id"] for row in page["results"] + following["results"]]
        assert ids == demo.column("select id from items order by id limit ?", len(ids))

        for sql in ("delete from items", f"attach '{tmp_path}/x.db' as x", f"vacuum into '{tmp_path}/x.db'"):
            await refusal(client, "sql", sql=sql)
        assert not (tmp_path / "x.db").exists()
        assert "No session has" in await refusal(client, "show", id="nothing")
        assert "since" in await refusal(client, "recent", since="whenever")
        assert "does not take 'colour'. It takes: limit," in await refusal(client, "recent", colour="red")
        assert "does not take 'projct'" in await refusal(client, "cost_by_month", projct="shop")


async def test_the_asking_session_is_hidden_and_many_tags_stay_in_bounds(history, said):
    past, current = said("A walrus"), said("Find the walrus")
    history.sync()
    for number in range(30):
        history.json("tag", "thread", past.id, f"note{number}={'x' * 2000}")

    async with over_stdio(history, CLAUDE_CODE_SESSION_ID=current.id) as client:
        assert [each["id"] for each in (await call(client, "search", query="walrus"))["results"]] == [past.id]
        assert (await call(client, "show", id=past.id))["truncated"]


async def test_datasettes_permissions_hold(demo):
    async with over_http(demo, **{"config" if IS_1_0 else "metadata": {"allow_sql": False}}) as client:
        await call(client, "recent")
        assert "permission" in await refusal(client, "sql", sql="select 1")
        assert "permission" in await refusal(client, "ask", question="sql", parameters={"sql": "select 1"})
    async with over_http(demo, metadata={"databases": {"history": {"allow": {"id": "dev"}}}}) as client:
        assert "permission" in await refusal(client, "search", query="pydantic")


def test_the_skill_is_shipped():
    printed = run("mcp", "--skill").stdout
    assert printed.index("Search first") < printed.index("Show second") < printed.index("no proof")


async def test_a_setting_lists_every_tool(demo, home):
    (home / "config.yaml").write_text("mcp: {list_all: true}")
    async with over_stdio(demo, AGENT_HISTORY_CONFIG=str(home / "config.yaml")) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() >= {"ask", "lineage", "check", *(each.name for each in questions_in(built_in()))}
        assert "host" in tools["search"].input_schema["properties"]

        brief = await call(client, "brief", id="pydantic", tokens=100_000)
        assert brief["markdown"] == demo.json("brief", "pydantic", "--tokens", 6000)["markdown"]


async def test_search_goes_on_from_the_last_session_that_fitted(history, said):
    sessions = {said(f"Walrus {number} " + "of the northern sea " * 30).id for number in range(30)}
    history.sync()

    async with over_stdio(history) as client:
        seen, offset = [], 0
        while offset is not None:
            answer = await client.call_tool("search", {"query": "walrus", "limit": 50, "offset": offset})
            assert len(answer.content[0].text) < 37_000
            seen.append([each["id"] for each in answer.structured_content["ranked"]])
            offset = answer.structured_content["next_offset"]

    assert len(seen) > 1
    assert sorted(each for page in seen for each in page) == sorted(sessions)
