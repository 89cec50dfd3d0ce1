"""Every way out knows what any session reveals, and redacts before it cuts."""

import json
import re
import sys
from base64 import b64decode
from pathlib import Path

import duckdb
import pytest

from datasette_agent_history.base.history import History
from datasette_agent_history.redaction import teaching
from datasette_agent_history.redaction.redactor import Redactor
from invented import github_token, password, survivors
from mcp_clients import over_http, over_stdio


@pytest.fixture
def bare(history, said):
    """A session that uses a password, which only another session shows to be one."""
    said("Show the settings").run("cat .env", f"DB_PASSWORD={password()}")
    session = said(f"Log in with {password()}")
    history.sync()
    return session


def exported(history, session):
    return history.run("export", session.id, "--depth", "full").output


@pytest.mark.parametrize("connect", [over_stdio, over_http])
async def test_what_another_session_reveals_goes_from_exports_and_answers(history, said, bare, connect):
    assert "Log in with [REDACTED:secret-1]" in exported(history, bare)
    async with connect(history) as client:
        assert password() not in (await client.call_tool("show", {"id": bare.id})).model_dump_json()

        later = said(f"Now it is {password('new')}")
        said("Show them again").run("env", f"API_TOKEN={password('new')}")
        history.sync()

        shown = (await client.call_tool("show", {"id": later.id})).model_dump_json()
        assert "Now it is [REDACTED:secret-" in shown
        assert password("new") not in shown


@pytest.mark.parametrize("connect", [over_stdio, over_http])
async def test_a_running_server_follows_new_rules(history, said, configure, connect):
    session = said("Launch Bluebird")
    history.sync()
    configure()
    async with connect(history) as client:

        async def shown():
            return (await client.call_tool("show", {"id": session.id})).model_dump_json()

        assert "Launch Bluebird" in await shown()
        configure(redact={"literals": ["Bluebird"]})
        assert "Launch [REDACTED:custom-1]" in await shown()
        configure(redact={"literal": ["Bluebird"]})
        assert "Launch" not in await shown()


async def test_datasette_mcps_own_sql_is_redacted(history, bare):
    async def execute(sql):
        return await client.call_tool("execute_sql", {"database": "history", "sql": sql})

    asked = "from items where text like 'Log in%'"
    async with over_http(history) as client:
        result = await execute(f"select text, cast(text as blob) as bytes, substr(text, 17) as tail {asked}")
        failure = await execute(f"select json_extract('{{}}', text) {asked}")

    [row] = result.structured_content["rows"]
    assert row["text"] == b64decode(row["bytes"]["base64"]).decode() == "Log in with [REDACTED:secret-1]"
    assert row["tail"] == "[REDACTED:secret-1]"
    assert json.loads(result.content[0].text) == result.structured_content
    assert failure.is_error
    assert password() not in failure.model_dump_json()


async def test_errors_are_redacted_before_they_are_cut_or_masked(history, said):
    key, phrase = github_token(), "plum-77-orchard"
    session = said("Deploy it")
    command = f"deploy {'x' * 285} {key}"
    session.run(command, f"Error: {phrase} was refused {'y' * 358} {key}", exit_code=1)
    session.run(f"login {'x' * 186} {key}", f"DB_PASSWORD={phrase}")
    session.run(command, "Done")
    history.sync()

    async with over_stdio(history) as client:
        answer = (await client.call_tool("errors", {})).structured_content

    assert answer["results"][0]["what_worked_next"][0]["call_count"] == 1
    assert [part for part in ("ghp_", "plum", "orchard") if part in json.dumps(answer)] == []


@pytest.mark.parametrize("padding", [150, 180, 200])
def test_a_detector_cuts_no_secret_in_half(history, said, padding):
    said("Deploy it").run(f"deploy {'x' * padding} {github_token()} --now", "Error", exit_code=1)
    history.sync()
    now = history.value("select max(ts) from items")

    [found] = history.json("ask", "detectors", "-p", "now", now)["results"]

    assert "deploy xxx" in found["detail"]
    assert github_token() in found["detail"] or found["detail"].endswith("x …")


