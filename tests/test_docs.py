"""The examples in the docs are run as they stand."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from datasette_agent_history.base.history import reading
from datasette_agent_history.questions.answers import ask
from datasette_agent_history.questions.question import parse
from support import ROOT, run


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert found
    return found


@pytest.mark.parametrize(
    "query", examples("graphql.md", "graphql") + examples("getting-started.md", "graphql")
)
async def test_graphql_examples(demo, query):
    answer = (await (await demo.serve()).client.post("/graphql/history", json={"query": query})).json()
    assert "errors" not in answer
    assert all(field and (isinstance(field, list) or field["nodes"]) for field in answer["data"].values())


def test_getting_started(home, monkeypatch):
    """The demo's files stand in for the agents' folders. Servers have tests of their own."""
    from agent_history_ingest.demo import write_demo_history

    for runtime, root in write_demo_history(home / "demo").sources.items():
        root.rename(home / f".{runtime}")
    monkeypatch.chdir(home)
    *before_moving, after_moving = examples("getting-started.md", "sh")
    printed = follow("".join(before_moving))
    assert "docker compose up" in printed and "Stop double" in printed and "month,project," in printed
    assert (home / "session.html").exists()

    old = json.loads(run("status", "--json").stdout)
    new_home = home / "new"
    data = Path(old["database"]).parent
    shutil.copytree(data, new_home / data.relative_to(home), ignore=shutil.ignore_patterns("host-id"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(new_home))
    assert "claude --resume 9f53" in follow(after_moving)
    assert list(new_home.glob(".claude/projects/*/9f53*.jsonl"))
    assert follow("agent-history sync")
    new = json.loads(run("status", "--json").stdout)
    assert new["database"] != old["database"]
    assert new["totals"] == old["totals"] | {"usd": pytest.approx(old["totals"]["usd"])}


def follow(script):
    printed = ""
    for line in script.splitlines():
        program, *words = shlex.split(line.partition(" > ")[0], comments=True)
        if program == "agent-history" and words[0] not in ("serve", "demo"):
            result = run(*(word.replace("~", str(Path.home())) for word in words))
            assert result.exit_code == 0, f"{line}: {result.output}"
            printed += result.stdout
    return printed


async def test_the_script_that_calls_a_question(demo, monkeypatch, capsys):
    (script,) = examples("asking.md", "python")
    path = re.search(r"8001(/[^\"]+)", script)[1]
    body = (await (await demo.serve()).client.get(path)).content
    monkeypatch.setattr("urllib.request.urlopen", lambda url: io.BytesIO(body))
    exec(script, {})
    assert "storefront" in capsys.readouterr().out


def test_the_python_example(demo, home, monkeypatch, capsys):
    (home / "config.yaml").write_text(f"sources: {{codex: '{demo.written.codex}'}}")
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(home / "config.yaml"))
    monkeypatch.chdir(home)
    exec(examples("python-api.md", "python")[0], {})
    assert "Upgrade to Pydantic 2" in capsys.readouterr().out


def test_the_question_and_the_probe(demo, tmp_path):
    with reading(demo.db) as db:
        assert ask(db, parse("long", examples("own-questions.md", "sql")[0])).rows
    (tmp_path / "probes.yaml").write_text(examples("asking.md", "yaml")[0])
    assert any(row["value"] for row in demo.json("ask", "--probes", tmp_path / "probes.yaml")["results"])


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_page_opens_with_what_it_is_for_and_something_to_try(page):
    opening = page.read_text("utf-8").partition("\n## ")[0]
    assert re.search(r"^# .+\n\n[A-Z`]", opening, re.M) and "\n```" in opening
