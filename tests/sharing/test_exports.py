"""Exports and MCP answers."""

from html.parser import HTMLParser

import pytest

from hostile import write_hostile_session
from invented import github_token, password
from mcp_clients import over_stdio

SECRETS = [password(), github_token(), "mirak", "grumpy"]


@pytest.fixture
def session(history):
    """Only its sub-agent's tool output shows that the password is one."""
    session = history.claude.session(cwd="/home/mirak/shop")
    session.prompt(f"Log in with {password()} and {github_token()}")
    child = session.subagent("Find the settings")
    child.run("cat .env", f"DB_PASSWORD={password()}")
    child.reply("Found them.")
    child.finish()
    session.run(f"login {password()}", "Welcome, mirak")
    session.reply("Done.")
    history.sync()
    history.run("tag", "thread", session.id, "mood=grumpy")
    return session


@pytest.mark.parametrize("ending", ["md", "json", "html"])
async def test_every_export_is_redacted_with_what_a_subagent_saw(history, session, ending):
    client = (await history.serve()).client
    for depth in ("prompts", "dialogue", "full"):
        printed = history.run("export", session.id, "--format", ending, "--depth", depth).output
        served = await client.get(f"/-/history/history/export/{session.id}.{ending}?depth={depth}")

        for text in (printed, served.text):
            assert "Log in with" in text
            assert [secret for secret in SECRETS if secret in text] == []
    assert password() in history.run("export", session.id, "--format", ending, "--no-redact").output


def test_the_page_is_inert_and_needs_no_other_file(history):
    session, _ = write_hostile_session(history)
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    assert history.run("export", session.id, "-o", history.folder / "page.html").exit_code == 0

    parser.feed((history.folder / "page.html").read_text())

    names = [name for name, _ in tags]
    assert names.count("style") == 1
    assert not {"script", "img", "link", "iframe", "form"} & set(names)
    assert [key for _, found in tags for key in found if key.startswith(("on", "src", "data-url"))] == []
    assert all(found["href"].startswith(("#", "https://")) for _, found in tags if "href" in found)
    assert any("default-src 'none'" in found.get("content", "") for _, found in tags)


async def test_known_shapes_are_taken_out_of_mcp_answers(history, session):
    calls = {
        "search": {"query": "log"},
        "recent": {},
        "show": {"id": session.id},
        "lineage": {"id": session.id},
    }
    async with over_stdio(history) as client:
        for tool, arguments in (calls | {"sql": {"sql": "select text from items"}}).items():
            answer = (await client.call_tool(tool, arguments)).model_dump_json()
            assert "REDACTED:github-token" in answer, tool
            assert github_token()[:10] not in answer, tool


async def test_the_config_can_turn_off_sql_and_redaction(history, session, configure):
    configure(mcp={"sql": False, "redact": False})
    async with over_stdio(history) as client:
        assert "sql" not in [tool.name for tool in (await client.list_tools()).tools]
        assert github_token() in (await client.call_tool("show", {"id": session.id})).model_dump_json()