def test_a_digest_is_redacted(history, said, configure):
    session = said("Look it up")
    session.run("env", "DB_PASSWORD=orchard77")
    for _ in range(5):
        session.run("orchard77 list | jq .name | sort", "a")
    history.sync()
    sent = history.folder / "sent.json"
    configure(notify=[sys.executable, "-c", f"open({str(sent)!r}, 'w').write(input())"])
    (history.folder / "history-digest.json").write_text('{"until": "2020-01-01T00:00:00Z", "gaps": []}')

    history.run("digest", "--send")

    assert [gap["program"] for gap in json.loads(sent.read_text())["new_tool_gaps"]] == [
        "[REDACTED:secret-1]"
    ]


def test_only_changed_threads_are_read_again_and_no_value_is_kept(history, said, bare, monkeypatch):
    first = exported(history, bare)
    cache = history.folder / "history-redaction.json"
    assert password().lower() not in cache.read_text().lower()
    cache.write_text("damaged")
    teaching._latest.clear()
    assert exported(history, bare) == first

    scanned, scan = [], teaching.texts_of_threads
    monkeypatch.setattr(teaching, "texts_of_threads", lambda db, ids: scanned.extend(ids) or scan(db, ids))
    later = said("Something else")
    history.sync()

    assert exported(history, bare) == first
    assert scanned == [later.id]
    assert history.run("forget", later.id, "--yes").exit_code == 0
    assert not cache.exists()


def test_remembered_places_teach_as_much_as_a_scan(history, said, bare, monkeypatch):
    said("Open /home/robinquill/notes")
    history.sync()

    def cleaned(kept_kinds):
        teaching._latest.clear()
        with History(history.db) as opened:
            return teaching.redactor_for(opened, kept_kinds).clean(f"robinquill has {password()}")

    assert cleaned(teaching.NAMES) == "robinquill has [REDACTED:secret-1]"
    scanned, scan = [], Redactor._spans
    monkeypatch.setattr(Redactor, "_spans", lambda self, text: scanned.append(text) or scan(self, text))

    assert re.fullmatch(r"\[REDACTED:user-\d\] has \[REDACTED:secret-1\]", cleaned(()))
    assert cleaned(teaching.NAMES) == "robinquill has [REDACTED:secret-1]"
    assert [text for text in scanned if b"DB_PASSWORD" in text] == []


def test_a_history_that_stays_open_learns_what_a_later_sync_reveals(history, said):
    said(f"Log in with {password()}")
    history.sync()

    with History(history.db) as opened:
        with opened.snapshot():
            assert teaching.redactor_for(opened).clean(password()) == password()
            said("Show the settings").run("cat .env", f"DB_PASSWORD={password()}")
            history.sync()
            teaching.redactor_for(opened)

        assert teaching.redactor_for(opened).clean(password()) == "[REDACTED:secret-1]"


def test_a_transcript_that_is_rewritten_or_a_new_rule_is_noticed(history, said, configure):
    session = said(f"Use {password()} for B-1234567")
    session.run("cat .env", f"DB_HOSTNAME={password()}")
    said("See ticket B-1234567")
    history.sync()
    assert password() in exported(history, session)

    for path in history.folder.rglob("*.jsonl"):
        path.write_text(path.read_text().replace("DB_HOSTNAME", "DB_PASSWORD"))
    history.sync(save=False)
    assert password() not in exported(history, session)

    configure(redact={"patterns": [r"ticket (B-\d+)"]})
    assert "B-1234567" not in exported(history, session)


async def test_no_form_of_a_secret_survives_any_way_out(history, said, publish):
    forms = json.loads((Path(__file__).parent / "secret-forms.json").read_bytes())
    secrets, session = [password(name) + "Zx9w" for name in forms], said("Show everything")
    for form, secret in zip(forms.values(), secrets, strict=True):
        session.run("show", form.replace("<V>", secret))
    history.sync()
    target = history.folder / "team.duckdb"
    history.json("push", target, "--level", "full")

    with duckdb.connect(target) as pushed:
        texts = [exported(history, session), str(pushed.sql("select output from item_blobs").fetchall())]
    async with over_stdio(history) as client:
        texts.append(
            (await client.call_tool("sql", {"sql": "select output from item_blobs"})).content[0].text
        )

    assert survivors(publish(history, "--level", "full").folder, secrets) == []
    for text in texts:
        assert text.count("[REDACTED:") >= len(forms)
        assert [secret for secret in secrets if secret in text] == []
