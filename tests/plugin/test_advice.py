"""The site says what to do, in plain words, and its commands act on the history that is shown."""

import html
import re
import shlex
import shutil

import pytest

from datasette_agent_history.questions.registry import built_in
from support import run, serve

HOME = "/-/history/history"
CODE_WORDS = (
    r"(?i)\b(?:units?|settl\w+|basis|ledger|sightings?|copied-context|invariants?|runtimes?|lineages?)\b"
)


async def page(datasette, path):
    return (await datasette.client.get(path, headers={"Accept": "text/html"})).text


def commands(text):
    return [html.unescape(each) for each in re.findall(r"<(?:code|pre[^>]*)>(agent-history [^<]*)", text)]


def words(text):
    """What a reader sees, without the SQL and the names that are to be typed."""
    return html.unescape(re.sub(r"(?s)<(code|pre|script|textarea)\b.*?</\1>|<[^>]+>", " ", text))


@pytest.fixture
def troubled(history):
    old = history.claude.session(at="2020-01-01T10:00:00Z", model="local/<b>qwen")
    old.prompt("Hello")
    old.reply("Hi")
    old.raw({"type": "hologram"})
    history.codex.session().prompt("Hello")
    history.save()
    (transcript,) = history.claude.folder.rglob("*.jsonl")
    transcript.write_text("{broken\n" + transcript.read_text())
    for number in (4, 5):
        (history.codex.folder / f"sessions/rollout-{number}.jsonl.zst").write_text("not compressed")
    history.sync(save=False)
    return transcript


async def test_health_names_each_file_and_model_and_every_warning_leads_there(history, troubled):
    datasette = await history.serve()

    found = (await datasette.client.get(f"{HOME}/health.json")).json()["troubles"]
    health = await page(datasette, f"{HOME}/health")

    assert {each["title"]: [one["name"] for one in each["found"]] for each in found} == {
        "2 files could not be read": [
            f"{history.codex.folder}/sessions/rollout-{n}.jsonl.zst" for n in (4, 5)
        ],
        "1 model without a price": ["local/<b>qwen"],
        "1 file with damaged lines": [str(troubled)],
        "1 file with lines of an unknown kind": [str(troubled)],
    }
    assert "rollout-4" in health and "rollout-5" in health and "<b>qwen" not in health
    warned = re.findall(r'class="chip warn" href="[^"]*/health#(\w+)', await page(datasette, f"{HOME}/"))
    assert sorted(warned) == sorted(re.findall(r'class="panel trouble" id="(\w+)', health))
    for check in re.findall(r'href="(/history/check_\w+)', health):
        assert (await datasette.client.get(f"{check}.json")).json()["rows"], check


async def test_doing_what_health_says_mends_the_history(history, troubled, tmp_path, monkeypatch):
    datasette = await history.serve()
    health = await page(datasette, f"{HOME}/health")
    (again,) = [each for each in commands(health) if "--codex" in each]
    prices = html.unescape(re.search(r">(prices:[^<]*)", health)[1])
    (tmp_path / "config.yaml").write_text(prices.replace(": 0", ": 1000"))
    monkeypatch.setenv("AGENT_HISTORY_CONFIG", str(tmp_path / "config.yaml"))
    for broken in history.codex.folder.rglob("*.zst"):
        broken.unlink()

    run(*shlex.split(again)[1:])

    health = await page(datasette, f"{HOME}/health")
    assert "could not be read" not in health and 'id="unpriced_models"' not in health
    assert history.value("select sum(usd) from threads") == pytest.approx(0.11)


async def test_an_empty_pages_command_fills_that_database(history, home, tmp_path):
    history.db = tmp_path / "my `own` files" / "history.db"
    history.sync()
    datasette = await history.serve()
    (command,) = {commands(await page(datasette, path))[0] for path in ("/", f"{HOME}/", f"{HOME}/errors")}
    history.claude.folder = home / ".claude"
    history.claude.session().prompt("Hello")
    history.save()

    assert run(*shlex.split(command)[1:]).exit_code == 0

    assert history.column("select title from sessions") == ["Hello"]


async def test_the_demo_suggests_no_command_that_writes(history):
    session = history.claude.session(model="unheard-of")
    session.prompt("Hello")
    session.reply("Hi")
    history.sync()
    history.rows("update provenance set host_id = 'demo', synced_at = '2020-01-01T00:00:00.000Z'")
    datasette = await serve(immutables=[str(history.db)])
    names = ["health", "playbook", "search?q=hello", f"reflect/{session.id}", f"session/{session.id}"]

    text = "".join([await page(datasette, f"{HOME}/{name}") for name in names])

    assert commands(text) == [f"agent-history playbook export --db {history.db}"]
    assert "claude --resume" not in text and "This is the demo" in text


async def test_the_front_page_shows_only_histories_that_may_be_read(history):
    history.claude.session().prompt("Fix the cart test")
    history.sync()
    closed = {"databases": {"history": {"allow": False}}}

    front = await page(
        await serve(history.db, shutil.copy(history.db, history.folder / "open.db"), metadata=closed), "/"
    )

    assert re.findall(r'href="/-/history/(\w+)/session/[^>]*>Fix the cart test', front) == ["open"]


async def test_no_page_shows_the_codes_words(history, troubled):
    datasette, thread = await history.serve(), troubled.stem
    names = [
        "",
        "sessions",
        "search?q=hello",
        "questions",
        "errors",
        "playbook",
        "health",
        "tags",
        "session/no",
    ]
    names += [f"{name}/{thread}" for name in ("session", "lineage", "reflect")]
    paths = ["/", *(f"{HOME}/{name}" for name in names), *(f"/history/{name}" for name in built_in())]

    found = {path: re.findall(CODE_WORDS, words(await page(datasette, path))) for path in paths}

    assert "There is no page named 'sesions'." in words(await page(datasette, f"{HOME}/sesions"))
    assert {path: each for path, each in found.items() if each} == {}
