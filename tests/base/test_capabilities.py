"""A declaration and a line in the index are enough for a command, a page, its JSON and a tool."""

import json

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from datasette_agent_history.base import capabilities
from datasette_agent_history.base.history import History
from datasette_agent_history.base.parameters import On, Parameter
from datasette_agent_history.base.records import records
from datasette_agent_history.mcp import registration, tools
from support import run


@pytest.fixture
def longest(history, said, monkeypatch):
    monkeypatch.setitem(capabilities.INDEX, "longest", ("base.records", "cli web mcp"))

    @capabilities.capability(
        "longest",
        Parameter("how_many", "How many.", "integer", "2", most=3, mcp=On("n")),
        Parameter("kind", "Of which kind.", "prompt|message", "prompt"),
    )
    def longest(history, how_many, kind):
        """List the longest texts."""
        sql = "select text from items where kind = ? order by length(text) desc limit ?"
        return {"results": records(history.db, sql, [kind, how_many]), "_private": "unseen"}

    for prompt in ("a", "<b>ccc", "bb"):
        said(prompt)
    history.sync()


def test_it_is_a_command(history, longest):
    assert history.json("longest") == {"results": [{"text": "<b>ccc"}, {"text": "bb"}], "warnings": []}
    assert history.run("longest", "--how-many", "1", "--kind", "message").stdout.split() == ["text", "Done."]
    assert "from 1 to 3, not '4'" in history.run("longest", "--how-many", "4").stderr
    assert "List the longest texts." in run("--help").stdout


async def test_it_is_a_page_and_json(history, longest):
    client = (await history.serve()).client
    assert (await client.get("/-/history/history/longest.json?how_many=1")).json() == {
        "results": [{"text": "<b>ccc"}]
    }
    page = (await client.get("/-/history/history/longest")).text
    assert "&lt;b&gt;ccc" in page and "unseen" not in page
    refusal = await client.get("/-/history/history/longest.json?kind=song")
    assert (refusal.status_code, refusal.json()["error"]) == (
        400,
        "kind must be one of prompt, message, not 'song'.",
    )


async def test_it_is_a_tool(history, longest):
    async def call(tool, given, context):
        with History(history.db) as opened:
            return tools.answer(opened, tool, given)

    registration.register(server := MCPServer("test"), tools.offered_tools(History(history.db)), call)
    async with Client(server) as client:
        answer = await client.call_tool("longest", {"n": 99})
    assert [row["text"] for row in json.loads(answer.content[0].text)["results"]] == ["<b>ccc", "bb", "a"]


@pytest.mark.parametrize("name", capabilities.INDEX)
def test_each_in_the_index_is_declared_with_a_sentence(name):
    assert capabilities.named(name).sentence.endswith(".")
